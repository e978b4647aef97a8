import numpy as np

from ..backends.cuda.kernel import Kernel, Kernels
from ..backends.cuda.memory import Image
from .colours import palette
from .conversion import Conversion

kernels = Kernels(f"{__package__}.kernels")


def convert(image: Image, conversion: Conversion) -> Image:
    channels = (conversion.channels,) if conversion.channels > 1 else ()
    result = image.stream.image((image.height, image.width, *channels), conversion.dtype)
    white = float(np.iinfo(conversion.dtype).max)
    ramps = *conversion.colour, *conversion.alpha
    _for_each_pixel(kernels.convert, image, result, *ramps, white, int(conversion.flipped))
    return result


def colour(labels: Image) -> Image:
    result = labels.stream.image((*labels.shape, 3), np.uint8)
    _for_each_pixel(kernels.colour, labels, labels.stream.put(palette()), result)
    return result


def borders(labels: Image) -> Image:
    marks = labels.stream.image(labels.shape, bool)
    _for_each_pixel(kernels.mark_borders, labels, marks)
    return marks


def boxes(labels: Image, count: int) -> Image:
    stream = labels.stream
    reaches, marks = stream.zeros(4 * max(count, 1), np.int32), stream.image(labels.shape, bool)
    stream.fill(marks, 0)
    _for_each_pixel(kernels.find_boxes, labels, count, reaches)
    stream.launch_blocks(kernels.mark_boxes, count, reaches, count, marks, threads=32)
    return marks


def ink(picture: Image, marks: Image, width: int) -> None:
    _for_each_pixel(kernels.ink, picture, marks, width)


def _for_each_pixel(kernel: Kernel, image: Image, *args: object) -> None:
    image.stream.launch(kernel, image.height * image.width, image, *args)
