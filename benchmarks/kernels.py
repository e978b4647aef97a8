"""Kernels beside NVIDIA's, in one run: python -m benchmarks.kernels [WORD ...]

The busy time is the card's for one call, from CUPTI: all its kernels, fills and copies, with the image
already on the card. Inputs and outputs rotate through more memory than the cache holds. Our output must
equal a reference computed on the CPU, and so must a peer's where it has our definition.

Needs a GPU, PyTorch (for its profiler) and CuPy. NPP, CV-CUDA and cuCIM take part if they are installed.
"""

import argparse
import dataclasses
import functools
import importlib
import json
import pkgutil
import re
import statistics
import time
from collections import deque
from pathlib import Path

import cupy as cp
import torch
from torch.profiler import ProfilerActivity, profile

from gpuimg_cli import backends

from . import cases

COPIES = 12
#: A call that takes longer than this many seconds is not repeated over all the copies.
SLOW = 0.005


def passes(calls):
    """Microseconds for a call, by the name of each kernel, fill and copy."""
    with profile(activities=[ProfilerActivity.CUDA]) as trace:
        for call in calls:
            call()
        torch.cuda.synchronize()
    return {event.key: event.device_time_total / len(calls) for event in trace.key_averages()}


def busy_time(calls):
    return statistics.median(sum(passes(calls).values()) for _ in range(3))


def wall_time(call):
    """Microseconds from the call until the card is idle."""
    start = time.perf_counter()
    call()
    torch.cuda.synchronize()
    return (time.perf_counter() - start) * 1e6


def copies(prepare):
    """Calls on inputs of their own, each made once."""
    calls = [prepare()]
    calls[0]()
    calls += [prepare() for _ in range(1 if wall_time(calls[0]) > SLOW * 1e6 else COPIES - 1)]
    for call in calls[1:]:
        call()
    return calls


@functools.cache
def floor(nbytes):
    """The busy time of a copy that moves as many bytes, in and out together."""
    pairs = [cp.empty((2, nbytes // 32 * 16), cp.uint8) for _ in range(COPIES)]
    return busy_time([lambda pair=pair: cp.copyto(pair[0], pair[1]) for pair in pairs])


def measure(case, options):
    image, kept = case.image(), deque(maxlen=COPIES)
    with backends.choose("cuda").stream() as stream:

        def prepare():
            work = case.prepare(stream, image)
            return lambda: kept.append(work())

        prepare()()
        stream.wait()
        expected, written = (None, 0) if options.unchecked else case.check(stream, kept[0], image)
        calls = copies(prepare)
        row = {"title": case.title, "busy": busy_time(calls)}
        if options.passes:
            row["passes"] = {_short(name): round(spent, 1) for name, spent in passes(calls).items() if spent}
    if options.unchecked:
        return row
    row["floor"] = floor(image.nbytes + written)
    if not case.preview:
        on_card = dataclasses.replace(
            case, layers={name: _on_card(make) for name, make in case.layers.items()}
        )
        call = functools.partial(on_card.call, cp.asarray(image))
        row["wall"] = statistics.median(wall_time(call) for _ in range(15))
    row["peers"] = {name: time_peer(case, name, prepare, image, expected) for name, prepare in case.peers}
    return row


def _on_card(make):
    array = cp.asarray(make())
    return lambda: array


def _short(name):
    return re.sub(r"B\d+v.*|^_ZN\d+gpuimg_cli", "", name)[-30:]


def time_peer(case, name, prepare, image, expected):
    calls = copies(lambda: prepare(image))
    if check := case.peer_checks.get(name):
        output = calls[0]()
        output = output.get() if isinstance(output, cp.ndarray) else output
        assert check(output, expected), f"{name} gives another result for {case.title}"
    return busy_time(calls)


def all_cases():
    for module in pkgutil.iter_modules(cases.__path__):
        yield from importlib.import_module(f"{cases.__name__}.{module.name}").cases()


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("words", nargs="*", help="Run the cases whose titles hold any of these.")
    parser.add_argument("--passes", action="store_true", help="Give each kernel's time too.")
    parser.add_argument("--unchecked", action="store_true", help="For tuning: no reference and no peers.")
    parser.add_argument("--json", type=Path, help="Write the figures here, for benchmarks.report.")
    options = parser.parse_args()

    figures = {"card": backends.choose("cuda").hardware, "rows": []}
    print(f"{figures['card']}: microseconds")
    for case in all_cases():
        if not options.words or any(word in case.title for word in options.words):
            figures["rows"].append(row := measure(case, options))
            others = {name: row[name] for name in ("wall", "floor") if name in row} | row.get("peers", {})
            notes = ", ".join(f"{name} {spent:,.1f}" for name, spent in others.items())
            notes += (
                f"; OVER ITS TARGET OF {case.target:,}" if case.target and row["busy"] > case.target else ""
            )
            print(f"{case.title:48}{row['busy']:10,.1f}   {notes} {row.get('passes', '')}", flush=True)
            if options.json:
                options.json.write_text(json.dumps(figures, indent=1))


if __name__ == "__main__":
    main()
