import csv
import shlex
import signal
from pathlib import Path

import pytest
from click.testing import CliRunner

import gpuimg_cli
from gpuimg_cli import cli

from ..conformance.images import noise

# A suite that is started in the background ignores Ctrl-C, and so would the commands that it starts.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.fixture(autouse=True)
def here(tmp_path, monkeypatch):
    """An empty working folder, but for in.png."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GPUIMG_BACKEND", "multicore")
    gpuimg_cli.write("in.png", noise((12, 20), "uint8"))
    return tmp_path


def gpuimg(words, status=0):
    result = CliRunner().invoke(cli.gpuimg, shlex.split(words), prog_name="gpuimg", catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def files(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())


def contents(folder):
    return {name: Path(folder, name).read_bytes() for name in files(Path(folder))}


def rows(path):
    with Path(path).open(encoding="utf-8", newline="") as file:
        found = list(csv.DictReader(file, strict=True))
    assert all(None not in row and None not in row.values() for row in found)
    return found
