"""Hints for a user whose objects are probably not those that were meant."""

import math
from typing import Any, SupportsInt

from ...backends.base import Stream
from ...backends.host import compiled
from ...model import Array, Plane
from ...traverse import rule
from ..measure import measure
from ..summary import summarise

#: An object that covers this share of a picture is its background, taken for foreground.
FILLS = 0.9
#: With more objects than this the threshold is taken to work, and no time is spent on looking.
FEW = 100
#: In a label image, fewer than this share of the foreground lies beside another value. In a picture, most do.
SEAMS = 0.4


def no_effect() -> str:
    return "The step before label gave labels, so --threshold, --invert and --connectivity have no effect."


def swamped(stream: Stream, grey: Array, objects: Plane, covered: SupportsInt) -> str | None:
    """If one object fills the picture and holds values that another threshold would tell apart.

    A threshold that works costs only a look at the count of `covered` pixels.
    """
    full = FILLS * math.prod(grey.shape)
    if int(covered) < full or int(objects.count) > FEW:
        return None
    measured = measure(stream, objects, grey)
    stream.wait()
    table = measured()
    if ((table["area"] >= full) & (table["min"] < table["max"])).any():
        return "One object fills the picture. To find a level that parts it, try --threshold otsu."
    return None


@rule(radius=1)
def _on_seam(window: Any, *, corners: bool) -> Any:
    own, found = window[4], False
    for other in window[5:] if corners else window[5::2]:
        found = (other > 0) & (other != own) | found
    return (own > 0) & found


def merged(stream: Stream, grey: Array, connectivity: int, covered: SupportsInt) -> str | None:
    """If the image is made of even patches that touch, as saved labels are."""
    stream = compiled(stream)
    seams = _on_seam.apply(stream, grey, dtype="bool", corners=connectivity == 8)
    counted = summarise(stream, seams, seams)
    stream.wait()
    if 0 < counted().pixels < SEAMS * int(covered):
        return (
            "The input looks like labels already, and label merges those that touch. "
            "To keep them apart, put label in one chain with the step that made them."
        )
    return None
