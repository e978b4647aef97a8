"""Reading and writing image files. NumPy and each codec are imported when the first file needs them."""

from . import atomic
from .catalog import (
    BMP,
    FORMATS,
    JPEG,
    NPY,
    PNG,
    PNM,
    TIFF,
    WEBP,
    Format,
    for_suffix,
    is_image,
)
from .reading import DEFAULT_MAX_PIXELS, Source, inspect
from .stack import Allocate, Stack
from .writing import write

__all__ = [
    "BMP",
    "DEFAULT_MAX_PIXELS",
    "FORMATS",
    "JPEG",
    "NPY",
    "PNG",
    "PNM",
    "TIFF",
    "WEBP",
    "Allocate",
    "Format",
    "Source",
    "Stack",
    "atomic",
    "for_suffix",
    "inspect",
    "is_image",
    "write",
]
