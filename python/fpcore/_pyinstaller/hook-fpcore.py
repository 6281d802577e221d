"""The model, and the modules that load on first use, without training's gigabytes."""

from PyInstaller.utils.hooks import collect_data_files, collect_submodules

excludedimports = ["fpcore.training", "fpcore._pyinstaller"]
hiddenimports = collect_submodules(
    "fpcore", lambda name: not name.startswith(tuple(excludedimports))
)
datas = collect_data_files("fpcore", includes=["models", "samples"])
