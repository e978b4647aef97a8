"""DLPack's structures, as they lie in a capsule."""

import ctypes
from ctypes import POINTER, c_char_p, c_int32, c_int64, c_uint8, c_uint16, c_uint32, c_uint64, c_void_p
from typing import Any

CPU, CUDA, MANAGED = 1, 2, 13
VERSION = 1, 0

_KINDS = {0: "int", 1: "uint", 2: "float", 4: "bfloat", 5: "complex"}
_BOOL = 6

_name_of = ctypes.PYFUNCTYPE(c_char_p, ctypes.py_object)(("PyCapsule_GetName", ctypes.pythonapi))
_contents = ctypes.PYFUNCTYPE(c_void_p, ctypes.py_object, c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)


class Tensor(ctypes.Structure):
    _fields_ = (
        ("data", c_uint64),
        ("device_type", c_int32),
        ("device", c_int32),
        ("ndim", c_int32),
        ("code", c_uint8),
        ("bits", c_uint8),
        ("lanes", c_uint16),
        ("shape", POINTER(c_int64)),
        ("strides", POINTER(c_int64)),  # in samples; null for C order
        ("byte_offset", c_uint64),
    )

    @property
    def type_name(self) -> str:
        """As NumPy spells it, if NumPy has the type."""
        if self.code == _BOOL:
            return "bool"
        kind = _KINDS.get(self.code, f"type{self.code}_")
        return f"{kind}{self.bits}" + (f"x{self.lanes}" if self.lanes > 1 else "")


class _Versioned(ctypes.Structure):
    _fields_ = (
        ("version", c_uint32 * 2),
        ("context", c_void_p),
        ("deleter", c_void_p),
        ("flags", c_uint64),
        ("tensor", Tensor),
    )


def tensor_in(capsule: Any) -> Tensor:
    """It is valid while the capsule lives. The capsule stays unused, so it frees what it holds itself."""
    name = _name_of(capsule)
    address = _contents(capsule, name)
    if name == b"dltensor_versioned":
        return _Versioned.from_address(address).tensor
    return Tensor.from_address(address)
