"""Machine code for kernels: from the cache if it is there, else from the compiler's process."""

import logging
import os
import pickle
import sys
import threading
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING

from ...cores import cores
from ...errors import BackendError
from .. import cache
from .kernel import Variant

if TYPE_CHECKING:
    import subprocess

_MOST_COMPILERS = 8
_log = logging.getLogger("gpuimg")


class Cubins:
    def __init__(self, arch: int, extra: str) -> None:
        self._arch = arch
        self._extra = extra
        self._requested: dict[Variant, Future[bytes]] = {}
        self._threads = ThreadPoolExecutor(min(cores(), _MOST_COMPILERS), thread_name_prefix="compile")
        self._own = threading.local()  # each of those threads talks to a compiler of its own

    def get(self, variant: Variant) -> bytes:
        """The name of the kernel's entry point, a zero byte, and its cubin."""
        try:
            return self.request(variant).result()
        except BackendError:
            self._requested.pop(variant, None)  # a later call tries again
            raise

    def request(self, variant: Variant) -> Future[bytes]:
        if variant not in self._requested:
            path = cache.folder() / f"{variant.kernel.name}-{cache.key(variant, self._arch, self._extra)}"
            if code := cache.read(path):
                future: Future[bytes] = Future()
                future.set_result(code)
            else:
                _log.info("Compiling kernels for this GPU. They are kept for later runs.")
                future = self._threads.submit(self._compile, variant, path)
            self._requested[variant] = future
        return self._requested[variant]

    def _compile(self, variant: Variant, path: Path) -> bytes:
        compiler = vars(self._own).get("compiler") or _start_compiler()
        self._own.compiler = compiler
        assert compiler.stdin and compiler.stdout
        try:
            pickle.dump((variant, self._arch), compiler.stdin)
            compiler.stdin.flush()
            reply: bytes | str = pickle.load(compiler.stdout)
        except (EOFError, OSError):
            del self._own.compiler
            raise BackendError(
                f"The CUDA compiler ended with status {compiler.wait()}. Free some memory, and run again."
            ) from None
        if isinstance(reply, str):
            raise BackendError(
                f"There is a GPU, but no working CUDA compiler ({reply}). "
                f'Install it, under Python 3.11 to 3.14, with: pip install "numba-cuda[{self._extra}]"'
            )
        cache.write(path, reply)
        return reply


def _start_compiler() -> "subprocess.Popen[bytes]":
    """The compiler ends when its input closes. Numba stays out of the user's process, patches and all."""
    import subprocess

    return subprocess.Popen(
        [sys.executable, "-P", "-m", f"{__package__}.compiler"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        start_new_session=True,  # Ctrl-C is for the user's process
        env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path), "NUMBA_ENABLE_CUDASIM": "0"},
    )
