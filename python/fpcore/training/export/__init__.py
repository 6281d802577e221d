"""From PyTorch to the files of a model folder, and back."""
