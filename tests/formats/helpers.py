import numpy as np

from gpuimg_cli import formats


def noise(shape, dtype="uint8"):
    """Seeded values over the whole range of the type."""
    random = np.random.default_rng(0)
    if np.dtype(dtype).kind == "f":
        return random.normal(0, 1000, shape).astype(dtype)
    return random.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True)


def load(path, **options):
    return formats.inspect(path).decode(**options)


def read(path, **options):
    return load(path, **options).array()


def save(path, plane):
    formats.write(path, formats.Stack([plane]))
    return path


def assert_same(actual, expected):
    np.testing.assert_array_equal(actual, expected, strict=True)
