import numpy as np

from ...backends.cuda.kernel import Kernels
from ...backends.cuda.stream import Image
from .geometry import white
from .shapes import Shapes

kernels = Kernels(f"{__package__}.kernels")


def mask(image: Image, shapes: Shapes, mode: str, invert: bool) -> Image:
    stream = image.stream
    if mode == "binary":  # paint on a blank
        image = stream.image(image.shape[:2], bool)
        stream.fill(image, 0)
    result = stream.image(image.shape, image.dtype)
    numbers = stream.put(
        np.array([number for shape in (*shapes.rings, *shapes.bars) for number in shape], float)
    )
    fill = np.full(8, 0 if mode == "keep" else white(image.dtype), image.dtype).view(np.uint32)
    stream.launch(
        kernels.paint(image.sample_type, image.channels),
        image.tiles(1),
        image,
        result,
        numbers,
        len(shapes.rings),
        len(shapes.bars),
        invert != (mode == "keep"),
        *fill[:2],
    )
    return result
