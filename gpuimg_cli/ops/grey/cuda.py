from ...backends.cuda.kernel import Kernels
from ...backends.cuda.memory import Image

kernels = Kernels(f"{__package__}.kernels")


def to_grey(image: Image) -> Image:
    grey = image.stream.image(image.shape[:2], image.dtype)
    image.stream.launch(kernels.to_grey(image.dtype.kind == "f"), image.height * image.width, image, grey)
    return grey
