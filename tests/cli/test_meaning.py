"""Files with several images, samples that are no alpha, `info`, and results that could mislead."""

from pathlib import Path

import numpy as np
import pytest
import tifffile

import gpuimg_cli

from ..conformance.images import assert_same_bits, noise
from .conftest import files, gpuimg, rows


def positions(path="in.ome.tif"):
    images = [noise((2, 6, 9), "uint16", seed) for seed in range(3)]
    with tifffile.TiffWriter(path, ome=True) as writer:
        for image in images:
            writer.write(
                image, metadata={"axes": "CYX", "PhysicalSizeX": 0.5, "Channel": {"Name": ["a", "b"]}}
            )
    return images


def test_every_series_gets_an_output_and_rows_of_its_own():
    images = positions()
    done = gpuimg("convert in.ome.tif in.png out/ --series all --summary s.csv")
    assert files(Path("out")) == ["in_0.ome.tif", "in_0.png", "in_1.ome.tif", "in_2.ome.tif"]
    assert_same_bits(tifffile.imread("out/in_2.ome.tif"), images[2])
    assert [row["plane"] for row in rows("s.csv")] == [*"012345", "0"] and "unread" not in done.stderr
    assert "in.ome.tif, series 1, plane 0: " in gpuimg("label in.ome.tif one.npy --series all").stdout
    assert Path("one_2.npy").exists() and not Path("one.npy").exists()


def test_one_series_is_picked_by_its_number():
    images = positions()
    gpuimg("convert in.ome.tif out.npy --series 1")
    assert_same_bits(np.load("out.npy"), images[1])
    assert "choose from 0 to 2" in gpuimg("convert in.ome.tif out.npy --series 3", 1).stderr
    assert "it has only 0" in gpuimg("convert in.png out.npy --series 1", 1).stderr
    for wrong in "convert in.png o.png --series first", "convert in.png o.png --series 0 --hdu 1":
        assert "--series" in gpuimg(wrong, 2).stderr
    assert "one image" in gpuimg("compare in.ome.tif median --series all", 2).stderr


def test_info_gives_each_header_and_goes_on_after_a_bad_file():
    positions()
    done = gpuimg("info missing.tif in.ome.tif", 1)
    assert "missing.tif: no such file" in done.stderr
    assert [line.split(maxsplit=1) for line in done.stdout.splitlines()[1:]] == [
        ["format", "TIFF"],
        ["series", "3, of which --series picks one"],
        ["type", "uint16"],
        ["axes", "channel 2, y 6, x 9"],
        ["spacing", "x 0.5 um"],
        ["channels", "a, b"],
        ["samples", "grey"],
    ]
    assert gpuimg("info in.ome.tif --series all").stdout.count("format") == 3


def test_an_output_says_what_made_it_but_names_no_file():
    gpuimg_cli.write("secret.png", np.ones((12, 20), np.uint8))
    gpuimg("watershed in.png out.tif --mask secret.png")
    found = gpuimg_cli.describe("out.tif")
    assert found["labels"] and found["made_by"] == f"gpuimg {gpuimg_cli.__version__}: watershed --mask FILE"
    assert b"secret" not in Path("out.tif").read_bytes()


@pytest.mark.parametrize("name", ["slide.btf", "cells.STK", "well.flex", "big.ome.tf8"])
def test_tiffs_under_other_names_count_in_a_folder(name):
    Path("in").mkdir()
    tifffile.imwrite(Path("in", name), noise((6, 9), "uint8"), ome=False)
    gpuimg("convert in out")
    (output,) = Path("out").iterdir()
    assert_same_bits(tifffile.imread(output), noise((6, 9), "uint8"))


@pytest.mark.parametrize(
    "steps", ["median", "laplace | gaussian", "background", "mask --ring 2,1", "gradient"]
)
def test_a_fourth_sample_that_is_no_alpha_is_filtered_as_the_others_are(backend, steps):
    image = noise((6, 9, 4), "uint16")
    tifffile.imwrite("in.tif", image, photometric="rgb", extrasamples=["unspecified"])
    assert gpuimg(f"run in.tif out.tif '{steps}' --backend {backend}").stderr.count("alpha") == 0
    assert_same_bits(
        tifffile.imread("out.tif"),
        np.dstack([gpuimg_cli.run(each, steps) for each in np.moveaxis(image, 2, 0)]),
    )
    assert gpuimg_cli.describe("out.tif")["samples"] == ("red", "green", "blue", "extra")


def test_nor_does_it_make_a_picture_transparent():
    tifffile.imwrite(
        "in.tif", image := noise((6, 9, 4), "uint8"), photometric="rgb", extrasamples=["unspecified"]
    )
    assert "fourth sample is no alpha" in gpuimg("convert in.tif out.png").stderr
    assert_same_bits(gpuimg_cli.read("out.png"), image[..., :3])


def test_a_guess_at_alpha_is_told_once_and_only_where_it_matters():
    Path("in").mkdir()
    for name in "ab":
        np.save(f"in/{name}.npy", noise((6, 9, 4), "uint16"))
        tifffile.imwrite(
            f"in/{name}.tif", noise((4, 6, 9), "uint16"), photometric="rgb", planarconfig="separate"
        )
    assert gpuimg("convert in out").stderr == ""
    assert ["alpha" in line for line in remarks(gpuimg("median in out"))] == [True, True]


def remarks(done):
    return [
        line for line in done.stderr.splitlines() if "Compiling" not in line and "plain Python" not in line
    ]


@pytest.mark.parametrize("dtype", ["uint8", "uint16", "int32", "float32", "float64"])
@pytest.mark.parametrize("words", ["label --threshold 5sigma", "threshold --level 3.5sigma"])
def test_a_noise_of_zero_is_told(backend, dtype, words):
    for mean, told in (0.1, True), (30, False):
        counts = np.random.default_rng(0).poisson(mean, (8, 12))
        np.save("in.npy", (counts + 0.1 * ("float" in dtype)).astype(dtype))
        assert ("noise (MAD) is 0" in gpuimg(f"{words} in.npy null: --backend {backend}").stderr) == told


@pytest.mark.parametrize("name", ["in.npy", "in.tif", "labels.png"])
def test_saved_labels_that_touch_do_not_merge_unannounced(backend, name):
    labels = np.zeros((12, 20), np.uint16)
    labels[1:9, 2:9], labels[2:10, 9:16] = 1, 2
    apart = labels * (np.arange(20) != 9).astype(np.uint16)
    for image, told in (labels, True), (apart, False), (labels > 0, False), (noise((12, 20), "uint8"), False):
        gpuimg_cli.write(name, image)
        assert ("merges those that touch" in gpuimg(f"label {name} null: --backend {backend}").stderr) == told


def test_a_mask_in_a_jpeg_gets_a_notice():
    assert "JPEG is lossy" in gpuimg("threshold in.png out.jpg").stderr
    assert not remarks(gpuimg("median in.png soft.jpg")) and not remarks(gpuimg("threshold in.png out.png"))


def test_a_picture_of_12_bits_is_exact_and_says_how_to_see_it(backend):
    tifffile.imwrite("in.tif", values := noise((6, 9), "uint16") >> 4)
    assert "--window auto" in gpuimg(f"convert in.tif out.png --backend {backend}").stderr
    assert_same_bits(gpuimg_cli.read("out.png"), values)
    tifffile.imwrite("in.tif", values << 4)
    assert not remarks(gpuimg(f"convert in.tif out.png --backend {backend}"))
