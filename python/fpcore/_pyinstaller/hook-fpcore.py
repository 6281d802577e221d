"""Brings the model along, and leaves out training with its gigabytes of libraries."""

from PyInstaller.utils.hooks import collect_data_files

datas = collect_data_files("fpcore", includes=["models", "samples"])
excludedimports = ["fpcore.training"]
