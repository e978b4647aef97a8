import functools

import cupy as cp
from cupyx.scipy import ndimage

from .. import nvidia, workloads
from . import Case


def with_cupy(tile, image):
    """Its medians are of the whole tiles alone, so its output is not ours. The work is alike."""
    rows, columns = (side // tile for side in image.shape)
    tiles = image[: rows * tile, : columns * tile].reshape(rows, tile, columns, tile)
    medians = cp.median(tiles, axis=(1, 3)).astype(cp.float32)
    zoom = image.shape[0] / rows, image.shape[1] / columns
    return image - ndimage.zoom(medians, zoom, order=1, mode="nearest", grid_mode=True)


def cases():
    for dtype, tiles in ("uint16", [64]), ("float32", [8, 64, 1024]):
        for tile in tiles:
            image = functools.partial(workloads.photo, dtype)
            peers = [("CuPy", functools.partial(nvidia.with_cupy, functools.partial(with_cupy, tile)))]
            yield Case(
                f"background {tile} {dtype}", image, "background", settings={"tile": tile}, peers=peers
            )
