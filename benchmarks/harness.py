"""What all benchmarks share: choosing rows, having the machine alone, and showing and keeping figures.

A row is a title and a function that gives its figures by name. It raises if an output is wrong.
"""

import argparse
import fcntl
import json
import os
import re
import sys
import tempfile
import traceback
import zlib
from concurrent.futures import ThreadPoolExecutor, wait
from pathlib import Path

import numpy as np

import gpuimg_cli as gpuimg

CORES = sorted(os.sched_getaffinity(0))


def parser(doc):
    parser = argparse.ArgumentParser(description=doc, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("patterns", nargs="*", help="Run the rows whose titles match any of these.")
    parser.add_argument("--list", action="store_true", help="Only give the titles.")
    parser.add_argument("--no-peers", dest="peers", action="store_false", help="Time gpuimg alone.")
    parser.add_argument("--json", type=Path, help="Write the figures here.")
    return parser


def run(options, rows, warm=lambda title: None):
    """`warm(title)` is called for all chosen rows at once, so that their kernels compile side by side.

    Benchmarks that are started together warm up together, and then take turns.
    """
    titles = [title for title in rows if re.search("|".join(options.patterns), title)]
    if options.list or not titles:
        print(*titles or rows, sep="\n")
        sys.exit(None if titles else "No row matches. Those above are all there are.")
    figures = {}
    with Path(tempfile.gettempdir(), f"gpuimg-benchmarks-{os.getuid()}.lock").open("w") as machine:
        fcntl.flock(machine, fcntl.LOCK_SH)
        with ThreadPoolExecutor(len(CORES)) as threads:  # what fails here fails again below, and is shown
            wait([threads.submit(warm, title) for title in titles])
        fcntl.flock(machine, fcntl.LOCK_EX)
        print(f"{Path(gpuimg.__file__).parent}, {len(CORES)} cores", flush=True)
        for title in titles:
            try:
                figures[title] = rows[title]()
            except Exception:
                print(f"{title} FAILED\n{traceback.format_exc(-1)}", flush=True)
                continue
            shown = (f"{name} {figure(value)}" for name, value in figures[title].items() if name != "digest")
            print(f"{title:44} {', '.join(shown)}", flush=True)
            if options.json:
                options.json.write_text(json.dumps(figures, indent=1))
    sys.exit(len(figures) < len(titles))


def figure(value):
    if not isinstance(value, int | float):
        return str(value)
    return f"{value:,.0f}" if value >= 100 else f"{value:.3g}"


def digest(result):
    """Of an image or a table on the host. `benchmarks.against` compares two versions' results by it."""
    arrays = result.values() if isinstance(result, dict) else [result]
    return zlib.crc32(b"".join(np.asarray(array).tobytes() for array in arrays))
