"""The cuda backend: Numba CUDA kernels, compiled once to cubins and launched through the driver.

Nothing here imports Numba. Only `compiler`, in a process of its own, and the kernels' modules do.
"""

from ..base import Backend


def open_backend(index: int) -> Backend:
    from .driver import Driver

    # The driver comes first: it takes longest, and other threads can import NumPy meanwhile.
    driver = Driver()
    card = driver.card(index)
    context = driver.context(card)

    from .backend import CudaBackend
    from .device import Device

    return CudaBackend(Device(driver, card, context))
