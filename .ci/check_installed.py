"""Checks the gpuimg that is installed for this Python, away from the checkout: python check_installed.py"""

import subprocess
import sys
import tempfile
from importlib import metadata
from pathlib import Path

import numpy as np

import gpuimg_cli

CHECKOUT = Path(__file__).resolve().parents[1]
COMMANDS = (
    ("coins.png", "mask"),
    ("coins.png", "median --size 5"),
    ("coins.png", "laplace"),
    ("phantom.dcm", "watershed --window 40,400"),
    ("stars.fits", "label --threshold 5sigma"),
)


def sources(package):
    return {
        path.relative_to(package)
        for pattern in ("*.py", "*.pyi", "py.typed")
        for path in package.rglob(pattern)
    }


def check_files():
    """Kernels' modules are imported by name and only with a GPU, so no command here would miss one."""
    installed = Path(gpuimg_cli.__file__).resolve().parent
    assert installed.is_relative_to(Path(sys.prefix).resolve()), f"{installed} is not installed"
    assert not (odd := sources(installed) ^ sources(CHECKOUT / "gpuimg_cli")), f"missing or stale: {odd}"
    assert (installed / "py.typed").exists()
    assert "LICENSE" in [path.name for path in metadata.files("gpuimg")]


def check_commands(folder):
    """Whichever backend is the default here gives what the plain loops give."""
    for name, words in COMMANDS:
        source = CHECKOUT / "sample_data" / name
        for output, *options in ["fast.npy"], ["plain.npy", "--cpu"], ["picture.png"]:
            command = Path(sys.executable).with_name("gpuimg"), *words.split(), source, output, "--quiet"
            subprocess.run([*command, *options], cwd=folder, check=True, stdout=subprocess.DEVNULL)
        result = np.load(folder / "fast.npy")
        np.testing.assert_array_equal(result, np.load(folder / "plain.npy"), words)
        assert (
            result.min() < result.max() and gpuimg_cli.read(folder / "picture.png").shape[:2] == result.shape
        )


if __name__ == "__main__":
    check_files()
    with tempfile.TemporaryDirectory() as scratch:
        check_commands(Path(scratch))
    print(f"The installed gpuimg runs {len(COMMANDS)} commands on Python {sys.version.split()[0]}.")
