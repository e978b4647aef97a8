import numpy as np
from skimage.filters import threshold_otsu

from .images import grey

SETTINGS = [{"level": 0.5}, {"level": "0.5sigma", "invert": True}, {}]


def reference(image, level="otsu", invert=False):
    values = grey(image)
    finite = values[np.isfinite(values)].astype(np.uint8 if values.dtype == bool else values.dtype)
    if isinstance(level, str):
        level = np.inf if not finite.size else _otsu(finite) if level == "otsu" else _sigmas(finite, level)
    exact = values.astype(np.float64)
    return exact <= float(level) if invert else exact > float(level)


def _sigmas(samples, level):
    median = np.median(samples)
    return float(median) + float(level.removesuffix("sigma")) * 1.4826 * float(
        np.median(abs(samples - median))
    )


def _otsu(samples):
    """32-bit integers would ask scikit-image for billions of bins, so it gets those that are not empty."""
    if samples.dtype.kind == "f" or samples.itemsize < 4 or samples.min() == samples.max():
        return threshold_otsu(samples)
    least, span = int(samples.min()), int(samples.max()) - int(samples.min())
    width = 1 if span < 2**20 else 2 ** (span // 8192).bit_length()
    bins, counts = np.unique((samples.astype(np.int64) - least) // width, return_counts=True)
    return threshold_otsu(hist=(counts, least + (bins + 1) * width - 1))
