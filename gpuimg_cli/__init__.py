"""Image operations on the GPU, with the same bits on the CPU.

The names in `__all__` are the whole public interface. Every submodule is private.
"""

from . import api as _api
from .api import read, write
from .errors import BackendError, FileError, GpuimgError, UsageError
from .ops import OPERATIONS as _OPERATIONS

__version__ = "0.1.0"
__all__ = ["BackendError", "FileError", "GpuimgError", "UsageError", "read", "write"]
__all__ += _OPERATIONS

globals().update({name: _api.function(operation) for name, operation in _OPERATIONS.items()})
