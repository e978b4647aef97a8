"""The kernel cache, with the real compiler where one is installed. None of this needs a GPU."""

import importlib.metadata
import shutil
import subprocess
import sys
from concurrent.futures import wait
from pathlib import Path

import pytest

import gpuimg_cli
from gpuimg_cli.backends.cuda.cubins import Cubins
from gpuimg_cli.backends.cuda.kernel import Kernels, Variant
from gpuimg_cli.errors import BackendError

PROBE = Variant(Kernels("gpuimg_cli.backends.cuda.probe").probe, (("buffer", "int32"),), 256)

needs_compiler = pytest.mark.skipif(
    not any(importlib.metadata.distributions(name="nvidia-nvvm")), reason="needs the cu13 extra"
)

#: Answers as the compiler does, with what it was asked for.
MOCK = """
import pickle, sys
while sys.stdin.buffer.peek():
    pickle.dump(repr(pickle.load(sys.stdin.buffer)).encode(), sys.stdout.buffer)
    sys.stdout.flush()
"""


@pytest.fixture(autouse=True)
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv("GPUIMG_CACHE_DIR", str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def started(monkeypatch):
    """The mock compilers that have been started."""
    processes = []

    def start():
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        processes.append(subprocess.Popen([sys.executable, "-c", MOCK], **pipes))
        return processes[-1]

    monkeypatch.setattr("gpuimg_cli.backends.cuda.cubins._start_compiler", start)
    yield processes
    for process in processes:
        process.kill()


def get(variant=PROBE, arch=90):
    return Cubins(arch, "cu13").get(variant)


def test_each_variant_and_card_is_compiled_once(started):
    requests = [(PROBE, 90), (PROBE, 75), (PROBE._replace(signature=(("buffer", "uint8"),)), 90)]
    for request in requests * 2:
        assert get(*request) == repr(request).encode()
    assert len(started) == len(requests)


@pytest.mark.parametrize(
    "damage", [lambda entry: b"", lambda entry: entry[:-1], lambda entry: entry[:-1] + b"?"]
)
def test_a_damaged_entry_is_compiled_again(started, cache, damage):
    code = get()
    (entry,) = cache.iterdir()
    entry.write_bytes(damage(entry.read_bytes()))
    assert (get(), get(), len(started)) == (code, code, 2)


def test_a_cache_that_cannot_be_written(started, cache):
    cache.touch()
    assert (get(), len(started)) == (repr((PROBE, 90)).encode(), 1)


def test_a_change_in_any_source_or_compiler_changes_the_key(tmp_path):
    shutil.copytree(Path(gpuimg_cli.__file__).parent, tmp_path / "gpuimg_cli")

    def key():
        script = "from gpuimg_cli.backends import cache; print(cache.key())"
        return subprocess.check_output([sys.executable, "-c", script], cwd=tmp_path)

    keys = [key(), key()]
    with (tmp_path / "gpuimg_cli/backends/cuda/tiles.py").open("a") as source:
        source.write("# changed\n")
    keys.append(key())
    (tmp_path / "numba_cuda-9.0.dist-info").mkdir()
    keys.append(key())
    assert keys[0] == keys[1] and len(set(keys)) == 3


def test_a_missing_compiler_names_the_command_that_installs_it(tmp_path, monkeypatch):
    (tmp_path / "numba.py").write_text("raise ImportError('no libnvvm')")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(BackendError, match=r'no libnvvm.*pip install "numba-cuda\[cu13\]"'):
        get()


@needs_compiler
def test_the_real_compiler_answers_with_a_cubin():
    entry, _, cubin = get().partition(b"\0")
    assert b"probe" in entry and cubin.startswith(b"\x7fELF") and entry in cubin


def test_a_compiler_that_was_killed_is_replaced(started):
    cubins, other = Cubins(90, "cu13"), PROBE._replace(threads=32)
    cubins._threads._max_workers = 1
    cubins.get(PROBE)
    started[0].kill()
    with pytest.raises(BackendError, match="ended with status"):
        cubins.get(other)
    assert cubins.get(other) == repr((other, 90)).encode()


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        ("OSError(28, 'No space left')", "No space left.*Mend that"),
        ("MemoryError()", "MemoryError.*Mend that"),
    ],
)
def test_a_fault_of_the_system_is_not_taken_for_a_missing_compiler(tmp_path, monkeypatch, fault, words):
    (tmp_path / "numba.py").write_text(f"raise {fault}")
    monkeypatch.syspath_prepend(tmp_path)
    with pytest.raises(BackendError, match=f"failed on the kernel probe.*{words}"):
        get()


def test_a_compiler_that_cannot_be_started(monkeypatch):
    def refuse(*args, **keywords):
        raise BlockingIOError(11, "Resource temporarily unavailable")

    monkeypatch.setattr(subprocess, "Popen", refuse)
    with pytest.raises(BackendError, match=r"cannot be started.*temporarily unavailable"):
        get()


@needs_compiler
def test_the_compiler_outlives_the_working_folder(tmp_path, monkeypatch):
    (folder := tmp_path / "gone").mkdir()
    monkeypatch.chdir(folder)
    cubins = Cubins(90, "cu13")
    cubins.get(PROBE)
    folder.rmdir()
    assert b"ELF" in cubins.get(PROBE._replace(threads=32)) and b"ELF" in get(arch=75)


@needs_compiler
def test_a_kernel_that_does_not_compile_is_named_and_spoils_no_other():
    cubins = Cubins(90, "cu13")
    with pytest.raises(BackendError, match=r"failed on the kernel probe.*report this fault"):
        cubins.get(PROBE._replace(signature=()))
    assert b"ELF" in cubins.get(PROBE)


def test_one_passing_failure_fails_one_call(started, monkeypatch):
    cubins, variants = Cubins(90, "cu13"), [PROBE._replace(threads=threads) for threads in (32, 64, 96)]
    with monkeypatch.context() as broken:
        broken.setattr(sys, "executable", shutil.which("false"))
        wait([cubins.request(variant) for variant in variants])
        with pytest.raises(BackendError, match="ended with status 1"):
            cubins.get(variants[0])
    assert [cubins.get(each) for each in variants] == [repr((each, 90)).encode() for each in variants]
