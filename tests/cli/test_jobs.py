"""Jobs with several images, on real data, against figures from SciPy, scikit-image and astropy."""

import runpy
from pathlib import Path

import numpy as np
import pytest

import gpuimg_cli

from ..conftest import needs_card
from .conftest import gpuimg, rows

DATA = Path(__file__).parents[3] / "shared" / "data" / "jobs"
if not DATA.is_dir():
    pytest.skip(f"the real images are not in {DATA}", allow_module_level=True)

NUCLEI = "'nuclei = dna | median | threshold | fill-holes | label --min-area 15'"
NUCLEI += " --measure all --table nuclei=t.csv"


@pytest.fixture(autouse=True, params=["multicore", pytest.param("cuda", marks=needs_card)])
def fast_backend(request, here, monkeypatch):
    monkeypatch.setenv("GPUIMG_BACKEND", request.param)


def mean(table, name):
    return np.mean([float(row[f"mean_{name}"]) for row in table])


def test_a_painting_field():
    gpuimg(f"run {DATA}/painting null: {NUCLEI}")
    assert len(table := rows("t.csv")) == 23
    assert [round(mean(table, name), 3) for name in ("dna", "er", "rna")] == [670.625, 624.461, 705.663]


@pytest.mark.parametrize(
    ("plate", "pattern"), [("fly", "{field}_{channel}.TIF"), ("ht29", "{field}d{channel}.tif")]
)
def test_a_plate(plate, pattern):
    gpuimg(f"run {DATA}/plate/{plate} null: {NUCLEI} --match '{pattern}' --channel-names dna,b,c")
    reference = runpy.run_path(str(DATA / "reference_microscopy.py"))["plate"]()
    fields = {
        name.removeprefix(f"{plate}/"): each for name, each in reference.items() if name.startswith(plate)
    }
    assert {row["field"] for row in rows("t.csv")} == set(fields)
    for name, expected in fields.items():
        table = [row for row in rows("t.csv") if row["field"] == name]
        assert len(table) == expected["count"]
        assert [mean(table, each) for each in ("dna", "b", "c")] == pytest.approx(
            [*expected["nucleus_mean"].values()]
        )


def test_a_night():
    gpuimg(f"combine {DATA}/ccd/bias master.fits")
    formula = "(v - bias) / ((flat - bias) / median(flat - bias))"
    others = f"--with bias=master.fits --with flat={DATA}/ccd/flat.fits"
    gpuimg(f"calc {DATA}/ccd/lights clean/ {others} --formula '{formula}'")
    gpuimg("combine clean stack.fits")
    assert gpuimg_cli.read("stack.fits")[70, 24] == np.float32(10753.30906)  # NumPy's, on float64
