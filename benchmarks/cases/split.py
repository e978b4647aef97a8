from .. import nuclei, workloads
from . import Case


def cases():
    """NVIDIA's libraries have no watershed from markers."""
    yield Case("split nuclei", nuclei.mask, "split")
    yield Case("split blobs, radius 50", workloads.blobs, "split", settings={"radius": 50})
