"""Seeded inputs, and the pieces of the contract that several references share."""

import numpy as np

TYPES = ["uint8", "uint16", "int16", "int32", "uint32", "float32", "float64", "bool"]


def noise(shape, dtype, seed=0):
    """Values from all over the type's range, with its extremes and with ties."""
    rng, dtype = np.random.default_rng(seed), np.dtype(dtype)
    if dtype.kind == "b":
        return rng.random(shape) < 0.5
    if dtype.kind == "f":
        image, special = rng.normal(0, 100, shape).astype(dtype), [0.0, -0.0, 1.0]
    else:
        limits = np.iinfo(dtype)
        image = rng.integers(limits.min, limits.max, shape, dtype, endpoint=True)
        special = [limits.min, limits.max, 0]
    return np.where(rng.random(shape) < 0.4, rng.choice(np.array(special, dtype), shape), image)


def with_holes(image, seed=0):
    """A float image with a fifth of its samples NaN."""
    return np.where(np.random.default_rng(seed).random(image.shape) < 0.2, np.nan, image)


def grey(image):
    if image.ndim == 2:
        return image
    if image.shape[2] == 2:
        return image[..., 0]
    floats = image.dtype.kind == "f"
    red, green, blue = np.moveaxis(image[..., :3].astype(np.float64 if floats else np.int64), 2, 0)
    weighted = 299 * red + 587 * green + 114 * blue
    return (weighted / 1000 if floats else (weighted + 500) // 1000).astype(image.dtype)


def by_channel(function, image):
    """`function` on each colour channel alone. Alpha stays as it is."""
    if image.ndim == 2:
        return function(image)
    result = np.dstack([function(image[..., channel]) for channel in range(image.shape[2])])
    if image.shape[2] in (2, 4):
        result[..., -1] = image[..., -1]
    return result


def assert_same_bits(actual, expected):
    np.testing.assert_array_equal(actual, expected, strict=True)
    assert actual.tobytes() == expected.tobytes(), "equal values, but another zero or another NaN"
