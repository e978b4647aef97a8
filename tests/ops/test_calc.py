import math
import random
from dataclasses import replace

import numpy as np
import pytest
from skimage.filters import threshold_otsu

import gpuimg_cli as gpuimg
from gpuimg_cli.backends import choose, native
from gpuimg_cli.errors import UsageError
from gpuimg_cli.model import Plane, Spec
from gpuimg_cli.ops import calc, no_data, threshold
from gpuimg_cli.ops.calc import calculation

from ..conformance.images import TYPES, assert_same_bits, noise, with_holes
from ..conftest import CARD, needs_card
from ..formula.expressions import by_numpy, generated

NAN = math.nan


def on(stream, image):
    plane = image if isinstance(image, Plane) else Plane(image)
    voids = stream.upload(plane.voids) if isinstance(plane.voids, np.ndarray) else plane.voids
    return replace(plane, pixels=stream.upload(np.ascontiguousarray(plane.pixels)), voids=voids)


def calculated(backend, formula, v, type=None, extra=False, **images):
    """The pixels, which are as `describe` says, and where they have no data. An image may be a Plane."""
    with choose(backend).stream() as stream:
        planes = {name: on(stream, image) for name, image in {"v": v, **images}.items()}
        specs = {name: spec_of(plane.pixels, extra) for name, plane in planes.items()}
        step = calc.OPERATION.step(formula=formula, type=type).settled(specs["v"])
        spec = calc.describe(specs.pop("v"), specs, **dict(step.values))
        made = calc.apply(stream, planes.pop("v"), planes, **dict(step.values))
        pixels = stream.download(made.pixels, pooled=False)
        voids = None if made.voids is None else stream.download(made.voids, pooled=False)
    assert (pixels.shape, pixels.dtype) == (spec.plane_shape, spec.dtype)
    return pixels, None if voids is None else np.isnan(voids)


def spec_of(image, extra=False):
    spec = Spec.of_plane(image.shape, image.dtype.name)
    return replace(spec, alpha=False, extra=True) if extra and spec.samples == 4 else spec


def pixels(*arguments, **images):
    return calculated(*arguments, **images)[0]


def check_generated(backend, seed, depth):
    rng = random.Random(seed)
    text, dtype = generated(rng, depth), rng.choice(["float32", "float64"])
    images = {name: noise((3, 37), rng.choice(TYPES), seed + at) for at, name in enumerate("vab")}
    with np.errstate(over="ignore"):
        expected = by_numpy(text, **images).astype(dtype)
    actual = pixels(backend, text, type=dtype, **images)
    np.testing.assert_array_equal(actual, expected, text)
    assert actual.tobytes() == expected.tobytes(), text


@pytest.mark.parametrize(
    ("backend", "count", "depth"), [("multicore", 60, 3), ("python", 60, 3), ("cuda", 6, 4)]
)
def test_generated_formulas_have_numpys_bits(backend, count, depth):
    for seed in range(count):
        check_generated(backend, seed, depth)


ODD = [0.0, -0.0, 1, -1, 2, -3, 0.5, -0.5, 2.5, 0.1, 1e308, -1e308, 5e-324, 711, 1e22, np.inf, -np.inf]


def each_of(backend, formulas, dtype="float64"):
    """On all pairs of odd numbers. An image's NaN would be no data, so `a` and `b` also come to be 0 / 0."""
    with np.errstate(over="ignore"):
        numbers, divisors = np.array([*ODD, 0]).astype(dtype), np.arange(len(ODD) + 1) < len(ODD)
    pairs = dict(zip("vwkm", (*np.meshgrid(numbers, numbers), *np.meshgrid(divisors, divisors)), strict=True))
    formulas = [each.format(a="(v / k)", b="(w / m)") for each in formulas]
    if backend == "python":
        found = [
            (pixels(backend, text, type="float64", **pairs), by_numpy(text, **pairs)) for text in formulas
        ]
        return np.stack(found, axis=1)
    step = 23 if backend == "cuda" and not CARD else 1
    images = {name: np.tile(each.ravel()[::step], (len(formulas), 1)) for name, each in pairs.items()}
    text = "".join(f"{each} if y == {y} else " for y, each in enumerate(formulas)) + "0"  # for one kernel
    return pixels(backend, text, type="float64", **images), by_numpy(text, **images)


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_odd_numbers_give_numpys_bits(backend, dtype):
    formulas = ["{a} / {b}", "{a} // {b}", "{a} % {b}", "{a}**2", "v**0.5", "min({a}, {b})", "max({a}, {b})"]
    formulas += ["floor(v)", "ceil(v)", "round(v)", "{a} != {b}", "{a} and not {b}", "v * w + v"]
    assert_same_bits(*each_of(backend, formulas, dtype))


def test_the_libraries_agree_but_for_the_last_bits(backend):
    formulas = [f"{name}({{a}})" for name in ("exp", "log", "log10", "sin", "cos")]
    actual, expected = each_of(backend, [*formulas, "atan2({a}, {b})", "hypot({a}, {b})", "{a}**({b} * 3)"])
    np.testing.assert_allclose(actual, expected, rtol=1e-15, atol=1e-323)


@pytest.mark.parametrize("backend", ["multicore", pytest.param("cuda", marks=needs_card)])
def test_division_rounds_down_at_and_beside_whole_quotients(backend):
    rng, shape = np.random.default_rng(0), (200, 500)
    w = rng.normal(size=shape) * 2.0 ** rng.choice([-1070, -1030, -20, 0, 0, 30, 900], shape)
    v = w * np.rint(rng.normal(size=shape) * 2.0 ** rng.integers(0, 60, shape))
    v = np.where(rng.random(shape) < 0.5, v, np.nextafter(v, rng.choice([-np.inf, np.inf], shape)))
    text = "v // w if y % 2 else v % w"
    assert_same_bits(pixels(backend, text, v, "float64", w=w), by_numpy(text, v=v, w=w))


def test_integers_have_a_negative_zero_and_never_wrap(backend):
    v, w = np.int16([[0, -32768, 5]]), np.uint32([[7, 2**32 - 1, 0]])
    text = "1 / -v if y else 1 / (v * w) + w * w * w"
    v, w = np.vstack([v, v]), np.vstack([w, w])
    assert_same_bits(pixels(backend, text, v, "float64", w=w), by_numpy(text, v=v, w=w))


def test_a_flat_field_is_rounded_once(backend):
    v, dark, flat = noise((5, 41), "uint16"), noise((5, 41), "uint16", 1), noise((5, 41), "float32")
    expected = by_numpy("(v - dark) / flat", v=v, dark=dark, flat=flat).astype(np.float32)
    assert_same_bits(pixels(backend, "(v - dark) / flat", v, dark=dark, flat=flat), expected)


@pytest.mark.parametrize("dtype", ["uint8", "int16", "uint32", "bool"])
def test_a_type_rounds_to_even_and_saturates(backend, dtype):
    v = np.array([[0.5, 1.5, 2.5, -1.5, 254.5, 1e30, -np.inf, 0, NAN]])
    limits = np.iinfo(dtype) if dtype != "bool" else np.finfo(float)
    expected = np.nan_to_num(v if dtype == "bool" else np.rint(v)).clip(limits.min, limits.max).astype(dtype)
    assert_same_bits(pixels(backend, "v", v, dtype), expected)


def test_the_longest_formulas_run(backend):
    v = noise((1, 5), "uint8")
    text = "v" + "".join(f"+{number % 9}" for number in range(150 if backend == "cuda" else 999))
    expected = v + np.float32(sum(map(int, text[2::2])))
    assert_same_bits(pixels(backend, text, v), expected)


def test_other_numbers_compile_nothing(monkeypatch):
    v = np.ones((2, 3), np.uint8)
    pixels("multicore", "(v * 2 + 2)**2 / width - -1", v)
    monkeypatch.delattr(native, "load")
    assert (pixels("multicore", "(v*0.5 + 1.5)**3 / width - 2*pi*0", np.ones((3, 4), np.uint8)) == 2).all()


def test_places(backend):
    v, text = noise((9, 21, 3), "uint8"), "v * 0 + x + 100 * y + z * width * height"
    y, x, _ = np.indices(v.shape, np.float32)
    assert_same_bits(pixels(backend, text, v, z=np.int32([[3]])), x + 100 * y + 3 * 9 * 21)
    assert_same_bits(pixels(backend, text, v), x + 100 * y)


def test_the_pattern_of_mask_is_a_formula():
    dx, dy, radius = "(x - width/2)", "(y - height/2)", "0.375 * min(width, height)"
    shapes = [f"abs(hypot({dx}, {dy}) - {radius}) <= 10.000001"]
    for degrees in -90, -45, 0, 45, 90:
        cos, sin = f"cos({degrees} * pi/180)", f"sin({degrees} * pi/180)"
        along, across = f"{dx} * {cos} + {dy} * {sin}", f"{dy} * {cos} - {dx} * {sin}"
        shapes.append(f"-1e-6 <= {along} <= {radius} + 1e-6 and abs({across}) <= 10.000001")
    v = noise((240, 321), "uint8")
    painted = pixels("multicore", f"255 if {' or '.join(shapes)} else v", v, "uint8")
    assert_same_bits(painted, gpuimg.mask(v, backend="multicore"))


# Statistics

ALL = ("mean", "median", "std", "lowest", "highest")


def statistics_of(backend, of, v, **images):
    text = "".join(f"{name}({of}) if x == {x} else " for x, name in enumerate(ALL)) + "0"
    return np.atleast_3d(pixels(backend, text, v, "float64", **images))[0, : len(ALL)].squeeze()


def numpys(values):
    values = values.astype(np.float64)
    with np.errstate(invalid="ignore"):
        return np.array([by_numpy(f"{name}(v)", v=values)[0, 0] for name in ALL])


@pytest.mark.parametrize("dtype", TYPES)
def test_statistics_are_numpys_with_the_same_bits_everywhere(dtype):
    v = noise((6, 19), dtype)
    v = with_holes(v) if v.dtype.kind == "f" else v
    found = statistics_of("multicore", "v", v)
    np.testing.assert_allclose(found, numpys(v), rtol=1e-14)
    assert_same_bits(statistics_of("python", "v", v), found)
    if dtype in ("uint16", "int32", "float32", "float64"):
        assert_same_bits(statistics_of("cuda", "v", v), found)


@pytest.mark.parametrize(
    "values",
    [
        [0.1] * 6,
        [1, 2, 3, 4, np.inf, np.inf],
        [-np.inf, 1, 2, 3, np.inf, NAN],
        [1, 2, 3, *[np.inf] * 3],
        [-0.0] * 6,
    ],
)
def test_statistics_of_constants_and_infinities(backend, values):
    v = np.array([values])
    expected = [0.1, 0.1, 0, 0.1, 0.1] if values[0] == 0.1 else numpys(v) + 0
    assert_same_bits(statistics_of(backend, "v", v), np.array(expected))


def test_statistics_of_nothing_are_nan(backend):
    assert np.isnan(statistics_of(backend, "v", np.full((2, 6), NAN))).all()


@pytest.mark.parametrize(
    "of", ["v - a", "v / 3 - a", "v > a", "abs(v - median(v))", "a if v > 9 else nan", "x"]
)
def test_statistics_of_expressions(of):
    v, a = noise((6, 19), "uint16"), noise((6, 19), "int16", 1)
    expected = numpys(by_numpy(of, v=v, a=a))
    np.testing.assert_allclose(statistics_of("multicore", of, v, a=a), expected, rtol=1e-14)


def test_each_statistic_is_taken_once(monkeypatch):
    taken = []
    for name in "mean_and_ends", "median":
        work = getattr(calculation.statistics, name)
        spy = lambda *given, name=name, work=work: taken.append(name) or work(*given)  # noqa: E731
        monkeypatch.setattr(calculation.statistics, name, spy)
    text = "mean(v) + lowest(v) + std(v) + median(v - mean(v)) / median((v-mean(v)))"
    pixels("python", text, noise((2, 3), "uint8"))
    assert sorted(taken) == ["mean_and_ends", "mean_and_ends", "median"]


@pytest.mark.parametrize(("dtype", "voids"), [("uint16", None), ("uint16", (0, 0)), ("float32", None)])
def test_otsu_is_thresholds(backend, dtype, voids):
    v = Plane((noise((8, 19), "uint8") * (1.1 if dtype == "float32" else 1)).astype(dtype), voids=voids)
    with choose(backend).stream() as stream:
        expected = threshold.apply(stream, no_data.with_nan(stream, on(stream, v)), "otsu", False)
        expected = stream.download(expected.pixels, pooled=False)
    assert_same_bits(pixels(backend, "v > otsu(v)", v), expected)


def test_otsu_of_an_expression_is_that_of_float64():
    v = noise((8, 19), "uint16")
    assert pixels("multicore", "otsu(v + v)", v, "float64")[0, 0] == threshold_otsu(v * 2.0)


def test_a_replayed_plan_sees_new_statistics_and_a_new_z():
    text = "mean(v) + median(v) + std(v) + otsu(v) + z"

    def work(stream, v, z):
        recorded.append(True)
        return calc.apply(stream, Plane(v), {"z": Plane(z)}, text, None).pixels

    recorded = []
    with choose("cuda").stream() as stream:
        for seed in range(3):
            v, z = noise((4, 9), "uint8", seed).astype(np.uint16), np.int32([[seed]])
            inputs = stream.upload(v), stream.upload(z)
            result = stream.download(stream.replayed(text, work, *inputs), pooled=False)
            stream.wait()
            assert_same_bits(result, pixels("multicore", text, v, z=z))
    assert len(recorded) == 1


# No data

HOLED = np.array([[1, 9, 7, 7]], np.uint16)
WAYS = {
    "nan": np.where([0, 0, 1, 1], NAN, HOLED).astype(np.float32),
    "range": Plane(HOLED, voids=(7, 7)),
    "image": Plane(HOLED, voids=np.float32([[0, 0, NAN, NAN]])),
}
ROI = np.array([[True, False, True, False]])


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("v + 1", [2, 10, NAN, NAN]),
        ("3 if v > 5 else 4", [4, 3, NAN, NAN]),
        ("v if roi else 0", [1, 0, NAN, 0]),
        ("v if roi else nan", [1, NAN, NAN, NAN]),
        ("mean(v) if isnan(v) else v", [1, 9, 5, 5]),
        ("mean(v > 5) + roi", [1.5, 0.5, 1.5, 0.5]),
        ("not v > 5", [1, 0, NAN, NAN]),
        ("v != 1 and roi", [0, 0, NAN, 0]),
        ("v > 5 or roi", [1, 1, 1, NAN]),
        ("isnan(v) or v > 5", [0, 1, 1, 1]),
    ],
)
def test_what_depends_on_no_data_has_none(way, text, expected):
    expected = np.array([expected], np.float32)
    for backend in "multicore", "python":
        assert_same_bits(pixels(backend, text, WAYS[way], "float32", roi=ROI), expected)
    whole, voids = calculated("python", text, WAYS[way], "uint8", roi=ROI)
    assert_same_bits(whole, np.rint(np.nan_to_num(expected)).astype(np.uint8))
    assert (np.isnan(expected) == (False if voids is None else voids)).all()


def test_a_mask_is_0_where_there_is_no_data_and_says_where(backend):
    mask, voids = calculated(backend, "not v > 5 or a < 0", WAYS["range"], a=WAYS["image"])
    assert mask.tolist() == [[True, False, False, False]] and voids.tolist() == [[False, False, True, True]]


def test_whole_images_give_no_voids(backend):
    assert calculated(backend, "v > 5", HOLED)[1] is None


def test_a_masks_voids_count_only_towards_masks_and_statistics():
    roi = Plane(np.array([[True, False, False, False]]), voids=np.float32([[0, 0, NAN, NAN]]))
    assert pixels("python", "v if roi else 0", HOLED, roi=roi).tolist() == [[1, 0, 0, 0]]
    assert pixels("python", "not roi", HOLED, roi=roi).tolist() == [[False, True, False, False]]
    assert pixels("python", "mean(roi)", HOLED, roi=roi)[0, 0] == 0.5


# Colour


@pytest.mark.parametrize("channels", [2, 3, 4])
def test_each_colour_is_worked_out_by_itself(backend, channels):
    v, grey = noise((3, 22, channels), "uint8"), noise((3, 22), "uint8", 1)
    expected = (v - v.max(axis=(0, 1)).astype(float) + grey[..., None]).astype(np.float32)
    if channels != 3:
        expected[..., -1] = v[..., -1]
    assert_same_bits(pixels(backend, "v - highest(v) + grey", v, grey=grey), expected)


def test_the_result_has_the_colours_that_are_read():
    rgba, grey = noise((3, 5, 4), "uint8"), noise((3, 5, 2), "uint8", 1)
    assert_same_bits(pixels("multicore", "red", rgba, "uint8", red=rgba[..., 0]), rgba[..., 0])
    expected = np.dstack([np.minimum(rgba[..., :3], grey[..., :1]), grey[..., 1]])
    assert_same_bits(pixels("multicore", "min(v, other)", grey, "uint8", other=rgba), expected)


def test_a_fourth_sample_may_be_data():
    v = noise((3, 5, 4), "uint8") // 2 + np.uint8([1, 2, 3, 4])
    assert_same_bits(pixels("multicore", "v - lowest(v)", v, "uint8", extra=True), v - v.min(axis=(0, 1)))
    with pytest.raises(UsageError, match="fourth sample"):
        pixels("multicore", "v - rgb", v, extra=True, rgb=v[..., :3])


# The operation


def test_it_tells_the_names_in_its_formula():
    assert calc.reads("v / mean(flat) + pi * z - dark * flat") == ("v", "flat", "z", "dark")


@pytest.mark.parametrize(
    ("given", "said"),
    [({}, "needs a formula"), ({"formula": 5}, "must be a text"), ({"formula": "v +"}, "^The formula ends")],
)
def test_a_step_checks_its_formula(given, said):
    with pytest.raises(UsageError, match=said):
        calc.OPERATION.step(**given)


def test_an_unknown_name_is_refused_before_any_work():
    with pytest.raises(UsageError, match=r"Did you mean flat\?"):
        calc.describe(spec_of(HOLED), {"flat": spec_of(HOLED)}, "v / flta", None)
