"""`gpuimg info`: what files hold; or versions, GPUs, and which backends work."""

import click

from .. import __version__, backends
from ..backends import cache
from ..errors import BackendError
from . import console, options

_PACKAGES = (
    *("numpy", "numba", "numba-cuda", "opencv-python-headless", "imagecodecs", "tifffile", "isal"),
    *("pydicom", "astropy", "nibabel", "pynrrd", "distributed"),
)
_VOLUME = click.Option(["--3d", "volume"], is_flag=True, help="Sort the frames of a DICOM file as --3d does.")


@click.command(
    short_help="Describe files; or show versions, GPUs and backends.",
    params=[options.SERIES, options.HDU, _VOLUME],
)
@click.argument("files", type=options.PATH, nargs=-1, metavar="[FILE...]")
def info(files: tuple[str, ...], series: int | str | None, hdu: str | None, volume: bool) -> None:
    """Describe each FILE from its header: its axes, pixel size, channels, no-data value and place.

    A folder is described as the volumes of its DICOM series.

    With no FILE, show versions, GPUs, and which backends work. For one that does not, it names the remedy.

    \b
    Example:
      gpuimg info cells.ome.tif
    """
    from . import headers

    options.check_part(hdu, series)
    if not files:
        _installation()
    elif not headers.show(files, hdu, series, volume):
        click.get_current_context().exit(1)


def _installation() -> None:
    import platform
    from importlib import metadata

    def line(name: str, text: object) -> None:
        console.result(f"{name:24}{text}")

    line("gpuimg", __version__)
    line("python", f"{platform.python_version()}, {platform.system()} {platform.machine()}")
    for package in _PACKAGES:
        line(
            package, next((found.version for found in metadata.distributions(name=package)), "not installed")
        )
    line("kernel cache", cache.folder())
    for name, text in _cards():
        line(name, text)
    with console.notices(quiet=False):
        for name in backends.NAMES:
            try:
                line(f"backend {name}", f"works: {backends.choose(name).hardware}")
            except BackendError as error:
                line(f"backend {name}", f"does not work. {error}")


def _cards() -> list[tuple[str, str]]:
    from ..backends.cuda.driver import Driver

    try:
        driver = Driver()
        cards = [driver.card(index) for index in range(driver.count)]
    except BackendError:
        return []  # the line on the cuda backend says why
    lines = [("CUDA driver", f"{driver.version // 1000}.{driver.version % 1000 // 10}")]
    for index, card in enumerate(cards):
        facts = f"{card.memory / 2**30:.0f} GiB, {card.multiprocessors} multiprocessors, sm_{card.arch}"
        lines.append((f"GPU {index}", f"{card.name}, {facts}"))
    return lines
