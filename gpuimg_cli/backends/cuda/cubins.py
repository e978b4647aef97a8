"""Machine code for kernels: from the cache if it is there, else from the compiler's process."""

import contextlib
import hashlib
import logging
import os
import pickle
import sys
import threading
from pathlib import Path
from typing import TYPE_CHECKING

from ...errors import BackendError
from ...timing import ONCE
from .. import cache
from .kernel import Variant

if TYPE_CHECKING:
    import subprocess

_DIGEST_SIZE = hashlib.sha256().digest_size
_log = logging.getLogger("gpuimg")


class Cubins:
    def __init__(self, arch: int, driver_version: int) -> None:
        self._arch = arch
        self._driver_version = driver_version
        self._compiler: subprocess.Popen[bytes] | None = None
        self._compiling = threading.Lock()

    def get(self, variant: Variant) -> tuple[str, bytes]:
        """The name of the kernel's entry point, and its cubin."""
        path = cache.folder() / f"{variant.kernel.name}-{cache.key(variant, self._arch, self._driver_version)}"
        code = _read(path)
        if code is None:
            with ONCE.measure("compile"), self._compiling:
                code = self._compile(variant)
            _write(path, code)
        entry, _, cubin = code.partition(b"\0")
        return entry.decode(), cubin

    def _compile(self, variant: Variant) -> bytes:
        compiler, self._compiler = self._compiler or _start_compiler(), None
        assert compiler.stdin and compiler.stdout
        try:
            pickle.dump((variant, self._arch), compiler.stdin)
            compiler.stdin.flush()
            reply: bytes | str = pickle.load(compiler.stdout)
        except (EOFError, OSError):
            reply = f"it ended with status {compiler.wait()}"
        else:
            self._compiler = compiler  # only after a whole exchange is it ready for another
        if isinstance(reply, str):
            extra = f"cu{min(self._driver_version // 1000, 13)}"
            raise BackendError(
                f"There is a GPU, but no working CUDA compiler ({reply}). "
                f'Install it with: pip install "numba-cuda[{extra}]"'
            )
        return reply


def _start_compiler() -> "subprocess.Popen[bytes]":
    """The compiler ends when its input closes. Numba stays out of the user's process, patches and all."""
    import subprocess

    _log.info("Compiling kernels for this GPU. They are kept for later runs.")
    return subprocess.Popen(
        [sys.executable, "-P", "-m", f"{__package__}.compiler"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        stderr=subprocess.DEVNULL,
        env={**os.environ, "PYTHONPATH": os.pathsep.join(sys.path), "NUMBA_ENABLE_CUDASIM": "0"},
    )


def _read(path: Path) -> bytes | None:
    """An entry starts with a digest of the rest. One that is cut short or half written is a miss."""
    try:
        entry = path.read_bytes()
    except OSError:
        return None
    code = entry[_DIGEST_SIZE:]
    return code if entry[:_DIGEST_SIZE] == hashlib.sha256(code).digest() else None


def _write(path: Path, code: bytes) -> None:
    with contextlib.suppress(OSError):  # a cache that cannot be written only costs compile time
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(hashlib.sha256(code).digest() + code)
