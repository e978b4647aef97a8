from ...backends.cuda.kernel import Kernels
from ...backends.cuda.memory import TILE_BYTES, Image

kernels = Kernels(f"{__package__}.kernels")


def to_grey(image: Image) -> Image:
    grey = image.stream.image(image.shape[:2], image.dtype)
    kernel, spans = kernels.to_grey(image.channels, TILE_BYTES // image.dtype.itemsize), grey.tiles(1)
    image.stream.launch(kernel, spans, image, grey, spans)
    return grey
