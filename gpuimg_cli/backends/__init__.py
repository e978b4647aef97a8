"""Choosing a backend."""

import logging
import os
import threading
from contextlib import suppress

from ..errors import BackendError, GpuimgError, UsageError
from ..timing import ONCE
from .base import Backend

NAMES = ("cuda", "multicore", "python")

_log = logging.getLogger("gpuimg")
_opening = threading.Lock()
opened: dict[tuple[str, int], Backend] = {}


def resolve(name: str | None) -> str:
    """`name` if given, else what GPUIMG_BACKEND names, else "auto"."""
    chosen = name or os.environ.get("GPUIMG_BACKEND") or "auto"
    if chosen != "auto" and chosen not in NAMES:
        origin = "The backend" if name else "GPUIMG_BACKEND"
        raise UsageError(f"{origin} must be auto, cuda, multicore or python, not {chosen!r}.")
    return chosen


def expected(name: str) -> str:
    """What this name will probably give. It is known long before the backend is open."""
    if name != "auto":
        return name
    from .cuda.driver import is_installed

    return "cuda" if is_installed() else "multicore"


def wake(name: str | None, device: int) -> None:
    """If the backend may use the card, start that in a thread. It takes longer than all our imports."""

    def start() -> None:
        with suppress(GpuimgError):  # `choose` meets the same fault, and names it
            if resolve(name) in ("auto", "cuda"):
                from .cuda.driver import Driver

                driver = Driver()
                driver.context(driver.card(device))

    with suppress(RuntimeError):  # no thread is to be had
        threading.Thread(target=start, daemon=True).start()


def choose(name: str | None, device: int = 0) -> Backend:
    """The named backend, opened once in a process. Only "auto" falls back."""
    if found := opened.get((resolve(name), device)):
        return found
    with _opening, ONCE.measure("startup"):
        return _open(resolve(name), device)


def _open(name: str, device: int) -> Backend:
    if (name, device) not in opened:
        opened[name, device] = _new(name, device)
    return opened[name, device]


def _new(name: str, device: int) -> Backend:
    if name == "auto":
        try:
            return _open("cuda", device)
        except BackendError as error:
            _log.warning("Using the multicore backend. %s", error)
            return _open("multicore", device)
    if name == "cuda":
        from .cuda import open_backend

        return open_backend(device)
    from .host import HostBackend

    return HostBackend(name)


if hasattr(os, "register_at_fork"):  # a forked child has to find out for itself whether the card works
    os.register_at_fork(after_in_child=opened.clear)
