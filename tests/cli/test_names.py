"""Chains with names: statements, channels, further images, and several outputs."""

from pathlib import Path

import numpy as np
import pytest
import tifffile
from astropy.io import fits
from numpy.testing import assert_allclose, assert_array_equal
from scipy import ndimage

import gpuimg_cli
from gpuimg_cli import backends, describe, read, write
from gpuimg_cli.backends.cuda.stream import CudaStream

from ..conformance.images import noise
from ..operations import OPERATIONS
from .conftest import contents, files, gpuimg, rows
from .fields import FIND, column, field, means, objects, ome


def test_objects_of_one_channel_are_measured_in_all(backend):
    ome("f.ome.tif", image := field())
    options = f"--table nuclei=n.csv --measure all --save nuclei=n.tif --backend {backend}"
    gpuimg(
        f"run f.ome.tif out.tif 'nuclei = dna | {FIND}; rest = rna | calc \"0 if nuclei else v\"' {options}"
    )
    assert_array_equal(read("n.tif"), labels := objects(image[0]))
    assert_array_equal(read("out.tif"), np.where(labels, 0, image[2]))
    for name, channel in zip(("dna", "alexa_488", "rna"), image, strict=True):
        assert_allclose(column("n.csv", f"mean_{name}"), means(channel, labels))
    assert_allclose(column("n.csv", "mean"), means(image[0], labels))
    assert [*rows("n.csv")[0]][16:22] == [
        "touches_border",
        "mean_dna",
        "min_dna",
        "max_dna",
        "sum_dna",
        "std_dna",
    ]
    assert describe("n.tif")["made_by"].endswith("dna | threshold --level 1000 | label")


@pytest.mark.parametrize("axes", ["CZYX", "ZCYX", "TCZYX"])
@pytest.mark.parametrize("compression", [None, "zlib"])
def test_channels_meet_plane_by_plane_in_any_order_of_axes(axes, compression):
    image = noise((2, 3, 4, 6, 7)[-len(axes) :], "uint16")
    along = axes.index("C")
    tifffile.imwrite(
        "f.ome.tif", image, photometric="minisblack", compression=compression, metadata={"axes": axes}
    )
    gpuimg(
        "run f.ome.tif out.tif 'a = c2 | calc \"v - c0 + 1000 * z\"' --save c1=c1.tif --save input=all.tif"
    )
    z = np.indices(image.shape)[axes.index("Z")].take(0, along)
    assert_array_equal(read("out.tif"), image.take(2, along) - 1.0 * image.take(0, along) + 1000 * z)
    assert_array_equal(read("c1.tif"), image.take(1, along))
    assert_array_equal(read("all.tif"), image)
    assert "channel" not in describe("out.tif")["axes"] and "z" in describe("out.tif")["axes"]


def test_every_channel_goes_with_one(backend):
    ome("f.ome.tif", image := field())
    gpuimg(f"calc f.ome.tif out.tif --formula 'v - dna' --backend {backend}")
    assert_array_equal(read("out.tif"), image - 1.0 * image[0])
    assert describe("out.tif")["channel_names"] == describe("f.ome.tif")["channel_names"]


def test_colours_are_channels(backend):
    write("rgb.png", image := np.moveaxis(field(), 0, 2))
    write("flat.tif", flat := np.moveaxis(field(1), 0, 2))
    gpuimg(f"run rgb.png out.tif 'calc \"red - c2\"' --backend {backend}")
    assert_array_equal(read("out.tif"), 1.0 * image[..., 0] - image[..., 2])
    gpuimg(f"calc rgb.png out.tif --channel green --with f=flat.tif --formula 'v + f' --backend {backend}")
    assert_array_equal(read("out.tif"), image[..., 1] + flat[..., 1])
    gpuimg(f"run rgb.png null: 'red | {FIND}' --table t.csv --measure all --columns axes --backend {backend}")
    labels = objects(image[..., 0])
    assert_allclose(column("t.csv", "mean"), means(image[..., 0], labels))
    assert_allclose(column("t.csv", "mean_c1"), means(image[..., 1], labels))
    assert set(column("t.csv", "channel")) == {0}


def test_a_stack_that_names_no_axis_has_channels_only_when_asked():
    np.save("f.npy", image := field())
    assert "taken for them" in gpuimg("convert f.npy out.tif --channel b --channel-names a,b,c").stderr
    assert_array_equal(read("out.tif"), image[1])
    gpuimg("convert f.npy out.ome.tif --channel-names a,b,c")
    assert list(describe("out.ome.tif")["channel_names"]) == ["a", "b", "c"]
    assert not gpuimg("label f.npy null: --threshold 800 --table t.csv --measure all").stderr
    assert_array_equal(column("t.csv", "mean_c0"), column("t.csv", "mean"))
    assert set(column("t.csv", "plane")) == {0, 1, 2}


def test_only_what_is_needed_is_uploaded_and_a_common_image_only_once(monkeypatch):
    Path("in").mkdir()
    for number in range(4):
        ome(f"in/{number}.ome.tif", field(number))
    write("dark.tif", dark := field(9)[1])
    backends.choose("cuda")
    uploads, upload = [], CudaStream.upload
    monkeypatch.setattr(
        CudaStream, "upload", lambda *given: uploads.append(given[1].copy()) or upload(*given)
    )
    gpuimg("calc in out --channel rna --with dark=dark.tif --formula 'v - dark' --backend cuda")
    assert sorted(each.sum() for each in uploads) == sorted(
        [dark.sum(), *(field(n)[2].sum() for n in range(4))]
    )
    assert_array_equal(read("out/3.ome.tif"), 1.0 * field(3)[2] - dark)


@pytest.mark.parametrize("name", OPERATIONS)
def test_no_step_changes_an_image_that_has_a_name(backend, name):
    write("f.tif", image := field(shape=(12, 14))[0])
    step = {"label": "label --min-area 9", "watershed": "watershed --markers c --mask b"}.get(name, name)
    steps = f"b = threshold 1000; c = b | label; d = {step}; e = b | {step}; f = c | {step}; calc 'd + e + f'"
    gpuimg(
        f'run f.tif out.tif "{steps}" --save input=a.tif --save b=b.tif --save c=c.tif --backend {backend}'
    )
    assert_array_equal(read("a.tif"), image)
    assert_array_equal(read("b.tif") > 0, image > 1000)
    assert_array_equal(read("c.tif"), objects(image))


def test_markers_and_a_mask_by_name(backend):
    ome("f.ome.tif", image := field())
    steps = (
        f"seeds = dna | {FIND}; body = rna | threshold 200; alexa_488 | watershed --markers seeds --mask body"
    )
    gpuimg(f"run f.ome.tif out.tif '{steps}' --table t.csv --parent seeds --backend {backend}")
    assert_array_equal(
        read("out.tif"), gpuimg_cli.watershed(image[1], markers=objects(image[0]), mask=image[2] > 200)
    )
    assert_array_equal(column("t.csv", "parent"), column("t.csv", "label"))


@pytest.mark.parametrize(
    ("axes", "shape", "spread"),
    [
        ("YX", (), (1, 1)),
        ("CYX", (3,), (1, 3)),
        ("ZYX", (2,), (2, 1)),
        ("ZCYX", (2, 3), (2, 3)),
        (None, (6,), (2, 3)),
        (None, (2,), (2, 1)),
        (None, (3,), (1, 3)),
    ],
)
def test_a_further_image_serves_along_the_axes_that_it_lacks(axes, shape, spread):
    ome("f.ome.tif", image := noise((2, 3, 6, 7), "uint16"), "ZCYX")
    dark = noise((*shape, 6, 7), "uint16", 1)
    ome("dark.tif", dark, axes) if axes else write("dark.tif", dark)
    expected = 1.0 * image - dark.reshape(*spread, 6, 7)
    gpuimg("calc f.ome.tif out.tif --with dark=dark.tif --formula 'v - dark'")
    assert_array_equal(read("out.tif"), expected)
    gpuimg('run f.ome.tif out.tif \'d = dark | calc "v * 2"; rna | calc "v - d / 2"\' --with dark=dark.tif')
    assert_array_equal(read("out.tif"), expected[:, 2])


def test_a_further_image_with_its_axes_in_another_order():
    ome("f.ome.tif", image := noise((2, 3, 6, 7), "uint16"), "ZCYX")
    ome("dark.tif", image.swapaxes(0, 1), "CZYX")
    gpuimg("calc f.ome.tif out.tif --with dark=dark.tif --formula 'v - dark'")
    assert not read("out.tif").any()


def test_each_image_of_a_fits_file_goes_with_the_same_one_of_another():
    for name, seed in ("a", 0), ("dark", 1):
        fits.HDUList([fits.PrimaryHDU(), *map(fits.ImageHDU, field(seed))]).writeto(f"{name}.fits")
    gpuimg("calc a.fits out.fits --hdu all --with dark=dark.fits --formula 'v - dark'")
    assert_array_equal([read(f"out_{number}.fits") for number in range(3)], 1.0 * field(0) - field(1))


def test_a_folder_gives_the_file_of_the_same_stem():
    for number, name in enumerate(("a", "b.v2", "sub/a", "lonely")):
        write(f"in/{name}.tif", field(number)[0])
        write(f"dark/{name.replace('lonely', 'lonley')}.png", field(number)[1])
    result = gpuimg("calc in out --recursive --with dark=dark --formula 'v - dark'", 1)
    assert (
        "in/lonely.tif: dark has no image named lonely to go with it. Did you mean lonley?" in result.stderr
    )
    for number, name in enumerate(("a", "b.v2", "sub/a")):
        assert_array_equal(read(f"out/{name}.tif"), 1.0 * field(number)[0] - field(number)[1])


def test_what_lies_under_cropped_objects_is_cropped_too(backend):
    ome("f.ome.tif", image := field())
    write("dark.tif", dark := field(1)[1] // 10)
    steps = f'dna | crop 3,2,17,15 | calc "v - dark" | {FIND}'
    options = f"--with dark=dark.tif --table t.csv --measure rna --render edges --backend {backend}"
    gpuimg(f"run f.ome.tif out.png '{steps}' {options}")
    part = image[:, 2:17, 3:20]
    labels = objects(1.0 * part[0] - dark[2:17, 3:20])
    assert_allclose(column("t.csv", "mean"), means(part[0], labels))
    assert_allclose(column("t.csv", "mean_rna"), means(part[2], labels))
    assert read("out.png").shape == (15, 17, 3)


def test_a_formula_limits_later_steps_to_a_region():
    write("f.tif", image := field()[0])
    write("roi.png", roi := ndimage.binary_dilation(np.eye(18, 22), iterations=4))
    gpuimg("run f.tif null: 'calc \"v if roi else nan\" | median' --with roi=roi.png --summary s.csv")
    assert column("s.csv", "pixels") == roi.sum() < image.size


def test_a_table_with_other_columns_is_no_original():
    write("f.tif", field()[0])
    for options in "", "--measure all --columns axes", "":
        assert not gpuimg(f"run f.tif null: '{FIND}' --table t.csv --summary s.csv {options}").stderr


def test_a_table_is_named_only_by_what_the_chain_defines():
    write("f.tif", field()[0])
    result = gpuimg(f"run f.tif null: 'cells = {FIND}' --table cell=1.csv --table cells=x=2.csv")
    assert "Did you mean cells?" in result.stderr
    assert rows("cell=1.csv") == rows("x=2.csv") != []


RESUMED = f"run in out 'a = {FIND}; b = a | label --min-area 9' --with w=with --save a=saved"


@pytest.mark.parametrize("tables", ["", "--table a=a.csv --table b.csv --measure w --summary s.csv"])
def test_resuming_heeds_every_input_and_output(tables):
    for number in range(4):
        write(f"in/{number}.tif", field(number)[0])
        write(f"with/{number}.tif", field(number)[1])
    gpuimg(f"{RESUMED} {tables}")
    whole, untouched = contents("."), Path("out/1.tif").stat().st_mtime_ns
    Path("saved/1.tif").unlink()
    Path("out/2.tif").unlink()
    assert "Kept" in gpuimg(f"{RESUMED} {tables} --skip-existing").stderr
    assert contents(".") == whole and Path("out/1.tif").stat().st_mtime_ns == untouched
    if tables:
        write("with/3.tif", np.full((18, 22), 7, "uint16"))
        assert "results for 3 of 4" in gpuimg(f"{RESUMED} {tables} --skip-existing").stderr
        assert column("a.csv", "mean_w")[-1] == column("b.csv", "mean_w")[-1] == 7


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        ("'dan | median'", 2, "'dan' is no step, and no image has that name. Did you mean dna?"),
        ("medain", 2, "Did you mean median?"),
        ("qqq", 2, "The names are input, c0, c1, c2, dna, alexa_488, rna."),
        ("'a = b | median; b = median'", 2, "b is used before the statement that defines it"),
        ("'calc \"v - drak\"' --with dark=in.png", 2, "Did you mean dark?"),
        ("'calc \"v -\"'", 2, "v -"),
        ("'nuclei = label' --save nucleii=n.tif", 2, "Did you mean nuclei?"),
        ("label --table t.csv --measure dna,rnaa", 2, "Did you mean rna?"),
        ("label --table t.csv --parent rnaa", 2, "Did you mean rna?"),
        ("label --table t.csv --measure medain", 2, "no image has that name. The names are"),
        ("label --measure all", 2, "Add a --table"),
        ("label --table t.csv --columns axis", 2, "Did you mean axes?"),
        ("'a = median; label' --table a=t.csv", 2, "--table lists labelled objects"),
        ("'a = label' --table a=t.csv --table t.csv", 2, "would both be written"),
        ("'a = label' --save a=out.tif", 2, "Two results of f.ome.tif"),
        ("'a = label' --save a=in.png --with w=in.png", 2, "both an input and an output"),
        ("median --save out2.tif", 2, "--save takes a name, = and a path"),
        ("median --with in.png", 2, "--with takes a name, = and a path"),
        ("median --with mask=in.png", 2, "an operation's name"),
        ("median --with a=in.png --with a=in.png", 2, "Two images are named a"),
        ("'a = median' --with a=in.png", 2, "Two images are named a"),
        ("median --with a={well}.tif", 2, "Add a --match"),
        ("median --with a=missing.tif", 1, "missing.tif: no such file"),
        (
            "median --channel c7",
            1,
            "f.ome.tif: 'c7' is no channel, and no image has that name. The names are",
        ),
        ("median --channel ''", 2, "--channel is empty"),
        ("combine", 2, "The step that reduces a stack is project."),
        ("@", 2, "After @, name a file"),
        ("label --table t.csv --measure all --with rna=in.png", 2, "has a channel named rna"),
        ("median --channel-names a,b", 1, "it has 3 channels, and --channel-names has 2"),
        ("'calc \"v - a\"' --with a=in.png", 1, "it has 22x18 pixels, and a has 20x12"),
        ("'calc \"v - a\"' --with a=five.npy", 1, "a has 5 planes, and this file 3"),
        ("'crop 20,0,5,5'", 1, "22x18"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_written(here, words, status, message):
    ome("f.ome.tif", field())
    np.save("five.npy", noise((5, 18, 22), "uint8"))
    before = files(here)
    assert message in gpuimg(f"run f.ome.tif out.tif {words}", status).stderr
    assert files(here) == before


def test_an_image_that_lacks_a_channel_fails_alone():
    Path("in").mkdir()
    ome("in/a.ome.tif", field(), names=("x", "y", "w"))
    ome("in/b.ome.tif", field())
    ome("in/c.ome.tif", field()[::-1], names=("RNA", "ER", "DNA"))
    assert "in/a.ome.tif: 'dna' is no channel" in gpuimg("convert in out --channel dna", 1).stderr
    assert_array_equal([read("out/b.ome.tif"), read("out/c.ome.tif")], [field()[0]] * 2)


def test_compare_takes_names(monkeypatch):
    monkeypatch.setattr("gpuimg_cli.cli.compare._PYTHON_SECONDS", 0)
    ome("f.ome.tif", field())
    write("dark.tif", field(1)[1])
    for steps in 'calc "dna - dark" | median', "rna | crop 1,1,9,9":
        assert "identical" in gpuimg(f"compare f.ome.tif '{steps}' --with dark=dark.tif").stdout
    assert "whole stack" in gpuimg("compare f.ome.tif project", 2).stderr


def test_a_channel_that_a_formula_cannot_name_gets_a_notice():
    ome("f.ome.tif", field(), names=("B", "V", "R"))
    assert "There the channel v is c1." in gpuimg("calc f.ome.tif a.tif --formula b-v").stderr
    assert "channel v" not in gpuimg("calc f.ome.tif b.tif --formula v*2").stderr


def test_a_statement_may_be_named_window():
    gpuimg("run in.png o.npy 'window = crop 1,2,3,4; window | calc v'")
    assert_array_equal(read("o.npy"), read("in.png")[2:6, 1:4])


@pytest.mark.parametrize("asked", ["rna,all", "all,rna"])
def test_a_typed_name_is_measured_as_the_chain_means_it(asked):
    ome("f.ome.tif", field())
    gpuimg(f"run f.ome.tif null: 'rna = rna | calc v*0; dna | {FIND}' --table t.csv --measure {asked}")
    assert not column("t.csv", "mean_rna").any()


def test_labels_that_lack_their_partners_channels_are_told_the_way():
    ome("f.ome.tif", field())
    write("labels.tif", objects(field()[0]))
    assert (
        "make it the INPUT of run" in gpuimg("measure labels.tif --with f=f.ome.tif --table t.csv", 1).stderr
    )


def test_the_same_channels_in_another_order_are_not_mixed():
    ome("a.ome.tif", field(), names=("DNA", "ER", "RNA"))
    ome("b.ome.tif", field(), names=("RNA", "ER", "DNA"))
    for words in "calc a.ome.tif o.tif --with b=b.ome.tif --formula v/b", "combine a.ome.tif b.ome.tif o.tif":
        assert "one order" in gpuimg(words, 1).stderr
