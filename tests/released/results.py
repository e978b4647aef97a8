"""What a release gives on seeded inputs, as digests. It uses the public interface alone.

To pin a further case, add it here and run this module with the release first on the path:
python -P tests/released/results.py > tests/released/digests.json
"""

import contextlib
import csv
import hashlib
import json
import shlex
import tempfile
from pathlib import Path

import numpy as np
from click.testing import CliRunner

import gpuimg_cli as gpuimg
from gpuimg_cli import cli

SAMPLES = Path(__file__).parents[2] / "sample_data"
TYPES = ["uint8", "uint16", "int16", "int32", "uint32", "float32", "float64", "bool"]
CHAINS = [
    "mask",
    "mask --ring 20,3 --spoke 30,40,2 --mode keep --invert",
    "mask --segment 1,2,70,50,4 --mode binary",
    *(f"median --size {size}" for size in (3, 5, 9, 17)),
    *(f"laplace --neighbors {count}" for count in (4, 8)),
    *(f"gaussian --sigma {sigma}" for sigma in (0.7, 2, 5)),
    "gradient",
    "scale --gain -0.37 --offset 11",
    "background --tile 16",
    *(f"threshold --level {level}" for level in ("otsu", "1.5sigma", "0.5", "100.5 --invert")),
    "median --window auto",
    "median --window 100,90",
    "threshold | fill-holes",
    "threshold | distance",
    "label --threshold otsu --connectivity 4 --min-area 3 --max-area 400 --clear-border",
    "median | threshold | fill-holes | split | label --min-area 15",
    "threshold --invert | split --sigma 0 --radius 1",
    "watershed",
    "watershed --sigma 1 --gradient --connectivity 4",
    "watershed --depth 3",
]
#: The release let these take NaN for 0, which was wrong. So their floats have no holes.
CORRECTED = ("--mode binary", "--window", "threshold |", "threshold --invert |")
#: Advice that the release did not give.
LATER = ("Compiling", "The 16-bit values are kept")
COMMANDS = [
    "run nuclei.png o.png 'median | threshold | fill-holes | split | label --min-area 15' --table t.csv",
    "label coins.png o.tif --threshold otsu --render boxes --table t.csv --summary s.csv",
    "label coins.png o.png --render raw",
    "run coins.png o.npy 'threshold --level 2sigma | label --threshold 3' --summary s.csv",
    "watershed coins.png o.png",
    "watershed phantom.dcm o.png --window auto --sigma 2 --gradient --depth 3 --table t.csv",
    "median phantom.dcm o.png --summary s.csv",
    "run phantom.dcm o.png 'scale | median --window auto'",
    "mask phantom.dcm o.png --summary s.csv",
    "mask phantom.dcm o.png --mode binary --summary s.csv",
    "mask stars.fits o.png --mode keep",
    "run stars.fits o.png 'background --tile 32 | label --threshold 5sigma' --table t.csv --measure-after 1",
    "gaussian stars.fits o.fits --summary s.csv",
    "laplace coffee.png o.png --summary s.csv",
    "laplace coffee.png o.tif",
    "gradient coffee.png o.bmp",
    "convert coffee.png o.png --window 100,50 --summary s.csv",
    "label stack.npy o.tif --threshold otsu --table t.csv --summary s.csv",
    "median stack.npy o.fits",
]


def scene(shape, dtype, holes=True):
    """Hills with grain, over much of the type's range. Floats may have holes."""
    rng, dtype = np.random.default_rng(0), np.dtype(dtype)
    y, x = np.ogrid[: shape[0], : shape[1]]
    hills = abs((x + y // 3) % 24 - 12) * abs((y + x // 5) % 18 - 9)
    values = (2 * np.atleast_3d(hills) + rng.integers(0, 40, (*shape, 1)[:3])).reshape(shape)
    if dtype.kind == "f":
        return np.where(rng.integers(0, 50, shape) >= holes, values / 1.7 - 20, np.nan).astype(dtype)
    if dtype.kind == "b":
        return values > 90
    return (values * (np.iinfo(dtype).max // 255) + np.iinfo(dtype).min // 2).astype(dtype)


def digest(parts):
    found = hashlib.sha256()
    for part in parts:
        is_array = isinstance(part, np.ndarray)
        found.update(f"{part.shape}{part.dtype}".encode() + part.tobytes() if is_array else part.encode())
    return found.hexdigest()[:16]


def of_chain(steps, backend):
    holes = not any(words in steps for words in CORRECTED)

    def parts():
        for dtype in TYPES:
            for shape in (61, 83), (24, 48, 3), (17, 30, 2):
                yield (result := gpuimg.run(image := scene(shape, dtype, holes), steps, backend=backend))
                if any(name in steps for name in ("label", "split", "watershed")):
                    yield from gpuimg.measure(result, image, backend=backend).values()

    return digest(parts())


def _cells(path):
    """Floats to 11 digits: their bits are pinned through `measure`."""
    for row in csv.reader(path.read_text().splitlines()):
        for cell in row:
            with contextlib.suppress(ValueError):
                cell = f"{float(cell):.11g}"
            yield f"{cell},"


def of_command(words, backend):
    """The pixels, the tables, and all that it prints."""
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        arguments = shlex.split(words)
        if arguments[1] == "stack.npy":
            np.save("stack.npy", scene((40, 50, 6), "uint16").transpose(2, 0, 1).reshape(2, 3, 40, 50))
        else:
            Path(arguments[1]).write_bytes((SAMPLES / arguments[1]).read_bytes())
        done = CliRunner().invoke(cli.gpuimg, [*arguments, "--backend", backend], catch_exceptions=False)
        assert done.exit_code == 0, done.output
        notices = [line for line in done.stderr.splitlines() if not line.startswith(LATER)]
        tables = [cell for path in sorted(Path().glob("*.csv")) for cell in _cells(path)]
        return digest([gpuimg.read(arguments[2]), done.stdout, *notices, *tables])


if __name__ == "__main__":
    digests = {steps: of_chain(steps, "multicore") for steps in CHAINS}
    print(json.dumps(digests | {words: of_command(words, "multicore") for words in COMMANDS}, indent=1))
