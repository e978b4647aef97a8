"""Reading and writing image files. NumPy and each codec are imported when the first file needs them."""

from . import atomic
from .catalog import (
    BMP,
    DICOM,
    FITS,
    FORMATS,
    JPEG,
    NPY,
    PNG,
    PNM,
    TIFF,
    WEBP,
    Format,
    ending,
    for_name,
    for_suffix,
    is_image,
)
from .codec import Allocate, Coded, Encoded, spec_of
from .description import description
from .marks import Mark
from .reading import DEFAULT_MAX_PIXELS, Source, inspect, mark_of, survey
from .writing import writer

__all__ = [
    "BMP",
    "DEFAULT_MAX_PIXELS",
    "DICOM",
    "FITS",
    "FORMATS",
    "JPEG",
    "NPY",
    "PNG",
    "PNM",
    "TIFF",
    "WEBP",
    "Allocate",
    "Coded",
    "Encoded",
    "Format",
    "Mark",
    "Source",
    "atomic",
    "description",
    "ending",
    "for_name",
    "for_suffix",
    "inspect",
    "is_image",
    "mark_of",
    "spec_of",
    "survey",
    "writer",
]
