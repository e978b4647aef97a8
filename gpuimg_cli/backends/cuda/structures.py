"""The driver's structures, as `cuda.h` lays them out."""

import ctypes
from ctypes import c_int, c_size_t, c_uint, c_uint64, c_void_p


class CopySide(ctypes.Structure):
    _fields_ = (
        ("x", c_size_t),
        ("y", c_size_t),
        ("memory_type", c_int),
        ("host", c_void_p),
        ("device", c_void_p),
        ("array", c_void_p),
        ("pitch", c_size_t),
    )


class Copy2D(ctypes.Structure):
    _fields_ = (("source", CopySide), ("target", CopySide), ("row_bytes", c_size_t), ("height", c_size_t))


class PoolProperties(ctypes.Structure):
    _fields_ = (
        ("allocation_type", c_int),
        ("handle_types", c_int),
        ("location_type", c_int),
        ("location", c_int),
        ("reserved", c_uint64 * 9),
    )


class KernelNode(ctypes.Structure):
    _fields_ = (
        ("function", c_void_p),
        ("sizes", c_uint * 7),  # the grid's three, a block's three, and its dynamic shared memory
        ("parameters", c_void_p),
        ("extra", c_void_p),
    )


class FillNode(ctypes.Structure):
    _fields_ = (
        ("target", c_uint64),
        ("pitch", c_size_t),
        ("value", c_uint),
        ("element_bytes", c_uint),
        ("width", c_size_t),
        ("height", c_size_t),
    )
