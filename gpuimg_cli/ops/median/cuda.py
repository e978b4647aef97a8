from ...backends.cuda.kernel import Kernels
from ...backends.cuda.memory import Image

kernels = Kernels(f"{__package__}.kernels")

#: For each size that has a packed kernel, the rows in a thread's tile: for grey, and for colour, whose
#: halo is wider. Taller tiles run out of registers.
TILE_HEIGHTS = {3: (4, 4), 5: (2, 1)}


def median(image: Image, size: int) -> Image:
    stream, result = image.stream, image.stream.image(image.shape, image.dtype)
    if size in TILE_HEIGHTS and image.dtype.itemsize <= 2:
        height = TILE_HEIGHTS[size][image.channels > 1]
        kernel = kernels.packed(image.sample_type, image.channels, size, height)
        tiles = image.tiles(height)
        stream.launch(kernel, tiles, image, result, tiles, threads=128)
    else:
        kernel = kernels.bisecting(image.sample_type)
        stream.launch(kernel, image.height * image.width, image, result, size // 2)
    return result
