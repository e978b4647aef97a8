"""Ways to lay an image out. Each takes the array library, and a (16, 64, 3) array of it."""

import numpy as np


def _at_odd_bytes(xp, image):
    """Neither the address nor the rows' stride is a multiple of the samples' size."""
    rows = xp.zeros((len(image), 1 + image[0, :, 0].nbytes), np.uint8)
    rows[:, 1:] = xp.ascontiguousarray(image[..., 0]).view(np.uint8)
    return rows[:, 1:].view(image.dtype)


def _shifted(xp, image):
    flat = xp.zeros(image.size + 1, image.dtype)
    flat[1:] = image.ravel()
    return flat[1:].reshape(image.shape)


VIEWS = {
    "whole": lambda xp, image: image,
    "rows": lambda xp, image: image[3:8],
    "crop": lambda xp, image: image[1:6, 3:22],
    "crop from a whole word": lambda xp, image: image[1:6, 4:23],
    "odd rows": lambda xp, image: xp.ascontiguousarray(image[:7, :21]),
    "odd rows, upside down": lambda xp, image: xp.ascontiguousarray(image[:7, :37, 0])[::-1],
    "channel": lambda xp, image: image[..., 1],
    "lone channel": lambda xp, image: image[:5, :7, 2:],
    "transposed": lambda xp, image: image[:5, :19].transpose(1, 0, 2),
    "planar": lambda xp, image: xp.ascontiguousarray(image[:5, :9].transpose(2, 0, 1)).transpose(1, 2, 0),
    "reversed": lambda xp, image: image[::-2, ::-3, ::-1],
    "broadcast": lambda xp, image: xp.broadcast_to(image[:1, :, 0], (8, 64)),
    "pixel": lambda xp, image: image[2:3, 5:6, 0],
    "column": lambda xp, image: image[:, 7:8, 0],
    "shifted": _shifted,
    "odd bytes": _at_odd_bytes,
}
SHAPE = 16, 64, 3

#: Types that are worked on as others.
CHANGED = {"int8": "int16", "float16": "float32", "int64": "int32", "uint64": "uint32"}


#: Of an array of the shape VOLUME. Their slices do not follow each other as the rows of one plane would.
VOLUME = 4, 8, 16, 3
VOLUMES = {
    "whole": lambda a: a,
    "grey": lambda a: a[..., 1],
    "lone channel": lambda a: a[..., :1],
    "box": lambda a: a[1:3, 2:7, 3:12],
    "reversed": lambda a: a[::-2, :, ::-1, 0],
    "transposed": lambda a: a[..., 0].transpose(2, 0, 1),
}
