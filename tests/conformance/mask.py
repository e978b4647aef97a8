import numpy as np

from .images import by_channel

SETTINGS = [
    {"ring": [(4, 1)], "spoke": [(30, 9, 0.7), (180, 3, 0)], "segment": [(0, 1, 40, 6, 0.5)]},
    {},
    {"ring": [(5, 0), (0, 1)], "center": (6, 3), "mode": "keep"},
    {"segment": [(17, 0, 2, 9, 1.5)], "mode": "binary"},
    {"spoke": [(45, 20, 1)], "center": (-2.5, -3), "invert": True},
    {"ring": [(3, 1.5)], "mode": "keep", "invert": True},
    {"ring": [(3, 1.5)], "mode": "binary", "invert": True},
]


def reference(image, ring=None, spoke=None, segment=None, center=None, mode="paint", invert=False):
    """Points are complex numbers here."""
    height, width = image.shape[:2]
    points = np.arange(width) + 1j * np.arange(height)[:, None]
    centre = complex(*(center or (width / 2, height / 2)))
    if ring is spoke is segment is None:
        radius = 0.75 * min(width, height) / 2
        ring, spoke = [(radius, 10)], [(degrees, radius, 10) for degrees in range(-90, 91, 45)]
    bars = [
        (centre, length * np.exp(1j * np.radians(degrees)), half) for degrees, length, half in spoke or ()
    ]
    bars += [(complex(x0, y0), complex(x1 - x0, y1 - y0), half) for x0, y0, x1, y1, half in segment or ()]

    inside = np.zeros((height, width), bool)
    for radius, half in ring or ():
        inside |= abs(abs(points - centre) - radius) <= half + 1e-6
    for start, span, half in bars:
        turned = (points - start) * np.exp(-1j * np.angle(span))
        inside |= (
            (turned.real >= -1e-6) & (turned.real <= abs(span) + 1e-6) & (abs(turned.imag) <= half + 1e-6)
        )
    inside ^= invert

    if mode == "binary":
        return inside & ~np.isnan(np.atleast_3d(image)[..., : 3 if image.shape[2:] >= (3,) else 1]).any(2)
    white = image.dtype.type(np.iinfo(image.dtype).max if image.dtype.kind in "iu" else 1)
    if mode == "keep":
        return by_channel(
            lambda plane: np.where(inside | np.isnan(plane), plane, np.zeros_like(plane)), image
        )
    return by_channel(lambda plane: np.where(inside & ~np.isnan(plane), white, plane), image)
