"""The errors that gpuimg raises. Each message names the cause and the way out, in a line or two."""

from contextvars import ContextVar


class GpuimgError(Exception):
    """The base of every error that gpuimg raises on purpose."""


class UsageError(GpuimgError, ValueError):
    """A parameter, an array or a combination of paths cannot be used."""


class FileError(GpuimgError):
    """A file cannot be read or written. The message starts with its path."""


class BackendError(GpuimgError):
    """A backend cannot run here, or has failed."""


class OutOfMemory(BackendError):
    """Unlike the card's other errors, this one leaves it fit for a smaller image."""


#: Whether messages are for a caller in Python, who writes `min_area` for `--min-area`.
in_python: ContextVar[bool] = ContextVar("in_python", default=False)


def option(name: str, value: str = "") -> str:
    """A parameter, with a value if one is given, as the reader of a message would write it."""
    if in_python.get():
        return f'{name}="{value}"' if value else name
    return f"--{name.replace('_', '-')} {value}".rstrip()
