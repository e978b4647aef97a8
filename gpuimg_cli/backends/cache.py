"""Where compiled code is kept between runs, and what makes it stale."""

import contextlib
import functools
import os
import sys
from pathlib import Path

_COMPILERS = ("numba", "llvmlite", "nvidia_nvvm", "nvidia_nvjitlink", "nvidia_cuda_nvcc")
_DIGEST_SIZE = 32


def folder() -> Path:
    if chosen := os.environ.get("GPUIMG_CACHE_DIR"):
        return Path(chosen)
    # Unlike Path.home, this does not raise for an account that has no home.
    home = os.path.expanduser("~/.cache")  # noqa: PTH111
    return Path(os.environ.get("XDG_CACHE_HOME") or home) / "gpuimg"


def key(*variant: object) -> str:
    """A name that changes with `variant`, with any source file of ours, and with the compilers."""
    return _digest(installation() + repr(variant).encode()).hex()[:32]


def read(path: Path) -> bytes | None:
    """An entry starts with a digest of the rest. One that is cut short or half written is a miss."""
    try:
        entry = path.read_bytes()
    except OSError:
        return None
    code = entry[_DIGEST_SIZE:]
    return code if entry[:_DIGEST_SIZE] == _digest(code) else None


def write(path: Path, code: bytes) -> None:
    with contextlib.suppress(OSError):  # a cache that cannot be written only costs compile time
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(_digest(code) + code)


@functools.cache
def installation() -> bytes:
    """The part of every key that is worked out once."""
    sources = [_digest(path.read_bytes()) for path in sorted(Path(__file__).parents[1].rglob("*.py"))]
    # A package's version is in the name of its metadata folder: no compiler has to be imported.
    installed = {found.name for entry in sys.path for found in Path(entry).glob("*.dist-info")}
    compilers = sorted(name for name in installed if name.startswith(_COMPILERS))
    return _digest(b"".join([*sources, repr(compilers).encode()]))


def _digest(data: bytes) -> bytes:
    import hashlib  # it loads OpenSSL, for which many short commands have no use

    return hashlib.sha256(data).digest()
