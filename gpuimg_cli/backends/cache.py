"""Where compiled code is kept between runs, and what makes it stale."""

import functools
import hashlib
import os
import sys
from pathlib import Path

_COMPILERS = ("numba", "llvmlite", "nvidia_nvvm", "nvidia_nvjitlink", "nvidia_cuda_nvcc")


def folder() -> Path:
    if chosen := os.environ.get("GPUIMG_CACHE_DIR"):
        return Path(chosen)
    # Unlike Path.home, this does not raise for an account that has no home.
    home = os.path.expanduser("~/.cache")  # noqa: PTH111
    return Path(os.environ.get("XDG_CACHE_HOME") or home) / "gpuimg"


def key(*variant: object) -> str:
    """A name that changes with `variant`, with any source file of ours, and with the compilers."""
    return hashlib.sha256(_installation() + repr(variant).encode()).hexdigest()[:32]


@functools.cache
def _installation() -> bytes:
    digest = hashlib.sha256()
    for source in sorted(Path(__file__).parents[1].rglob("*.py")):
        digest.update(source.read_bytes())
    # A package's version is in the name of its metadata folder: no compiler has to be imported.
    installed = {found.name for entry in sys.path for found in Path(entry).glob("*.dist-info")}
    digest.update(repr(sorted(name for name in installed if name.startswith(_COMPILERS))).encode())
    return digest.digest()
