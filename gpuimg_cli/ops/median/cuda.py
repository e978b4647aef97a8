from ...backends.cuda.kernel import Kernels
from ...backends.cuda.memory import Image

kernels = Kernels(f"{__package__}.kernels")

#: For each size that has a packed kernel, the rows in a thread's tile. Measured on an H100.
TILE_HEIGHTS = {3: 4, 5: 2}


def median(image: Image, size: int) -> Image:
    stream = image.stream
    result = stream.image(image.shape, image.dtype)
    if size in TILE_HEIGHTS and image.dtype.itemsize <= 2:
        height = TILE_HEIGHTS[size]
        tiles = image.tiles(height)
        stream.launch(
            kernels.packed(image.sample_type, image.channels, size, height),
            tiles,
            image,
            result,
            tiles,
            threads=128,
            registers=128,
        )
    else:
        stream.launch(
            kernels.bisecting(image.sample_type), image.height * image.width, image, result, size // 2
        )
    return result
