"""Reading and writing image files. NumPy and each codec are imported when the first file needs them."""

from gpuimg_cli.formats import atomic
from gpuimg_cli.formats.catalog import (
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
from gpuimg_cli.formats.reading import DEFAULT_MAX_PIXELS, Source, inspect
from gpuimg_cli.formats.stack import Allocate, Stack
from gpuimg_cli.formats.writing import write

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
