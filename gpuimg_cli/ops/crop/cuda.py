from ...backends.cuda.kernel import Kernels
from ...backends.cuda.stream import Image

kernels = Kernels(f"{__package__}.kernels")


def cut(image: Image, x: int, y: int, width: int, height: int) -> Image:
    part = image.stream.image((height, width, *image.shape[2:]), image.dtype)
    tiles = part.tiles(1)
    image.stream.launch(kernels.cut, tiles, image, part, x * image.channels, y, tiles // height)
    return part
