import subprocess
import sys

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from scipy import ndimage

from gpuimg_cli.backends import choose, native

from ..conformance.images import TYPES, assert_same_bits, noise, with_holes
from . import samples


def applied(backend, rule, *operands, **options):
    with choose(backend).stream() as stream:
        operands = [stream.upload(each) if np.ndim(each) > 1 else each for each in operands]
        return stream.download(rule.apply(stream, *operands, **options), pooled=False)


def computed(backend, text, a, b=0, c=0, dtype="float64"):
    return applied(backend, samples.expression, a, b, c, dtype=dtype, text=text)


def _grown(parts):
    forms = [f"({{}} {symbol} {{}})" for symbol in ("+", "-", "*", "<", ">=", "==", "!=")]
    forms += [f"where(b != 0, lambda: {{}} {symbol} b, {{}})" for symbol in ("/", "//", "%")]
    forms += ["({} // 7)", "({} % -3)", "({} // 4)", "({} % 8)", "({} / 10)", "({} // -0.3)", "({} % 2.5)"]
    forms += ["(-{})", "abs({})", "sqrt({})", "single({})", "real({})", "isnan({})", "clip({}, -5, 300)"]
    forms += ["((a < {}) & (c > {}))", "((a < {}) | (c > {}))"]
    return st.builds(str.format, st.sampled_from(forms), parts, parts)


EXPRESSIONS = st.recursive(
    st.sampled_from([*"abcabc", "3", "-2", "0.5", "0.1", "70000"]), _grown, max_leaves=6
)


def check_expression(backend, text, types):
    """The reference is Python itself, on one sample at a time."""
    images = [noise((2, 40), dtype, seed) for seed, dtype in enumerate(types)]
    if images[0].dtype.kind == "f":
        images[0] = with_holes(images[0])
    try:
        actual = computed(backend, text, *images)
    except OverflowError:
        assume(False)
    columns = [image.astype(float if image.dtype.kind == "f" else int).ravel().tolist() for image in images]
    expected = [float(samples.expression.function(*abc, text=text)) for abc in zip(*columns, strict=True)]
    np.testing.assert_array_equal(actual.ravel(), expected, text)


@settings(max_examples=150)
@given(EXPRESSIONS, st.tuples(*[st.sampled_from(TYPES)] * 3))
def test_compiled_expressions_mean_what_python_does(text, types):
    check_expression("multicore", text, types)


@pytest.mark.parametrize("dtype", ["uint8", "int16", "uint32", "float32", "float64"])
def test_division_rounds_down_on_every_backend(backend, dtype):
    a, b = noise((3, 50), dtype), noise((3, 50), "int16", 1) // 100 | 1
    wide = a.astype(np.float64 if a.dtype.kind == "f" else np.int64)
    assert_same_bits(computed(backend, "a // b", a, b), (wide // b).astype(float))
    assert_same_bits(computed(backend, "a % b", a, b), (wide % b).astype(float))


@pytest.mark.parametrize("symbol", ["&", "|", "^"])
def test_bits_keep_their_sign(symbol):
    a, b = noise((3, 50), "uint32"), noise((3, 50), "int16")
    expected = eval(f"(a {symbol} b) * 5", {"a": a.astype(int), "b": b})
    assert_same_bits(computed("multicore", f"(a {symbol} b) * 5", a, b), expected.astype(float))


def test_one_step_in_float32_rounds_as_float32_does(backend):
    a, b = noise((3, 50), "float32"), noise((3, 50), "uint16") | 1
    assert_same_bits(computed(backend, "single(a / b) * a", a, b, dtype="float32"), a / b * a)


def test_a_product_and_a_sum_are_never_fused(backend):
    a = np.full((1, 40), 1 + 2.0**-30)
    assert (computed(backend, "a * a - b", a, float(a[0, 0] ** 2)) == 0).all()


def test_an_integer_that_may_pass_64_bits_is_refused():
    with pytest.raises(OverflowError, match="real"):
        computed("multicore", "a * a", np.ones((1, 1), np.uint32))


def test_a_compiled_division_by_zero_does_not_trap():
    a = np.int32([[0, 5, -(2**31)]])
    assert computed("multicore", "where(b == 0, -1, a // b)", a, np.int32([[0, 0, -1]])).tolist() == [
        [-1, -1, 2**31]
    ]


@pytest.mark.parametrize("dtype", TYPES[:5])
def test_an_integer_result_is_clipped_and_cut(backend, dtype):
    least, most = np.iinfo(dtype).min, np.iinfo(dtype).max
    a = np.array([[np.nan, -np.inf, 1e30, 2.9, -2.9, most - 0.5]])
    expected = np.array([[0, least, most, 2, max(-2, least), most - 1]], dtype)
    assert_same_bits(computed(backend, "a", a, dtype=dtype), expected)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_every_nan_is_numpys(backend, dtype):
    a = np.array([[-np.nan, np.inf, 1]], dtype)
    assert_same_bits(computed(backend, "a - a", a, dtype=dtype), np.array([[np.nan, np.nan, 0]], dtype))


@pytest.mark.parametrize("flipped", [False, True])
@pytest.mark.parametrize("channels", [1, 3, 4])
def test_a_window_is_in_raster_order_and_repeats_the_edge(backend, channels, flipped):
    weights = np.arange(1, 26).reshape(5, 5, 1)
    for shape in (1, 1), (2, 3), (6, 16), (5, 21):
        image, grey = noise((*shape, channels), "uint8"), noise(shape, "int16")
        corner = np.pad(grey, 2, mode="edge")[: shape[0], : shape[1], None]
        expected = ndimage.correlate(image.astype(np.int32), weights, mode="nearest") - corner
        expected[..., 3:] = image[..., 3:]
        image, expected = (each[..., 0].copy() if channels == 1 else each for each in (image, expected))
        actual = applied(backend, samples.weighed, image, grey, dtype="int32", flipped=flipped)
        assert_same_bits(actual, expected[::-1] if flipped else expected)


@pytest.mark.parametrize(("dtype", "channels"), [("uint8", 2), ("uint16", 3), ("float64", 4)])
def test_a_rule_of_pixels_may_change_their_number_of_samples(backend, dtype, channels):
    for width in 1, 5, 16, 22:
        image = noise((5, width, channels), dtype)
        padded = np.pad(image, ((1, 1), (1, 1), (0, 0)), mode="edge")
        expected = np.dstack([padded[:-2, :-2, 0], padded[:-2, 2:, -1], padded[2:, 1:-1, 0]])
        assert_same_bits(applied(backend, samples.corners, image, dtype=dtype, channels=3), expected)


def test_a_table_is_indexed(backend):
    index, table = noise((3, 20), "int16"), np.float32([0.5, -1, 7, 9])
    assert_same_bits(applied(backend, samples.looked_up, index, table, dtype="float32"), table[index & 3])


def test_a_number_may_lie_on_the_card():
    image = noise((3, 20), "uint8")
    with choose("cuda").stream() as stream:
        level = stream.scalar(np.int32)
        stream.fill(level, 0xFF)
        result = samples.expression.apply(stream, stream.upload(image), level, 0, dtype="int16", text="a * b")
        result = stream.download(result, pooled=False)
    assert_same_bits(result, -image.astype(np.int16))


def test_images_of_two_sizes_are_refused(backend):
    with pytest.raises(ValueError, match="one size"):
        computed(backend, "a + b", np.ones((2, 3)), np.ones((3, 2)))


def test_new_values_and_sizes_compile_nothing(monkeypatch):
    computed("multicore", "a * b + 11", np.ones((2, 3)), 0.5)
    monkeypatch.delattr(native, "load")
    assert (computed("multicore", "a * b + 11", np.ones((7, 90)), 4.0) == 15).all()


def test_a_rule_is_compiled_once_for_all_processes_and_without_numba(tmp_path, monkeypatch):
    monkeypatch.setenv("GPUIMG_CACHE_DIR", str(tmp_path))
    code = (
        "import logging, sys, numpy, gpuimg_cli; logging.basicConfig(level='INFO');"
        "print(gpuimg_cli.scale(numpy.ones((1, 1)), gain=3, backend='multicore'), 'numba' in sys.modules)"
    )

    def compiles():
        done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
        assert done.stdout == "[[3.]] False\n"
        return "Compiling" in done.stderr

    assert compiles() and not compiles()
    (entry,) = tmp_path.iterdir()
    entry.write_bytes(entry.read_bytes()[:-9])
    assert compiles()
