"""What fpcore raises."""


class Error(Exception):
    """The base of every fpcore error."""


class InputError(Error, ValueError):
    """An image, a label file or an argument cannot be used."""


class ModelError(Error):
    """A model folder is missing, damaged, too new, or lacks a part that the call needs."""


class DeviceError(Error):
    """The requested device cannot run the networks."""
