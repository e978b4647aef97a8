"""File to file, whole processes, beside the peers: python -m benchmarks.files SCRATCH [SECTION ...]

SCRATCH is a folder for up to 20 GB, in which this makes and removes a folder of its own. The sections are
folders, operations, single, memory, interrupt and loops, which need a GPU and are the default; and cpu.
"""

import json
import os
import shutil
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import cv2
import imagecodecs
import numpy as np

from . import workloads
from .processes import DISTINCT, GPUIMG, OPENCV, check, decoded, draining, fill, fresh, run, size_ratio

MEDIAN = (*GPUIMG, "median", "--size", "5", "--quiet")
CUDA = ("--backend", "cuda")


def picture(kind, number=0):
    rgb = np.roll(workloads.photo_rgb(), 97 * number, axis=1)
    return cv2.cvtColor(rgb, cv2.COLOR_RGB2GRAY if "grey" in kind else cv2.COLOR_RGB2BGR)


def inputs(scratch, count, kind):
    """OpenCV gives every row of a PNG one cheap filter. libpng's own default chooses among all five."""

    def write(path, number):
        if "libpng" in kind:
            path.write_bytes(imagecodecs.png_encode(picture(kind, number)[..., ::-1].copy(), level=3))
        else:
            cv2.imwrite(str(path), picture(kind, number))

    return fill(scratch / "in", count, kind, write)


def warm_up(scratch, kind, *command):
    """Fill the kernel cache. More files than threads, since the first are read before the card is open."""
    run(*command, inputs(scratch, 64, kind), fresh(scratch / "ours"))


def folders(scratch):
    for count, kind in (
        (512, "rgb.png"),
        (2048, "grey.png"),
        (256, "libpng-rgb.png"),
        (512, "rgb.jpg"),
        (256, "rgb.tif"),
    ):
        warm_up(scratch, kind, *MEDIAN, *CUDA)
        source, ours, theirs = (
            inputs(scratch, count, kind),
            fresh(scratch / "ours"),
            fresh(scratch / "theirs"),
        )
        we, they = run(*MEDIAN, *CUDA, source, ours), run(*OPENCV, source, theirs)
        rates = f"gpuimg {count / we.seconds:6.1f}/s   OpenCV {count / they.seconds:6.1f}/s"
        ratios = f"{they.seconds / we.seconds:4.1f} times   file size {size_ratio(ours, theirs):.2f}"
        print(f"{count:5} {kind:15} {rates}   {ratios}")


def operations(scratch):
    """The other operations. Their pictures must be those of the multicore backend."""
    for words in ("mask", "laplace", "label --threshold otsu", "watershed --sigma 2 --gradient"):
        command, report = (*GPUIMG, *words.split(), "--quiet"), scratch / "times.json"
        run(
            *command,
            "--backend",
            "multicore",
            inputs(scratch, DISTINCT, "rgb.png"),
            fresh(scratch / "theirs"),
        )
        warm_up(scratch, "rgb.png", *command, *CUDA)
        source, ours = inputs(scratch, 512, "rgb.png"), fresh(scratch / "ours")
        rate = 512 / run(*command, *CUDA, source, ours, "--benchmark-json", report).seconds
        check(ours, lambda number: decoded(scratch / "theirs" / f"{number:05}.png"))
        print(f"{words:32} {rate:6.1f}/s   bound by {json.loads(report.read_text())['bound_by']}")


def single(scratch):
    (source,), ours, theirs = (
        inputs(scratch, 1, "rgb.png").iterdir(),
        fresh(scratch / "ours"),
        fresh(scratch / "theirs"),
    )
    cache = {"GPUIMG_CACHE_DIR": str(fresh(scratch / "cache"))}
    commands = (*MEDIAN, *CUDA, source, ours / "00000.png"), (*OPENCV, source, theirs / "00000.png")
    first = run(*commands[0], environment=cache).seconds
    pairs = [[run(*command, environment=cache).seconds for command in commands] for _ in range(7)]
    we, they = map(statistics.median, zip(*pairs, strict=True))
    size_ratio(ours, theirs)
    print(f"one file: gpuimg {we:.2f} s, OpenCV {they:.2f} s, {they / we:.2f} times; first run {first:.1f} s")
    print(f"--help: {statistics.median(run(*GPUIMG, '--help').seconds for _ in range(7)):.2f} s")


def memory(scratch):
    def show(title, *paths):
        cost = run(*MEDIAN, *CUDA, *paths, watch_card=True)
        print(f"{title:24}{cost.seconds:6.2f} s, host {cost.host_mb:.0f} MB, card {cost.card_mb:.0f} MB")

    warm_up(scratch, "rgb.png", *MEDIAN, *CUDA)
    for count in (500, 5000):
        source, ours = inputs(scratch, count, "rgb.png"), fresh(scratch / "ours")
        with draining(ours):
            show(f"{count} RGB PNGs", source, ours)
    frame = picture("rgb")
    for title, image in {
        "1x1": frame[:1, :1],
        "4K": frame,
        "83 megapixels": np.tile(frame, (5, 2, 1)),
    }.items():
        cv2.imwrite(str(scratch / "one.png"), image)
        show(title, scratch / "one.png", scratch / "result.png")
        assert np.array_equal(decoded(scratch / "result.png"), cv2.medianBlur(image, 5))


def interrupt(scratch):
    """Ctrl-C at several moments of a batch."""
    warm_up(scratch, "rgb.png", *MEDIAN, *CUDA)
    source, waits = inputs(scratch, 2000, "rgb.png"), []
    for delay in (0.1, 0.3, 1, 2, 4):
        process = subprocess.Popen(
            [*MEDIAN, *CUDA, source, fresh(scratch / "ours")], stderr=subprocess.DEVNULL
        )
        time.sleep(delay)
        start = time.perf_counter()
        process.send_signal(signal.SIGINT)
        assert process.wait() in (130, -signal.SIGINT), delay  # the second while Python is still loading
        assert not list(scratch.glob("ours/.*")), delay
        waits.append(time.perf_counter() - start)
    check(scratch / "ours", lambda number: cv2.medianBlur(picture("rgb", number), 5))
    print(f"Ctrl-C: gone within {max(waits):.2f} s")


def loops(scratch):
    """The metering mask on every backend, as --benchmark reports it."""
    cv2.imwrite(str(scratch / "frame.png"), cv2.resize(picture("grey"), (4112, 3008)))
    for backend in ("python", "multicore", "cuda", "cuda"):
        report, output = scratch / "times.json", scratch / f"{backend}.npy"
        options = "--backend", backend, "--quiet", "--benchmark-json", report
        run(*GPUIMG, "mask", scratch / "frame.png", output, *options)
        assert np.array_equal(np.load(output), np.load(scratch / "python.npy"))
        seconds = json.loads(report.read_text())["seconds"]
        print(f"mask 4112x3008 {backend}: kernel {seconds['kernel']:.6f} s, wall {seconds['wall']:.2f} s")


def cpu(scratch):
    """With no GPU, on two cores."""
    os.sched_setaffinity(0, sorted(os.sched_getaffinity(0))[:2])
    count = 64
    warm = inputs(scratch, 2, "rgb.png")
    run(*MEDIAN, "--backend", "multicore", warm, fresh(scratch / "ours"))
    source, ours, theirs = inputs(scratch, count, "rgb.png"), fresh(scratch / "ours"), scratch / "theirs"
    names = sorted(path.name for path in source.iterdir())
    seconds = run(*MEDIAN, "--backend", "multicore", source, ours).seconds
    print(f"{'gpuimg multicore':20}{count / seconds:6.2f}/s")
    each = f'printf "%s\\n" "$@" | xargs -P $(nproc) -I NAME vips rank "$0/NAME" "{theirs}/NAME" 5 5 12'
    peers = {
        "OpenCV": (count, (*OPENCV, source, theirs)),
        "libvips": (count, ("sh", "-c", each, source, *names)),
        "mogrify": (
            4,
            ("mogrify", "-path", theirs, "-statistic", "Median", "5x5", *(source / n for n in names[:4])),
        ),
    }
    for name, (files, command) in peers.items():
        if not shutil.which({"libvips": "vips"}.get(name, command[0])):
            print(f"{name:20}not installed")
            continue
        fresh(theirs)
        seconds = run(*command).seconds
        print(f"{name:20}{files / seconds:6.2f}/s on {files} files; our size {size_ratio(ours, theirs):.2f}")


SECTIONS = {
    section.__name__: section for section in (folders, operations, single, memory, interrupt, loops, cpu)
}

if __name__ == "__main__":
    sys.stdout.reconfigure(line_buffering=True)
    with tempfile.TemporaryDirectory(dir=sys.argv[1]) as scratch:
        for name in sys.argv[2:] or list(SECTIONS)[:-1]:
            SECTIONS[name](Path(scratch))
