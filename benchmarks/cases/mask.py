import cv2

from .. import workloads
from . import Case


def cases():
    for width in (4112, 4111):

        def frame(width=width):
            return cv2.resize(workloads.photo(), (width, 3008))

        yield Case(f"mask uint8, {width}x3008", frame, "mask")
