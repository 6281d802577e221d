"""What fpcore raises."""

from collections.abc import Iterator
from contextlib import contextmanager

_LONGEST_EXCERPT = 160


class Error(Exception):
    """The base of every fpcore error."""


class InputError(Error, ValueError):
    """An image, a label file or an argument cannot be used."""


class ModelError(Error):
    """A model folder is missing, damaged, too new, or lacks a part that the call needs."""


class DeviceError(Error):
    """The requested device cannot run the networks."""


def excerpt(value: object) -> str:
    """For a message, which must never carry a whole image into a log. Keeps both ends of a path."""
    text, half = str(value), _LONGEST_EXCERPT // 2
    return text if len(text) <= _LONGEST_EXCERPT else f"{text[: half // 2]}...{text[-half:]}"


@contextmanager
def naming(place: object) -> Iterator[None]:
    """Opens the message of any `InputError` with the file or record that it is about, if any."""
    try:
        yield
    except InputError as error:
        if place:
            error.args = (f"{excerpt(place)}: {error}",)
        raise
