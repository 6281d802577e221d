"""The stages of `detect`, one a file. `fpcore.detector` shows their order."""
