"""Runs a rule over an image: arithmetic for one pixel or one small window, written once for every backend.

    @rule()
    def scaled(value, gain):
        return value * gain

    result = scaled.apply(stream, image, 0.5, dtype="float32")

The python backend calls the rule in plain loops. The others call it once, on stand-ins for its numbers, and
compile what it did to them. Importing this package loads neither NumPy nor a compiler.
"""

from . import maths
from .rules import Coordinate, lone_sample, rule
from .words import clip, is_float, isnan, real, single, sqrt, where

__all__ = [
    "Coordinate",
    "clip",
    "is_float",
    "isnan",
    "lone_sample",
    "maths",
    "real",
    "rule",
    "single",
    "sqrt",
    "where",
]
