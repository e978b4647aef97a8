"""Plans: host code runs once for each kind of image, and what it queued serves all the others."""

import numpy as np
import pytest

import gpuimg_cli as gpuimg
from gpuimg_cli import backends, chain, engine, formats
from gpuimg_cli.backends.cuda import replay
from gpuimg_cli.backends.cuda.backend import CudaBackend
from gpuimg_cli.backends.cuda.commands import Block, Copy, Fill
from gpuimg_cli.backends.cuda.plans import Plan
from gpuimg_cli.backends.cuda.stream import CudaStream
from gpuimg_cli.batch.jobs import Job
from gpuimg_cli.batch.runner import Batch

from .. import conftest
from ..conformance.images import assert_same_bits, noise
from ..operations import OPERATIONS

NUCLEI = "median | threshold | fill-holes | split | label --min-area 3"


@pytest.fixture
def card(monkeypatch):
    """A backend with no plans yet."""
    backend = CudaBackend(backends.choose("cuda").device)
    choose = backends.choose
    monkeypatch.setattr(backends, "choose", lambda name, *more: backend if name == "cuda" else choose(name))
    return backend


@pytest.fixture
def launches(monkeypatch):
    """The kernels that host code has asked for."""
    kernels, launch = [], CudaStream._launch
    monkeypatch.setattr(CudaStream, "_launch", lambda *args: (kernels.append(args[1]), launch(*args)))
    return kernels


def spots(shape, seed):
    """Each seed has its own threshold and its own number of objects."""
    rng = np.random.default_rng(seed)
    y, x = np.indices(shape)
    centres = rng.integers(0, shape, (seed + 1, 2))
    inside = np.any([np.hypot(y - row, x - column) < 3.5 for row, column in centres], axis=0)
    return (inside * 500 * (seed + 1) + rng.integers(0, 100, shape)).astype(np.uint16)


@pytest.mark.parametrize(
    "steps",
    [
        *OPERATIONS,
        NUCLEI,
        "a = crop 1,2,9,8 | median; a | calc 'v / median(input)'",
        "threshold --level 5sigma | label",
    ],
)
def test_later_images_need_no_host_code_and_get_their_own_results(card, launches, steps):
    for seed in range(3):
        launches.clear()
        image = spots((14, 20), seed)
        assert_same_bits(gpuimg.run(image, steps, backend="cuda"), gpuimg.run(image, steps, backend="python"))
        assert not (seed and launches)


def test_tables_and_a_summary_are_replayed_too(card, launches, tmp_path):
    steps = chain.parse(NUCLEI)
    measures = engine.Measures((steps.result,), True, images=(("own", "input"),), parent=1)
    gpuimg.write(tmp_path / "in.npy", spots((20, 33), 0))
    (walk,) = engine.Pipeline(steps, measures).check(engine.Files((str(tmp_path / "in.npy"),))).task.passes
    counts = set()
    for seed in range(4):
        results = []
        launches.clear()
        for backend in card, backends.choose("python"):
            with backend.stream() as stream:
                values = walk.queue([spots((20, 33), seed)], stream)
                stream.wait()
                results.append(values())
        np.testing.assert_equal(*results)
        assert not (seed and launches)
        counts.add(results[0][0].objects)
    assert len(counts) > 1
    with card.stream() as stream:
        copies = [
            isinstance(command, Copy)
            for _, command in stream.plans[walk.graph([spots((20, 33), 0)])].commands
        ]
    assert copies == sorted(copies) and sum(copies) > 3


@pytest.mark.parametrize("suffix", ["png", "tif", "jpg"])
def test_each_outputs_encoder_is_replayed_apart(card, launches, tmp_path, suffix):
    steps = chain.parse("smooth = median; erode 1")
    pipeline, written = engine.Pipeline(steps, engine.Measures(), (steps.ref("smooth"),)), {}
    for seed in range(3):
        gpuimg.write(source := tmp_path / "in.npy", noise((9, 17), "uint8", seed) >> seed)
        launches.clear()
        for backend in card, backends.choose("python"):
            paths = [str(tmp_path / f"{backend.name}-{name}.{suffix}") for name in ("edges", "smooth")]
            job = Job(str(source), paths[0], saves=(paths[1],))
            (report,) = Batch([job], pipeline, lambda backend=backend: backend, 1).run()
            assert not report.error
            written[backend.name] = [gpuimg.read(path) for path in paths]
        np.testing.assert_array_equal(written["cuda"], written["python"])
        assert not (seed and {kernel.name for kernel in launches} & {"count_tokens", "quantise_blocks"})


def test_host_code_that_reads_back_runs_anew_for_each_image(card, launches):
    for seed in range(3):
        launches.clear()
        image = noise((6, 9), "int32", seed) >> 8 * seed
        assert_same_bits(gpuimg.threshold(image, backend="cuda"), gpuimg.threshold(image, backend="python"))
        assert launches


def test_what_a_plan_returned_outlasts_its_next_run(card):
    first, second = (noise((8, 16), "uint8", seed) for seed in range(2))
    kept = gpuimg.median(first, backend="cuda")
    table = gpuimg.measure(first > 99, first, backend="cuda")
    gpuimg.median(second, backend="cuda")
    gpuimg.measure(second > 99, second, backend="cuda")
    assert_same_bits(kept, gpuimg.median(first, backend="python"))
    np.testing.assert_equal(table, gpuimg.measure(first > 99, first, backend="python"))


def test_ever_new_sizes_keep_few_plans(card, monkeypatch):
    monkeypatch.setattr(replay, "_MOST_PLANS", 4)
    held = []
    for width in [*range(1, 13), 1, 12]:
        image = noise((3, width), "uint8")
        expected = gpuimg.run(image, "median | laplace", backend="python")
        assert_same_bits(gpuimg.run(image, "median | laplace", backend="cuda"), expected)
        held.append(0 if conftest.CARD else len(conftest.SIMULATOR.allocated))
    with card.stream() as stream:
        assert len(stream.plans) == 4 and max(held[6:]) <= held[5]


def test_plans_keep_to_their_share_of_the_card(card, monkeypatch):
    monkeypatch.setattr(replay, "_SHARE_FOR_PLANS", 3000 / card.device.memory)
    for height in 8, 16, 24, 64:
        image = noise((height, 48), "uint8")
        assert_same_bits(gpuimg.median(image, backend="cuda"), gpuimg.median(image, backend="python"))
    with card.stream() as stream:
        assert 0 < sum(plan.size for plan in stream.plans.values() if plan) <= 3000
        assert None in stream.plans.values()


@pytest.mark.parametrize("seed", range(20))
def test_buffers_share_memory_only_if_they_are_never_in_use_together(seed):
    rng, plan = np.random.default_rng(seed), Plan([])
    blocks = [Block(0, int(size)) for size in rng.integers(1, 2000, 12)]
    uses = [blocks[at] for at in np.clip(np.arange(48) // 4 + rng.integers(-2, 3, 48), 0, 11)]
    plan.blocks, plan.zeroed = set(blocks), blocks[5:7]
    plan.commands = [("kernel", Fill(block, 1)) for block in uses]
    plan.lay_out(results := uses[:1])
    plan.settle(0)
    timeline = [*plan.zeroed, *uses, *results]
    for now, block in enumerate(timeline):
        start, end = block.cell.value, block.cell.value + block.size
        assert start % 256 == 0 and end <= plan.size
        for other in set(timeline[:now]) & set(timeline[now:]) - {block}:
            assert other.cell.value >= end or other.cell.value + other.size <= start
    assert plan.size < sum(block.size + 255 for block in blocks)


def test_a_job_is_refused_from_the_header_alone(tmp_path, monkeypatch):
    gpuimg.write(tmp_path / "stack.npy", noise((2, 6, 9), "uint8"))
    gpuimg.write(tmp_path / "mask.npy", noise((6, 8), "uint8"))
    pipeline = engine.Pipeline(chain.parse("watershed --mask mask.npy"), folder=str(tmp_path))
    assert pipeline.shared()
    monkeypatch.delattr(formats.Source, "planes")
    with pytest.raises(gpuimg.UsageError, match=r"it has 9x6 pixels, and mask\.npy has 8x6"):
        pipeline.check(engine.Files(("stack.npy",)))
