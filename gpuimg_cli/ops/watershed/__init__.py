from ...backends.base import Image, Stream
from ...operation import CONNECTIVITY, Operation, Param, Result
from ...params import Number, flag
from ..gaussian import LARGEST_SIGMA, gaussian
from ..gradient import gradient as gradient_of
from ..grey import to_grey
from ..label import components

HELP = """Divide the image into the basins of its relief.

The relief is the grey image, smoothed if --sigma is given, and then its slope if --gradient is. Each
regional minimum, be it a pixel or a plateau, starts a region. Regions are int32 and numbered from 1, in
raster order of their minimum's first pixel.

Every other pixel joins its lowest neighbour. Among equally low ones it joins the one with the fewest
steps across its plateau to a way down (none in a minimum), and then the first in raster order. So a
plateau that can drain is no basin: it is shared out by distance. NaN is no neighbour, and gets 0.
"""

#: Regions with fewer pixels than this, on average, mostly follow noise.
_SMALL_REGION = 100


def flood_from(stream: Stream, relief: Image, markers: Image, mask: Image | None, connectivity: int) -> Image:
    """The int32 markers, spread over a grey relief within a bool mask. What none reaches is 0."""
    return stream.load(__name__).flood_from(relief, markers, mask, connectivity)


def apply(stream: Stream, source: Result, sigma: float, gradient: bool, connectivity: int) -> Result:
    relief = to_grey(stream, source.image)
    if sigma:
        relief = gaussian(stream, relief, sigma)
    if gradient:
        relief = gradient_of(stream, relief)

    backend = stream.load(__name__)
    terrain, minima = backend.survey(relief, connectivity)
    markers, count = components(stream, minima, connectivity)
    labels = backend.flood(terrain, markers)

    height, width = relief.shape
    shattered = count > 1 and height * width < _SMALL_REGION * count
    return Result(labels, "regions", count, (_advice(sigma, gradient),) if shattered else ())


def _advice(sigma: float, gradient: bool) -> str:
    smooth = "A larger --sigma" if sigma else "--sigma 2"
    follow_edges = "" if gradient else ", and --gradient puts the borders on the picture's edges"
    return (
        f"The regions average under {_SMALL_REGION} pixels. {smooth} smooths small basins away{follow_edges}."
    )


OPERATION = Operation(
    "watershed",
    HELP,
    (
        Param("sigma", Number(0, LARGEST_SIGMA), 0, "First smooth by a Gaussian of this many pixels.", "S"),
        Param("gradient", flag, False, "Flood the image's slope, so that borders follow its edges."),
        CONNECTIVITY,
    ),
    apply,
    labels=True,
)
