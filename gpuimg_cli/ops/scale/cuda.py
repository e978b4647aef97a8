from ...backends.cuda.kernel import Kernels
from ...backends.cuda.memory import TILE_BYTES, Image
from . import Line

kernels = Kernels(f"{__package__}.kernels")


def along(image: Image, colour: Line, alpha: Line, dtype: str) -> Image:
    result = image.stream.image(image.shape, dtype)
    spans = result.height * result.pitch // (TILE_BYTES // result.dtype.itemsize)
    image.stream.launch(kernels.along, spans, image, result, spans, *colour, *alpha)
    return result
