import functools

from .. import nvidia, workloads
from . import Case


def with_cucim(image):
    """It has another scale, so its output is not ours. The work is alike."""
    from cucim.skimage import filters

    return filters.sobel(image, mode="nearest")


def cases():
    peers = nvidia.installed({"cuCIM": functools.partial(nvidia.with_cupy, with_cucim)})
    for dtype in "uint8", "float32":
        yield Case(f"gradient {dtype}", functools.partial(workloads.photo, dtype), "gradient", peers=peers)
