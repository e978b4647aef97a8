"""cuCIM gives three of the columns, and leaves them on the card."""

import cupy as cp
import numpy as np

from .. import nvidia, workloads
from . import Case
from .distance import disc
from .label import mask_of, with_scipy

PROPERTIES = ["perimeter_crofton", "eccentricity", "orientation"]


def with_cucim(image):
    from cucim.skimage.measure import regionprops_table

    labels = cp.asarray(image)
    return lambda: regionprops_table(labels, properties=PROPERTIES)


def agrees(output, expected):
    """A single pixel's eccentricity is NaN there, and 0 in scikit-image. Its perimeters are float32."""
    return np.allclose(np.nan_to_num(output["eccentricity"]), expected["eccentricity"]) and np.allclose(
        output["perimeter_crofton"], expected["perimeter"]
    )


def cases():
    masks = {"blobs": lambda: mask_of("blobs"), "noise": lambda: mask_of("noise"), "disc": disc}
    for name, mask in masks.items():
        yield Case(
            f"measure shape {name}",
            lambda mask=mask: with_scipy(mask()),
            "measure",
            settings={"columns": "shape"},
            peers=nvidia.installed({"cuCIM": with_cucim}),
            peer_checks={"cuCIM": agrees},
        )
    settings = {"columns": "shape", "volume": True}
    yield Case(
        "volume measure shape", lambda: with_scipy(workloads.volume_blobs()), "measure", settings=settings
    )
