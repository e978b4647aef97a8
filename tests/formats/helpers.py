import numpy as np

from gpuimg_cli import formats


def noise(shape, dtype="uint8"):
    """Seeded values over the whole range of the type."""
    random = np.random.default_rng(0)
    if np.dtype(dtype).kind == "f":
        return random.normal(0, 1000, shape).astype(dtype)
    return random.integers(np.iinfo(dtype).min, np.iinfo(dtype).max, shape, dtype, endpoint=True)


def load(path, **options):
    """The source, once it has been read to its end."""
    source = formats.inspect(path, **options)
    list(source.planes())
    return source


def read(path, indices=False):
    source = formats.inspect(path)
    array = source.array(indices)
    assert indices or array.shape == source.spec.shape
    return array


def save(path, array, stack_axes=0):
    plane = array.shape[stack_axes:]
    with formats.writer(path, formats.spec_of(plane, array.dtype.name, array.shape[:stack_axes])) as add:
        for each in array.reshape(-1, *plane):
            add(each)
    return path


def convert(source, path, history=""):
    with formats.writer(path, source.spec, history) as add:
        for plane in source.planes():
            add(plane)
    return path


def assert_same(actual, expected):
    np.testing.assert_array_equal(actual, expected, strict=True)
