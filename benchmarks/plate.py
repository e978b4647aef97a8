"""A plate of small fields to a table, beside a script: python -m benchmarks.plate [PATTERN ...]

Whole processes on all cores. The peer is `plate_script.py`. Our backends must give the same table, and nearly
all of its objects must be the script's: ties in the distance fall differently in float32 and float64.
"""

import csv
import functools
import sys
import zlib
from pathlib import Path

import cv2
import numpy as np
import tifffile

from . import harness, processes, workloads
from .processes import GPUIMG, fresh, run

SCRIPT = sys.executable, Path(__file__).with_name("plate_script.py")
LARGEST = 696 * 520
BACKENDS = ("cuda", "multicore")
THREE_CHANNELS = "--match", "{field}_{channel}.tif", "--channel", "w0", "--measure", "all"


def fields(folder):
    """In 12 bits: the small PNGs of a folder, or else parts of the synthetic field."""
    if folder is None:
        return [workloads.nuclei()[:512, left : left + 512] // 16 for left in range(0, 3584, 512)]
    images = [cv2.imread(str(path), cv2.IMREAD_GRAYSCALE) for path in sorted(folder.glob("*.png"))]
    return [image.astype(np.uint16) * 16 for image in images if image.size <= LARGEST]


def key(file, *figures):
    return Path(file).name, *(round(float(figure), 2) for figure in figures)


class Plate:
    def __init__(self, scratch, options):
        self._scratch, self._options, self._digests = scratch, options, set()
        self._originals, self._alone = [], {}
        for number, image in enumerate(fields(options.images)):
            self._originals.append(scratch / f"{number}.tif")
            tifffile.imwrite(self._originals[-1], image)
            for channel in range(3):
                tifffile.imwrite(scratch / f"{number}_{channel}.tif", image + channel)
        assert self._originals, f"{options.images} has no PNG of at most {LARGEST} pixels"

    def _folder(self, name, count):
        folder = fresh(self._scratch / name / "in")
        for number in range(count):
            (folder / f"{number:06}.tif").hardlink_to(self._originals[number % len(self._originals)])
        return folder

    def _with_channels(self, name, count):
        folder = fresh(self._scratch / name / "in")
        for number, channel in np.ndindex(count, 3):
            original = self._scratch / f"{number % len(self._originals)}_{channel}.tif"
            (folder / f"{number:06}_w{channel}.tif").hardlink_to(original)
        return folder

    def _ours(self, backend, folder, *options, environment=None):
        """The cost, and the table."""
        table = folder.with_name("table.csv")
        table.unlink(missing_ok=True)
        words = "run", folder, "null:", workloads.CHAIN, "--table", table, "--backend", backend, "--quiet"
        return run(*GPUIMG, *words, *options, environment=environment), table

    def _script(self, count):
        table = self._scratch / "script.csv"
        return run(*SCRIPT, self._folder("script", count), table).seconds, table

    @functools.cached_property
    def _peer(self):
        """The script's seconds and objects. From fewer fields, all but its start-up is scaled up."""
        count = min(self._options.script_fields or self._options.fields, self._options.fields)
        start_up = min(self._script(1)[0] for _ in range(2))
        seconds, table = self._script(count)
        lines = csv.reader(table.read_text().splitlines())
        objects = {key(file, area, x, y, mean) for file, _, area, y, x, mean in lines}
        return start_up + (seconds - start_up) * self._options.fields / count, objects

    def warm(self, title):
        if title.startswith("plate"):
            self._ours(title.split()[-1], self._folder(title, len(self._originals)))
        elif title.startswith("three"):
            self._ours(title.split()[-1], self._with_channels(title, len(self._originals)), *THREE_CHANNELS)

    def speed(self, backend):
        count = self._options.fields
        cost, table = self._ours(backend, self._folder(backend, count))
        text = table.read_text().replace(str(table.with_name("in")), "")
        self._digests.add(digest := zlib.crc32(text.encode()))
        assert len(self._digests) == 1, "the backends give different tables"
        self._alone[backend] = cost.seconds, text.count("\n") - 1
        row = {"seconds": cost.seconds, "fields/s": count / cost.seconds, "digest": digest}
        if self._options.peers:
            seconds, theirs = self._peer
            files, columns = (
                {file for file, *_ in theirs},
                ("file", "area", "centroid_x", "centroid_y", "mean"),
            )
            lines = (line for line in csv.DictReader(text.splitlines()) if line["file"].lstrip("/") in files)
            ours = {key(*map(line.get, columns)) for line in lines}
            same = len(ours & theirs) / max(len(ours), len(theirs))
            assert same > 0.9, f"only {same:.1%} of the objects are the script's"
            row |= {"script": count / seconds, "times": seconds / cost.seconds, "identical objects": same}
        return row

    def channels(self, backend):
        """A file for each of three channels, all measured. The nuclei must be those of one channel alone."""
        count = self._options.fields
        cost, table = self._ours(backend, self._with_channels("channels", count), *THREE_CHANNELS)
        lines = list(csv.DictReader(table.read_text().splitlines()))
        assert all(line["mean"] == line["mean_w0"] for line in lines), "the first channel was mismeasured"
        assert all(int(line["sum_w1"]) == int(line["sum"]) + int(line["area"]) for line in lines)
        row = {"seconds": cost.seconds, "fields/s": count / cost.seconds}
        if alone := self._alone.get(backend):
            assert len(lines) == alone[1], "one channel alone has other nuclei"
            row["of one channel's speed"] = alone[0] / cost.seconds
        return row

    def first_run(self, backend):
        """One field with an empty cache, and again."""
        folder, cache = self._folder("first", 1), {"GPUIMG_CACHE_DIR": str(fresh(self._scratch / "cache"))}
        first, second = (self._ours(backend, folder, environment=cache)[0].seconds for _ in range(2))
        return {"seconds": first, "second run": second, "compiling": first - second}


if __name__ == "__main__":
    parser = processes.parser(__doc__)
    parser.add_argument("--images", type=Path, help="A folder of PNGs of nuclei, which the fields repeat.")
    parser.add_argument("--fields", type=int, default=12_000)
    parser.add_argument("--script-fields", type=int, help="Give the script only so many, and scale its time.")
    options = parser.parse_intermixed_args()
    with processes.scratch_folder(options) as scratch:
        plate = Plate(scratch, options)
        rows = {f"plate {backend}": functools.partial(plate.speed, backend) for backend in BACKENDS}
        rows |= {f"three channels {each}": functools.partial(plate.channels, each) for each in BACKENDS}
        rows |= {f"first run {backend}": functools.partial(plate.first_run, backend) for backend in BACKENDS}
        harness.run(options, rows, plate.warm)
