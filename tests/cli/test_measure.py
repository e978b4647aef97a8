"""The `measure` command, on labels that another program made."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from PIL import Image
from scipy import ndimage

from gpuimg_cli import write

from .conftest import gpuimg, rows
from .fields import column, field, means, ome

#: They touch, and their numbers have gaps.
LABELS = (np.indices((18, 22)) // 6 * [[[7]], [[50]]]).sum(0).astype("uint16") % 250


def test_the_numbers_are_kept_and_the_first_image_gives_the_intensities(backend):
    write("labels/a.png", LABELS)
    write("dna/a.tif", field()[0])
    write("er.npy", er := field()[1].astype("float32") / 7)
    write("halves.tif", halves := (np.indices(LABELS.shape)[1] > 8) * np.uint8(4))
    images = "--with dna=dna --with er=er.npy --with halves=halves.tif"
    result = gpuimg(f"measure labels {images} --measure er --parent halves --table t.csv --backend {backend}")
    numbers = np.unique(LABELS)[1:]
    assert result.stdout == f"labels/a.png: {len(numbers)} objects\n"
    assert_array_equal(column("t.csv", "label"), numbers)
    assert_allclose(column("t.csv", "mean"), means(field()[0], LABELS))
    assert_allclose(column("t.csv", "std_er"), [er[each == LABELS].astype(float).std() for each in numbers])
    assert_array_equal(column("t.csv", "parent"), ndimage.maximum(halves, LABELS, numbers))


def test_without_intensities_their_columns_are_empty():
    picture = Image.fromarray(LABELS.astype("uint8"))
    picture.putpalette(np.random.default_rng(0).bytes(768))
    picture.save("labels.png")
    gpuimg("measure labels.png --table t.csv --summary s.csv --measure all")
    assert_array_equal(column("t.csv", "area"), np.unique(LABELS, return_counts=True)[1][1:])
    assert {row["mean"] + row["sum"] for row in rows("t.csv")} == {rows("s.csv")[0]["mean"]} == {""}


def test_saved_labels_over_an_image_with_channels():
    ome("f.ome.tif", image := field())
    write("labels.tif", LABELS)
    gpuimg("run f.ome.tif null: 'cells = saved' --with saved=labels.tif --table cells=t.csv --measure rna")
    assert_allclose(column("t.csv", "mean"), means(image[0], LABELS))
    assert_allclose(column("t.csv", "mean_rna"), means(image[2], LABELS))


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        ("labels.tif", 2, "a --table or a --summary"),
        ("floats.tif --table t.csv", 1, "this image has fractions"),
        ("labels.tif --table t.csv --with dna=in.png", 1, "it has 22x18 pixels, and dna has 20x12"),
        ("labels.tif --table t.csv --with dna=floats.tif --measure dan", 2, "Did you mean dna?"),
    ],
)
def test_mistakes(words, status, message):
    write("labels.tif", LABELS)
    write("floats.tif", LABELS / 3)
    assert message in gpuimg(f"measure {words}", status).stderr
