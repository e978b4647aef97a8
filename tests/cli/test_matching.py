"""`--match`: a file for each channel or slice, and fields as columns."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from gpuimg_cli import describe, read, write

from .conftest import contents, files, gpuimg, rows
from .fields import FIND, column, field, means, objects

PLATE = f"run plate null: 'w1 | {FIND}' --match '{{well}}_{{channel}}.tif' --table t.csv --summary s.csv"


def plate(*wells):
    for seed, well in enumerate(wells):
        for name, channel in zip(("w1", "w2", "w10"), field(seed), strict=True):
            write(f"plate/{well}_{name}.tif", channel)


def test_a_file_for_each_channel(backend):
    plate("076", "B_2")
    write("plate/thumbnail.png", field()[0])
    result = gpuimg(f"{PLATE} --measure all --channel-names a,b,c --backend {backend}")
    assert "Passed over 1 file: the name does not fit --match." in result.stderr
    assert [(row["file"], row["well"]) for row in rows("s.csv")] == [
        ("plate/076_w1.tif", "076"),
        ("plate/B_2_w1.tif", "B_2"),
    ]
    expected = [means(field(seed)[2], objects(field(seed)[0])) for seed in range(2)]
    assert_allclose(column("t.csv", "mean_c"), np.concatenate(expected))
    assert [*rows("t.csv")[0]][16:19] == ["touches_border", "well", "mean_a"]


def test_fields_stay_text():
    wells = ["=1+1", "-5", "@a", " b", 'c,"d"', "e\nf", "é"]
    plate(*wells)
    gpuimg(PLATE)
    written = {"'=1+1", "'-5", "'@a", "' b", 'c,"d"', "e\nf", "é"}
    assert {row["well"] for row in rows("t.csv")} == {row["well"] for row in rows("s.csv")} == written


def test_an_image_that_lacks_a_file_fails_alone_and_is_done_once_it_is_whole():
    plate("a", "b", "c")
    gpuimg(PLATE)
    whole = contents(".")
    Path("plate/b_w2.tif").rename("aside")
    assert "plate/b_w1.tif: its image lacks b_w2.tif" in gpuimg(f"{PLATE} --skip-existing", 1).stderr
    assert [(row["well"], row["status"]) for row in rows("s.csv")] == [
        ("a", "ok"),
        ("b", "error"),
        ("c", "ok"),
    ]
    Path("aside").rename("plate/b_w2.tif")
    gpuimg(f"{PLATE} --skip-existing")
    assert contents(".") == whole


def test_a_file_of_another_size_fails_its_image():
    plate("a", "b")
    write("plate/a_w2.tif", field(shape=(9, 9))[0])
    assert "a_w2.tif" in gpuimg(PLATE, 1).stderr
    assert {row["well"] for row in rows("t.csv")} == {"b"}


def test_times_slices_and_channels_become_a_hyperstack():
    image = np.array([[field(3 * t + z)[:2] for z in range(3)] for t in range(2)])
    for t, z, c in np.ndindex(2, 3, 2):
        write(f"in/{('DAPI', 'GFP')[c]}_z{z + 9}_t{t}.png", image[t, z, c])
    match = "--match '{channel}_z{z}_t{time}.png'"
    gpuimg(f"convert in all.tif {match}")
    assert_array_equal(read("all.tif"), image)
    assert list(describe("all.tif")["axes"][:3]) == ["time", "z", "channel"]
    assert list(describe("all.tif")["channel_names"]) == ["DAPI", "GFP"]
    gpuimg(f"run in out 'gfp | label 800' {match} --format tif --summary s.csv --columns axes")
    assert files(Path("out")) == ["DAPI_z9_t0.tif"]
    places = [
        [int(row[name]) for name in ("plane", "series", "time", "slice", "channel")] for row in rows("s.csv")
    ]
    assert places == [[3 * t + z, 0, t, z, 1] for t, z in np.ndindex(2, 3)]


@pytest.mark.parametrize(
    "source", ["dark/{well}_{channel}.tif", "dark/a_{channel}.tif", "dark/{well}_w2.tif"]
)
def test_a_partner_by_its_fields(source):
    plate("a", "b")
    Path("plate").rename("dark")
    plate("b", "a")
    gpuimg(f"calc plate out --match '{{well}}_{{channel}}.tif' --with dark={source} --formula 'v - dark'")
    dark = field(1) if "{well}" in source else field(0)
    assert_array_equal(read("out/b_w1.tif"), 1.0 * field(0) - (dark if "{channel}" in source else dark[1]))


def test_a_folder_gives_a_partner_for_each_file_or_one_for_all():
    plate("a", "b", "c")
    for name, channel in zip(("w1", "w2", "w10"), field(7), strict=True):
        write(f"dark/a_{name}.npy", channel)
    for name in "b_w1", "c_w1", "c_w2":
        write(f"dark/{name}.tif", field(8)[0])
    result = gpuimg("calc plate out --match '{well}_{channel}.tif' --with d=dark --formula v-d", 1)
    assert_array_equal(read("out/a_w1.tif"), 1.0 * field(0) - field(7))
    assert_array_equal(read("out/b_w1.tif"), 1.0 * field(1) - field(8)[0])
    assert "plate/c_w1.tif: dark has no image named c_w10" in result.stderr


def test_no_field_leads_out_of_a_folder():
    write("plate/x_.._w1.tif", field()[0])
    write("dark/sub/in.png", field()[0])
    words = "convert plate out --match 'x_{well}_w1.tif' --with d=dark/{well}/in.png"
    assert "no field may leave its folder" in gpuimg(words, 1).stderr


@pytest.mark.parametrize(
    ("words", "status", "message"),
    [
        ("--match '{well'", 2, "has no partner"),
        ("--match '{well}_{channel}.png'", 1, "no name fits"),
        ("--match '{area}_{channel}.tif'", 2, "two columns named area"),
        ("--match '{well}_{channel}.tif' --with a={wel}.tif", 2, "Did you mean well?"),
        ("--match '{well}_{channel}.tif' --with a={well}.tif", 1, "its partner b.tif does not exist"),
        ("--match '{well}_{channel}.tif' --with a={channel}.tif", 1, "w1.tif: no such file"),
        ("--match '{well}_{channel}.tif' --save input=one.tif", 2, "need a folder"),
        ("--match '{well}_{channel}.tif' --channel w3", 2, "no image has that name"),
    ],
)
def test_mistakes(words, status, message):
    plate("a", "b")
    assert message in gpuimg(f"label plate null: --table t.csv {words}", status).stderr
