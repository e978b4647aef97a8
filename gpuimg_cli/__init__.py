"""Image operations on the GPU, with the same bits on the CPU.

The names in `__all__` are the whole public interface. Every submodule is private.
"""

from . import timing as _timing  # noqa: F401  (first, since it starts the clock)
from .errors import BackendError, FileError, GpuimgError, UsageError
from .ops import OPERATIONS as _OPERATIONS

__version__ = "0.3.0"
__all__ = ["BackendError", "FileError", "GpuimgError", "UsageError"]
__all__ += ["combine", "describe", "measure", "read", "run", "write"]
__all__ += [operation.identifier for operation in _OPERATIONS.values()]


def __getattr__(name: str) -> object:
    """The functions are loaded when the first is asked for, since the command line needs none of them."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    from . import api

    return globals().setdefault(name, api.FUNCTIONS.get(name) or getattr(api, name))


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
