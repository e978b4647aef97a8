"""`--skip-existing` with tables and counts: true, and without work done twice."""

import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
import tifffile
from astropy.io import fits

import gpuimg_cli
from gpuimg_cli.batch import journal, runner

from ..cluster.haste import hand_over
from ..conformance.images import noise
from .conftest import contents, gpuimg
from .test_process import posix

LABEL = "label in out --threshold 200 --table out/t.csv --summary out/s.csv"
RESUME = f"{LABEL} --skip-existing"
NAMES = [f"in/{number}.tif" for number in range(5)]

#: The command in a process that never gets beyond in/3.tif.
STUCK = """
import time
from gpuimg_cli.__main__ import main
from gpuimg_cli.batch.runner import Batch

process = Batch._process
Batch._process = lambda self, job: time.sleep(600) if job.source >= "in/3" else process(self, job)
main()
"""


@pytest.fixture(autouse=True)
def journals(here, monkeypatch):
    """Five inputs. Gives the journals' folder, which is this test's own."""
    for number, name in enumerate(NAMES):
        gpuimg_cli.write(name, noise((12, 20), "uint8", number))
    monkeypatch.setenv("GPUIMG_BACKEND", "python")
    monkeypatch.setenv("GPUIMG_CACHE_DIR", str(here / "cache"))
    return here / "cache" / "journals"


@pytest.fixture
def worked(monkeypatch):
    """Gives the inputs that this process has worked on since the last call."""
    sources, process = [], runner.Batch._process
    monkeypatch.setattr(
        runner.Batch, "_process", lambda *args: (sources.append(args[1].source), process(*args))[1]
    )
    return lambda: sorted(sources.pop() for _ in sources.copy())


def as_unbroken(words, result):
    """The resumed run's files and lines are those of one that starts from nothing."""
    resumed = contents("out")
    shutil.rmtree("out", ignore_errors=True)
    assert gpuimg(words.replace("--skip-existing", "")).stdout == result.stdout != ""
    assert contents("out") == resumed


@posix
@pytest.mark.parametrize("name", ["SIGINT", "SIGKILL"])
@pytest.mark.parametrize("words", [LABEL, LABEL.replace("in out", "in null:"), "label in null:"])
def test_a_broken_run_is_not_done_twice(worked, journals, words, name):
    with subprocess.Popen([sys.executable, "-c", STUCK, *words.split()], stdout=subprocess.PIPE) as process:
        try:
            assert all(process.stdout.readline() for _ in range(3))
        finally:
            process.send_signal(getattr(signal, name))
    result = gpuimg(f"{words} --skip-existing")
    assert worked() == NAMES[3:] and len(list(journals.iterdir())) == 1
    assert gpuimg(f"{words} --skip-existing").stdout == result.stdout and worked() == []
    as_unbroken(words, result)


def test_workers_make_entries_too(worked, monkeypatch):
    with monkeypatch.context() as patch:
        hand_over(patch.setattr)
        patch.setattr("gpuimg_cli.batch.processes.cores", lambda: 2)
        gpuimg(LABEL)
    assert worked() == NAMES[:2]
    result = gpuimg(RESUME)
    assert worked() == []
    as_unbroken(LABEL, result)


def test_each_series_has_an_entry(worked):
    images = [noise((2, 12, 20), "uint8", seed) for seed in range(3)]
    fits.HDUList([fits.PrimaryHDU(images[0]), *map(fits.ImageHDU, images[1:])]).writeto("in/a.fits")
    gpuimg(f"{LABEL} --series all")
    Path("out/a_1.fits").unlink()
    worked()
    result = gpuimg(f"{RESUME} --series all")
    assert worked() == ["in/a.fits"]
    as_unbroken(f"{LABEL} --series all", result)


def test_a_changed_input_or_output_is_made_again(worked):
    gpuimg(LABEL)
    date = Path("in/1.tif").stat().st_mtime_ns
    Path("in/4.tif").replace("in/1.tif")
    os.utime("in/1.tif", ns=(date, date))
    shutil.copy("out/0.tif", "out/2.tif")
    Path("out/3.tif").write_bytes(Path("out/3.tif").read_bytes()[:20])
    Path("out/4.tif").unlink()
    worked()
    result = gpuimg(RESUME)
    assert worked() == NAMES[1:4] and result.stderr.count(" again") == 1
    assert "Kept 1 existing output." in result.stderr
    as_unbroken(LABEL, result)


@pytest.mark.parametrize(
    "change", ["--threshold 100", "--render color", "--measure-after window --window 9,99"]
)
def test_other_options_give_images_that_fit_the_tables(change):
    gpuimg(LABEL)
    as_unbroken(f"{LABEL} {change}", gpuimg(f"{RESUME} {change}"))


def test_an_entry_does_not_outlive_its_output():
    gpuimg(LABEL)
    gpuimg("label in out --threshold 100")
    as_unbroken(LABEL, gpuimg(RESUME))


def test_other_markers_give_other_results():
    words = "watershed in out --markers m.npy --table out/t.csv --skip-existing"
    for count in (2, 3):
        markers = np.zeros((12, 20), np.int32)
        markers[5, : 6 * count : 6] = range(1, count + 1)
        np.save("m.npy", markers)
        result = gpuimg(words)
    as_unbroken(words, result)


def test_without_tables_the_outputs_of_other_steps_stay_with_a_notice(journals):
    gpuimg("median in out")
    before = contents("out")
    assert "other steps" not in gpuimg("median in out --skip-existing").stderr
    assert gpuimg("median in out --size 5 --skip-existing").stderr.count("other steps made it: median.") == 1
    assert contents("out") == before and not journals.exists()


def test_outputs_of_unknown_making_stay_if_they_agree(worked, journals):
    gpuimg(LABEL)
    whole = contents("out")
    shutil.rmtree(journals)
    tifffile.imwrite("out/0.tif", gpuimg_cli.read("out/0.tif"))
    tifffile.imwrite("out/1.tif", gpuimg_cli.read("out/1.tif") + 1)
    Path("out/2.tif").write_text("no image")
    Path("out/3.tif").chmod(0o444)
    before, number = contents("out"), Path("out/3.tif").stat().st_ino
    errors = gpuimg(RESUME).stderr
    assert "Made out/1.tif again" in errors and "Kept 4 existing outputs" in errors
    assert contents("out") == before | {"1.tif": whole["1.tif"]} and Path("out/3.tif").stat().st_ino == number
    worked()
    gpuimg(RESUME)
    assert worked() == []


def test_a_damaged_journal_costs_only_time(worked, journals):
    lines = gpuimg(LABEL).stdout
    whole, data = contents("out"), next(journals.iterdir()).read_bytes()
    cuts = [data[:at] for at in (0, 9, 30, 70, len(data) // 2, len(data) - 1)]
    places = *range(10, 70, 6), *range(70, len(data), len(data) // 9)
    flips = [data[:at] + bytes([data[at] ^ 0x41]) + data[at + 1 :] for at in places]
    for damaged in (*cuts, *flips, data.replace(b"journal 1", b"journal 2")):
        (path,) = journals.iterdir()
        path.write_bytes(damaged)
        worked()
        assert gpuimg(RESUME).stdout == lines and contents("out") == whole and worked()


def test_a_journal_that_is_cut_while_it_is_in_use(journals, monkeypatch):
    gpuimg(LABEL)
    load = journal.Journal.load
    monkeypatch.setattr(
        journal.Journal, "load", lambda self: (load(self), os.truncate(*journals.iterdir(), 0))
    )
    as_unbroken(LABEL, gpuimg(RESUME))


def test_a_cache_that_cannot_be_written_costs_only_time():
    Path("cache").write_text("a file")
    gpuimg(LABEL)
    as_unbroken(LABEL, gpuimg(RESUME))


def test_two_commands_at_once(worked):
    command = [sys.executable, "-m", "gpuimg_cli", "label", "in", "null:", "--table", "out/t.csv"]
    processes = [subprocess.Popen(command) for _ in range(2)]
    assert [process.wait(120) for process in processes] == [0, 0]
    result = gpuimg(words := " ".join([*command[3:], "--skip-existing"]))
    assert worked() == []
    as_unbroken(words, result)


def test_old_journals_are_dropped(journals, monkeypatch):
    monkeypatch.setattr(journal, "MOST_FILES", 4)
    for level in range(9):
        gpuimg(f"label in null: --threshold {level}")
        assert len(list(journals.iterdir())) <= 4
    monkeypatch.setattr(journal, "_SMALL", 100)
    monkeypatch.setattr(journal, "MOST_BYTES", 400)
    gpuimg(LABEL)
    assert sum(path.stat().st_size for path in journals.iterdir()) <= 2 * 400


def test_a_benchmark_counts_only_this_runs_work():
    words = f"{RESUME} --benchmark --benchmark-json times.json"
    for images in (5, 0):
        gpuimg(words)
        assert json.loads(Path("times.json").read_text())["images"] == images
