"""Worker processes on this machine give what one process gives, whatever happens to them."""

import json
import os
import signal
import subprocess
import sys
import threading
import time
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import psutil
import pytest

import gpuimg_cli
from gpuimg_cli import formats
from gpuimg_cli.backends.cuda import driver
from gpuimg_cli.batch import dispatch, processes
from gpuimg_cli.batch.processes import pool, room

from ..cli.conftest import contents, files, gpuimg, rows
from ..conformance.images import noise
from ..conftest import needs_card
from .conftest import MISHAPS, inputs
from .haste import hand_over, hasten
from .processes import until

LABEL = "label in OUT --threshold 200 --table OUT/objects.csv --summary OUT/summary.csv"
ROOM = room.workers


@pytest.fixture(autouse=True)
def in_workers(here, monkeypatch):
    """The mishaps happen in workers alone. Gives a function that adds code to their start."""
    Path("site").mkdir()
    paths = [str(here / "site"), str(Path(gpuimg_cli.__file__).parents[1]), str(Path(__file__).parents[2])]
    monkeypatch.syspath_prepend(paths[0])
    monkeypatch.setenv("PYTHONPATH", os.pathsep.join([*paths, os.environ.get("PYTHONPATH", "")]))

    def run(code):
        with Path("site/sitecustomize.py").open("a") as file:
            file.write(f"import sys\nif sys.orig_argv[-1].endswith('.worker'): exec({code!r})\n")

    run(f"import runpy; mishaps = runpy.run_path({str(MISHAPS[1])!r})")
    before = set(psutil.Process().children())
    yield run
    assert [
        each for each in set(psutil.Process().children()) - before if "compiler" not in str(each.cmdline())
    ] == []


@pytest.fixture
def both(monkeypatch):
    """Run the command in one process and with workers, with OUT for its folder. Gives both results."""

    def run(words, statuses=(0, 0), same=True):
        one = gpuimg(words.replace("OUT", "one") + " --jobs 1", statuses[0])
        hand_over(monkeypatch.setattr)
        many = gpuimg(words.replace("OUT", "many") + " --jobs 2 --benchmark-json times.json", statuses[1])
        assert not same or (contents("many") == contents("one") != {} and many.stdout == one.stdout)
        return one, many

    return run


def figures():
    return json.loads(Path("times.json").read_text())


def test_parquet(both):
    inputs(12)
    both(LABEL.replace("csv", "parquet"))
    assert Path("many/objects.parquet").read_bytes().startswith(b"PAR1")


def remarks(result):
    return [line for line in result.stderr.splitlines() if "Compiling" not in line]


@pytest.mark.parametrize("name", ["multicore", pytest.param("cuda", marks=needs_card)])
def test_pixels_tables_and_messages_are_those_of_one_process(both, name):
    inputs(90, slow=range(90))
    Path("in/040-slow.npy").write_text("damaged")
    np.save("in/stack.npy", noise((5, 6, 7), "uint8"))
    one, many = both(f"{LABEL} --backend {name}".replace("in OUT", "in missing.png OUT"), (1, 1))
    assert remarks(many) == remarks(one) and remarks(one)[-1] == "Error: 2 of 92 files failed."
    assert figures()["hardware"].endswith(", 2 processes")
    assert (figures()["backend"], figures()["images"], figures()["threads"]) == (name, 90, 2)
    assert figures()["seconds"]["read"] > 80 * 0.02


def test_workers_share_the_readers_that_were_asked_for(monkeypatch):
    inputs(60, slow=range(60))
    hand_over(monkeypatch.setattr)
    monkeypatch.setattr(room, "workers", lambda *_: 2)
    gpuimg("convert in null: --jobs 8 --benchmark-json times.json")
    assert figures()["threads"] == 8 and figures()["hardware"].endswith(", 2 processes")


def test_workers_take_over_in_mid_batch(monkeypatch):
    """The command has files under way, and slows down until the workers are ready."""
    inputs(400)
    one = gpuimg(f"{LABEL} --jobs 1".replace("OUT", "one"))
    hasten(monkeypatch.setattr)
    inspect = formats.inspect
    monkeypatch.setattr(formats, "inspect", lambda *args: (time.sleep(0.1), inspect(*args))[1])
    many = gpuimg(f"{LABEL} --jobs 2 --benchmark-json times.json".replace("OUT", "many"))
    assert contents("many") == contents("one") and many.stdout == one.stdout
    assert " process" in figures()["hardware"] and figures()["images"] == 400


def test_notices_and_advice_come_as_from_one_process(both):
    inputs(9)
    for name in "ab":
        np.save(f"in/{name}.npy", noise((12, 20), "uint16").astype("float32"))
    one, many = both("label in OUT --format png --render edges")
    assert remarks(many) == remarks(one) != []


def test_a_workers_own_notices_are_said_once(both, in_workers):
    in_workers(
        "import logging; sys.addaudithook(lambda event, args: "
        "event == 'open' and '.npy' in str(args[0]) and logging.getLogger('gpuimg').info('Hello.'))"
    )
    inputs(9)
    assert remarks(both("convert in OUT")[1]) == ["Hello."]


def test_a_killed_worker_loses_no_file_and_doubles_no_row(both):
    inputs(60, straw=[45])
    assert "A worker has died" in both(LABEL)[1].stderr and Path("killed").exists()


def test_a_file_that_kills_every_worker_costs_that_file_alone(both):
    inputs(60, poison=[45])
    errors = both("convert in OUT --summary OUT.csv", (0, 1), same=False)[1].stderr
    assert "Error: in/045-poison.npy: every worker that took it died" in errors and "1 of 60 files" in errors
    assert contents("many") == {name: data for name, data in contents("one").items() if "poison" not in name}
    expected, got = rows("one.csv"), rows("many.csv")
    assert got.pop(45)["status"] == "error" and got == expected[:45] + expected[46:]


def test_a_large_file_among_small_ones_is_left_to_the_command(both, monkeypatch):
    monkeypatch.setattr(processes, "LARGE", 300)
    inputs(40)
    np.save("in/030-straw.npy", noise((20, 20), "uint8"))  # a worker that wrote it would be killed
    assert remarks(both("convert in OUT")[1]) == [] and not Path("killed").exists()


def test_a_full_disk_fails_the_files_that_do_not_fit(start):
    inputs(40)
    np.save("in/030.npy", noise((200, 200), "uint8"))
    process = start(
        "convert in out", "import resource; resource.setrlimit(resource.RLIMIT_FSIZE, (9999, 9999))"
    )
    errors = process.communicate(timeout=60)[1].splitlines()
    assert errors[0].startswith("Error: out/030.npy: cannot be written") and len(errors) == 2
    assert process.returncode == 1 and files(Path("out")) == [n for n in files(Path("in")) if n != "030.npy"]


def test_where_workers_give_up_the_command_goes_on(both):
    inputs(60, fault=[30])
    assert remarks(both("convert in OUT")[1]) == ["Going on with fewer workers. The GPU fell off the bus."]


@pytest.mark.parametrize("failing", ["True", "not os.path.isdir('first') and not os.mkdir('first')"])
def test_workers_that_end_as_they_start_are_done_without(both, in_workers, failing):
    in_workers(f"import os\nif {failing}: os._exit(7)")
    inputs(20)
    assert "cannot be started (it ended with status 7)" in both("convert in OUT")[1].stderr


@pytest.mark.parametrize("what", ["process", "thread"])
def test_a_system_that_refuses_processes_or_threads(both, monkeypatch, what):
    def refuse(*args, **options):
        raise BlockingIOError(11, "No more") if what == "process" else RuntimeError("No more")

    if what == "process":
        monkeypatch.setattr(subprocess, "Popen", refuse)
    else:
        refusing = SimpleNamespace(
            Lock=threading.Lock, Thread=lambda **options: SimpleNamespace(start=refuse)
        )
        monkeypatch.setattr(pool, "threading", refusing)
    inputs(20)
    (remark,) = remarks(both("convert in OUT")[1])
    assert remark.startswith("Going on with fewer workers.") and "No more" in remark


def test_outcomes_do_not_pile_up_behind_a_slow_file(both, monkeypatch):
    monkeypatch.setattr(dispatch, "_OVERTAKING", 2)
    monkeypatch.setattr(dispatch, "_MOST_FILES", 2)
    wait, ahead = pool.Pool.wait, []

    def waiting(self, tasks):
        if not (done := wait(self, tasks)) and Path("holding").exists():
            ahead.append(len(files(Path("many"))))
            if len(ahead) == 10:
                Path("go").touch()
        return done

    monkeypatch.setattr(pool.Pool, "wait", waiting)
    inputs(200, held=[20])
    both("convert in OUT")
    assert 20 < ahead[9] < 100


@pytest.mark.parametrize(
    ("words", "name", "value"),
    [("", "SMALL", 239), ("", "WORTHWHILE", 1e9), ("--cpu", "SMALL", 240), ("--jobs 1", "SMALL", 240)],
)
def test_what_stays_in_one_process(monkeypatch, words, name, value):
    hasten(monkeypatch.setattr)
    monkeypatch.setattr(room, "workers", ROOM)
    monkeypatch.setattr(processes, name, value)
    monkeypatch.setattr(pool.Pool, "_start", None)
    inputs(20)
    assert "worker" not in gpuimg(f"convert in out {words}").stderr and contents("out") == contents("in")


@pytest.mark.parametrize(
    ("backend", "pixels", "busy", "seconds"),
    [
        ("cuda", 8e6, 2, 87.5),
        ("cuda", 8e6, 7, 56.25),
        ("cuda", 8e6, 0.5, 0),
        ("cuda", 8e6, 12, 0),
        ("cuda", 4e7, 1.5, 0),
        ("multicore", 8e6, 1.5, 0),
    ],
)
def test_large_files_go_to_workers_where_python_holds_them_up(monkeypatch, backend, pixels, busy, seconds):
    clock = SimpleNamespace(now=0, perf_counter=lambda: clock.now, process_time=lambda: busy * clock.now)
    monkeypatch.setattr(processes, "time", clock)
    monkeypatch.setattr(processes, "cores", lambda: 16)
    pace = processes._Pace()
    for clock.now in range(33):
        assert pace.seconds_for(100, backend) == 0
        pace.note(SimpleNamespace(error=None, pixels=pixels))
    assert pace.seconds_for(100, backend) == pytest.approx(seconds)


@pytest.mark.parametrize(
    ("name", "host", "card", "count"),
    [("multicore", 64, 0, 16), ("multicore", 2, 0, 2), ("cuda", 64, 80, 8), ("cuda", 64, 5, 3)],
)
def test_little_memory_means_fewer_workers(monkeypatch, name, host, card, count):
    assert 0 < room.free_memory() <= psutil.virtual_memory().total
    monkeypatch.setattr(room, "cores", lambda: 16)
    monkeypatch.setattr(room, "free_memory", lambda: host << 30)
    monkeypatch.setattr(room, "_free_on_card", lambda device: card << 30)
    assert room.workers(name, 0) == count


@needs_card
def test_the_card_says_what_is_free():
    assert 0 < room._free_on_card(0) < driver.Driver().card(0).memory


@pytest.fixture
def start():
    """The whole command, after some code. Its workers take over at once."""
    started = []

    def start(words, code=""):
        imports = f"from {__package__}.haste import hand_over; from gpuimg_cli import __main__"
        script = "\n".join([imports, code, "hand_over(); __main__.main()"])
        command = sys.executable, "-B", "-c", script, *words.split(), "--jobs", "2"
        started.append(psutil.Popen(command, stderr=subprocess.PIPE, text=True, start_new_session=True))
        return started[-1]

    yield start
    for process in started:
        if process.poll() is None:
            process.kill()
            process.wait()


def gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


@pytest.mark.parametrize("whom", ["command", "group"])
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_leaves_no_process_and_no_temporary_file(start, number, whom):
    inputs(60, held=range(40, 60))
    process = start("convert in out --summary out/summary.csv")
    until(Path("holding").exists, 30)
    workers = process.children()
    (os.kill if whom == "command" else os.killpg)(process.pid, number)
    assert process.communicate(timeout=30)[1] == "Interrupted. The files written so far are whole.\n"
    assert process.returncode == 128 + number and len(workers) == 2 and all(map(gone, workers))
    assert contents("out").items() < contents("in").items()


def test_workers_end_with_a_command_that_is_killed(start):
    inputs(60, held=range(40, 60))
    process = start("convert in out")
    until(Path("holding").exists, 30)
    workers = process.children()
    process.kill()
    process.communicate()
    until(lambda: all(map(gone, workers)), 10)
    assert len(workers) == 2 and contents("out").items() < contents("in").items()


def test_a_worker_that_is_told_to_stop_is_replaced(start):
    inputs(60, held=[40])
    process = start("convert in out")
    until(Path("holding").exists, 30)
    process.suspend()  # else the second worker may get the first one's file, and die with it too
    for worker in (workers := process.children()):
        worker.terminate()
    until(lambda: all(gone(worker) and worker.num_threads() <= 1 for worker in workers))
    process.resume()
    Path("go").touch()
    assert "A worker has died" in process.communicate(timeout=60)[1] and process.returncode == 0
    assert contents("out") == contents("in")


def test_each_card_gets_a_worker(monkeypatch, in_workers):
    """No test machine has two cards, so the command is told that it has."""
    in_workers(
        "from gpuimg_cli import backends; real = backends.choose\n"
        "backends.choose = lambda name, device: (open(f'card {device}', 'w').close(), real(name))[1]"
    )
    monkeypatch.setattr(room, "cards", lambda backend: 2)
    monkeypatch.setitem(sys.modules, "distributed", None)
    inputs(60, slow=range(60))
    gpuimg("convert in out --device all --jobs 1 --benchmark-json times.json")
    assert contents("out") == contents("in") and figures()["hardware"].startswith("2 x ")
    assert sorted(path.name for path in Path().glob("card *")) == ["card 0", "card 1"]
    in_workers("import os; os._exit(7)")
    errors = gpuimg("convert in none --device all --quiet", 1).stderr
    assert errors.startswith("Error: A worker process cannot be started") and errors.count("\n") == 1


def test_the_cards_are_those_that_the_driver_shows(monkeypatch):
    monkeypatch.setattr(driver.Driver, "__init__", lambda self: setattr(self, "count", 2))
    assert [room.cards(name) for name in ("auto", "cuda", "multicore")] == [2, 2, 0]


def test_one_card_or_none_needs_no_worker(monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0")
    monkeypatch.setattr(pool.Pool, "_start", None)
    inputs(2)
    gpuimg("convert in out --device all --backend auto")
    assert contents("out") == contents("in")
    assert "Give one of the two" in gpuimg("convert in out --device all --scheduler 127.0.0.1:1", 2).stderr
