"""The cuda backend: Numba CUDA kernels, compiled once to cubins and launched through the driver.

Nothing here imports Numba. Only `compiler`, in a process of its own, and the kernels' modules do.
"""

from ..base import Backend


def open_backend(index: int) -> Backend:
    from .driver import Driver

    driver = Driver()
    card = driver.card(index)

    # The context comes last, since `backends.wake` may be making it meanwhile.
    from ..cache import installation
    from .backend import CudaBackend
    from .device import Device

    installation()
    return CudaBackend(Device(driver, card, driver.context(card)))
