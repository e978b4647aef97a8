"""Machine code for kernels: from the cache if it is there, else from the compiler's process."""

import contextlib
import logging
import os
import pickle
import sys
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, TypeAlias

from ...cores import cores
from ...errors import BackendError
from .. import cache
from .driver import install_command
from .kernel import Variant

if TYPE_CHECKING:
    import subprocess

Compiler: TypeAlias = "subprocess.Popen[bytes]"

_MOST_COMPILERS = 16
_log = logging.getLogger("gpuimg")


class Cubins:
    def __init__(self, arch: int, extra: str) -> None:
        self._arch = arch
        self._extra = extra
        self._requested: dict[Variant, Future[bytes]] = {}
        self._most = min(cores(), _MOST_COMPILERS)
        self._threads = ThreadPoolExecutor(self._most, thread_name_prefix="compile")
        self._idle: list[Compiler] = []

    def get(self, variant: Variant) -> bytes:
        """The name of the kernel's entry point, a zero byte, and its cubin."""
        try:
            return self.request(variant).result()
        except BackendError:  # the others may fail for the same cause, and a later call is to try again
            requested = self._requested.copy().items()
            self._requested = {each: code for each, code in requested if code.done() and not code.exception()}
            raise

    def request(self, variant: Variant) -> Future[bytes]:
        if not (future := self._requested.get(variant)):
            path = cache.folder() / f"{variant.kernel.name}-{cache.key(variant, self._arch, self._extra)}"
            if code := cache.read(path):
                future = Future()
                future.set_result(code)
            else:
                _log.info("Compiling kernels for this GPU. They are kept for later runs.")
                with _starting():
                    future = self._threads.submit(self._compile, variant, path)
            self._requested[variant] = future
        return future

    def start_compilers(self) -> None:
        """If one is at work, start the others too: each takes longer to load than most kernels to compile."""
        if not all(future.done() for future in self._requested.values()):
            with contextlib.suppress(BackendError):
                self._idle += [_start_compiler() for _ in range(self._most - 1)]

    def _compile(self, variant: Variant, path: Path) -> bytes:
        try:
            compiler = self._idle.pop()
        except IndexError:
            compiler = _start_compiler()
        assert compiler.stdin and compiler.stdout
        try:
            pickle.dump((variant, self._arch), compiler.stdin)
            compiler.stdin.flush()
            reply: bytes | tuple[str, str] = pickle.load(compiler.stdout)
        except (EOFError, OSError):
            raise BackendError(
                f"The CUDA compiler ended with status {compiler.wait()}. Free some memory, and run again."
            ) from None
        if isinstance(reply, tuple):  # what went wrong may have left the process unfit
            compiler.communicate()
            raise BackendError(self._explained(variant, *reply))
        self._idle.append(compiler)
        cache.write(path, reply)
        return reply

    def _explained(self, variant: Variant, fault: str, cause: str) -> str:
        if fault == "missing":
            return (
                f"There is a GPU, but no working CUDA compiler ({cause}). "
                f"Install it, under Python 3.11 to 3.14, with: {install_command(self._extra)}"
            )
        way_out = "Mend that, and run again." if fault == "system" else "Please report this fault."
        return f"The CUDA compiler failed on the kernel {variant.kernel.name} ({cause}). {way_out}"


def _start_compiler() -> Compiler:
    """The compiler ends when its input closes. Numba stays out of the user's process, patches and all."""
    import subprocess

    # It must outlive the user's working folder, and find gpuimg from its own.
    package = Path(__file__).parents[2]
    paths = [entry if Path(entry).is_absolute() else str(package.parent) for entry in sys.path]
    with _starting():
        return subprocess.Popen(
            [sys.executable, "-P", "-m", f"{__package__}.compiler"],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            cwd=package,
            start_new_session=True,  # Ctrl-C is for the user's process
            env={**os.environ, "PYTHONPATH": os.pathsep.join(paths), "NUMBA_ENABLE_CUDASIM": "0"},
        )


@contextlib.contextmanager
def _starting() -> Iterator[None]:
    try:
        yield
    except (OSError, RuntimeError) as error:
        raise BackendError(
            f"The CUDA compiler cannot be started ({error}). Free some memory or raise the limit on "
            "processes, and run again."
        ) from None
