"""A benchmark on this checkout and on another: python -m benchmarks.against OTHER NAME [ITS ARGUMENTS ...]

OTHER is a folder that holds another version's `gpuimg_cli`. Both are timed by this checkout's benchmark,
without peers. The exit status is 1 if a cost rose by more than 5%, a result differs, or a row failed on
either side. The comparison goes to standard output, and the two runs' own lines to standard error.
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from .harness import figure

ROOT = Path(__file__).resolve().parents[1]
COSTS = ("busy us", "call us", "ms", "seconds", "host MB", "card MB", "size")
SLACK = 1.05


def start(package, folder, name, arguments):
    """Python looks in the working folder first. This one offers our benchmarks, and no package."""
    folder.mkdir()
    for shared in "benchmarks", "tests":
        (folder / shared).symlink_to(ROOT / shared)
    path = os.pathsep.join([str(package), *filter(None, [os.environ.get("PYTHONPATH")])])
    command = sys.executable, "-m", f"benchmarks.{name}", "--no-peers", "--json", "figures.json", *arguments
    return subprocess.Popen(command, cwd=folder, env=os.environ | {"PYTHONPATH": path}, stdout=sys.stderr)


def figures(folder):
    path = folder / "figures.json"
    return json.loads(path.read_text()) if path.exists() else {}


def compare(title, theirs, ours):
    """Print the row. True if it is no worse."""
    notes, good = [], theirs.get("digest") == ours.get("digest")
    if not good:
        notes.append("ANOTHER RESULT")
    for name in (cost for cost in COSTS if cost in ours and cost in theirs):
        worse = ours[name] > SLACK * theirs[name]
        notes.append(f"{name} {figure(theirs[name])} > {figure(ours[name])}{' WORSE' * worse}")
        good &= not worse
    print(f"{title:44} {', '.join(notes)}")
    return good


def main(other, name, *arguments):
    if not Path(other, "gpuimg_cli").is_dir():
        return f"{other} has no folder gpuimg_cli. Name the root of a checkout."
    arguments = [str(Path(word).resolve()) if Path(word).exists() else word for word in arguments]
    with tempfile.TemporaryDirectory() as scratch:
        there, here = Path(scratch, "theirs"), Path(scratch, "ours")
        runs = start(Path(other).resolve(), there, name, arguments), start(ROOT, here, name, arguments)
        failed = [side for side, run in zip(("theirs", "ours"), runs, strict=True) if run.wait()]
        theirs, ours = figures(there), figures(here)
    good = [compare(title, theirs[title], row) for title, row in ours.items() if title in theirs]
    print(f"{good.count(False)} of {len(good)} rows are worse.")
    for title in sorted(theirs.keys() ^ ours.keys()):
        print(f"{title} ran on one side only.")
    for side in failed:
        print(f"Some of {side} FAILED.")
    return bool(failed) or not good or not all(good)


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]) if len(sys.argv) > 2 else __doc__)
