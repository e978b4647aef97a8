"""Names, channels and further images in the Python functions."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import gpuimg_cli as gpuimg

from .cli.fields import FIND, field, means, objects

IMAGE = field()
STEPS = f"nuclei = c0 | {FIND}; same = nuclei; ratio = c1 | calc 'v / flat'"


@pytest.mark.parametrize("image", [IMAGE, np.moveaxis(IMAGE, 0, 2)], ids=["first", "last"])
def test_channels_further_images_and_outputs(backend, image):
    flat = field(1)[1] + np.float32(1)
    images = {"flat": flat, "unused": None}
    found = gpuimg.run(
        image, STEPS, images=images, outputs=["nuclei", "same", "ratio", "c2"], backend=backend
    )
    assert_array_equal(found["nuclei"], objects(IMAGE[0]))
    assert_array_equal(found["same"], found["nuclei"])
    assert_array_equal(found["ratio"], IMAGE[1] / flat, strict=True)
    assert_array_equal(found["c2"], IMAGE[2])
    assert not np.shares_memory(found["same"], found["nuclei"]) and not np.shares_memory(found["c2"], image)
    assert_array_equal(gpuimg.run(image, STEPS, images=images, backend=backend), found["ratio"])


def test_calc_and_crop(backend):
    result = gpuimg.calc(IMAGE[0], formula="v - image", images={"image": IMAGE[1]}, backend=backend)
    assert_array_equal(result, 1.0 * IMAGE[0] - IMAGE[1])
    assert_array_equal(
        gpuimg.crop(IMAGE[0, ..., None], box=(1, 2, 3, 4), backend=backend), IMAGE[0, 2:6, 1:4, None]
    )


def test_a_projection_comes_first():
    result = gpuimg.run(
        IMAGE, "dark = darks | project mean; project | calc 'v - dark'", images={"darks": IMAGE[1:]}
    )
    assert_array_equal(result, IMAGE.max(0) - IMAGE[1:].mean(0))


def test_a_file_of_steps_is_read_at_each_call(tmp_path):
    for gain in 2, 3:
        (tmp_path / "steps").write_text(f"calc 'v * {gain}'  # brighter")
        assert_array_equal(gpuimg.run(IMAGE[1], f"@{tmp_path}/steps"), IMAGE[1] * gain)


def test_measure_takes_several_images_and_a_parent(backend):
    labels = objects(IMAGE[0])
    table = gpuimg.measure(labels, {"er": IMAGE[1], "rna": IMAGE[2]}, parent=labels * 3, backend=backend)
    assert [*table][-7:] == ["std_er", "mean_rna", "min_rna", "max_rna", "sum_rna", "std_rna", "parent"]
    assert_allclose(
        [table["mean"], table["mean_er"], table["mean_rna"]], [means(IMAGE[c], labels) for c in (1, 1, 2)]
    )
    assert_array_equal(table["parent"], table["label"] * 3)


@pytest.mark.parametrize(
    ("steps", "options", "message"),
    [
        ("calc 'v / falt'", {"images": {"flat": IMAGE[1]}}, "Did you mean flat?"),
        ("calc 'v / flat'", {"images": {"flat": IMAGE[1, 1:]}}, "flat has the shape"),
        ("median", {"images": [IMAGE[1]]}, "images takes a dict"),
        ("median", {"images": {"label": IMAGE[1]}}, "an operation's name"),
        ("nuclei = label", {"outputs": ["nucleii"]}, "Did you mean nuclei?"),
        ("nuclei = label", {"outputs": "nuclei"}, "a list of names"),
        ("a = label", {"outputs": ["a"], "out": IMAGE[1]}, "out takes one result"),
        ("red | median", {}, "no image has that name"),
        ("median | project", {}, "first step of its statement"),
        ("medain", {}, "Did you mean median?"),
    ],
)
def test_mistakes(steps, options, message):
    with pytest.raises(gpuimg.UsageError) as raised:
        gpuimg.run(IMAGE[0], steps, **options)
    assert message in str(raised.value)


def test_a_grey_image_is_its_own_first_channel():
    assert_array_equal(gpuimg.run(IMAGE[0], "c0 | median"), gpuimg.median(IMAGE[0]))
    assert_array_equal(gpuimg.calc(IMAGE[0], formula="v + c0"), 2.0 * IMAGE[0])


def test_a_formula_of_channels_or_projections_takes_a_stack():
    assert_array_equal(gpuimg.calc(IMAGE, formula="c0 - c1"), 1.0 * IMAGE[0] - IMAGE[1])
    assert_array_equal(gpuimg.run(IMAGE, "a = project max; b = project min; calc 'a - b'"), np.ptp(IMAGE, 0))


def test_channels_beside_a_projection():
    assert_array_equal(gpuimg.run(IMAGE, "unused = c1; project"), IMAGE.max(0))
    with pytest.raises(gpuimg.UsageError, match="image must be"):
        gpuimg.run(np.stack([IMAGE, IMAGE]), "top = project; c0")
