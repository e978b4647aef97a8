"""NVIDIA's libraries as peers. Each function gives the contenders that are installed for one piece of work.

A contender is `(name, prepare)`. `prepare(image)` puts the image on the card, and gives a function that does
the work and returns the result as a CuPy array.
"""

import ctypes
import functools
import importlib.util

import cupy as cp
from cuda.pathfinder import DynamicLibNotFoundError, load_nvidia_dynamic_lib

TAGS = {"uint8": "8u", "uint16": "16u", "float32": "32f"}


class Pair(ctypes.Structure):
    _fields_ = (("x", ctypes.c_int), ("y", ctypes.c_int))


class Context(ctypes.Structure):
    _fields_ = tuple(
        zip(
            "abcdefghij",
            [ctypes.c_void_p, *[ctypes.c_int] * 4, ctypes.c_size_t, *[ctypes.c_int] * 4],
            strict=True,
        )
    )


@functools.cache
def npp():
    """A caller of NPP's filter functions, or None."""
    try:
        library = ctypes.CDLL(load_nvidia_dynamic_lib("nppif").abs_path)
    except DynamicLibNotFoundError:
        return None
    card = cp.cuda.runtime.getDeviceProperties(0)
    keys = "multiProcessorCount maxThreadsPerMultiProcessor maxThreadsPerBlock sharedMemPerBlock major minor"
    context = Context(None, 0, *[card[key] for key in keys.split()], 0, 0)

    def call(function, *args):
        plain = [ctypes.c_void_p(arg.data.ptr) if isinstance(arg, cp.ndarray) else arg for arg in args]
        if (status := getattr(library, f"nppi{function}_Ctx")(*plain, context)) < 0:
            raise RuntimeError(f"{function}: status {status}")

    return call


def _npp_median(size, image):
    """It has no rule for borders, so it gets the interior alone."""
    source, target = cp.asarray(image), cp.zeros(image.shape, image.dtype)
    kind = f"{TAGS[image.dtype.name]}_C{image[0, 0].size}R"
    inner, window = Pair(image.shape[1] - size + 1, image.shape[0] - size + 1), Pair(size, size)
    needed, step, centred = ctypes.c_uint32(), image.strides[0], target[size // 2 :, size // 2 :]
    npp()(f"FilterMedianGetBufferSize_{kind}", inner, window, ctypes.byref(needed))
    rest = inner, window, Pair(0, 0), cp.empty(needed.value + 1, cp.uint8)
    return lambda: npp()(f"FilterMedian_{kind}", source, step, centred, step, *rest) or target


def _npp_laplace(image):
    source, target = cp.asarray(image), cp.empty(image.shape, image.dtype)
    whole, step, three_by_three, replicate = Pair(*image.shape[1::-1]), image.strides[0], 200, 2
    args = source, step, whole, Pair(0, 0), target, step, whole, three_by_three, replicate
    return lambda: npp()(f"FilterLaplaceBorder_{TAGS[image.dtype.name]}_C1R", *args) or target


def _cvcuda(work, image):
    import cvcuda

    source, target = cp.asarray(image), cp.empty(image.shape, image.dtype)
    tensors = [cvcuda.as_tensor(cp.atleast_3d(array), "HWC") for array in (target, source)]
    return lambda: (work(cvcuda, *tensors), target)[1]


def with_cupy(work, image):
    """`prepare` for a function of a CuPy array."""
    source = cp.asarray(image)
    return lambda: work(source)


def installed(contenders):
    present = {"NPP": npp(), "CuPy": True}
    present |= {
        name: importlib.util.find_spec(name.lower().replace("-", "")) for name in ("CV-CUDA", "cuCIM")
    }
    return [(name, prepare) for name, prepare in contenders.items() if present[name]]


def median(size):
    def blur(cvcuda, target, source):
        cvcuda.median_blur_into(target, source, (size, size))

    def with_cucim(image):
        from cucim.skimage import filters

        return filters.median(image, cp.ones((size, size, 1)[: image.ndim], bool))

    peers = {"NPP": functools.partial(_npp_median, size), "CV-CUDA": functools.partial(_cvcuda, blur)}
    return installed((peers if size <= 15 else {}) | {"cuCIM": functools.partial(with_cupy, with_cucim)})


def laplace():
    """CV-CUDA's 3x3 Laplacian has other weights, so its output is not ours. The work is alike."""

    def laplacian(cvcuda, target, source):
        cvcuda.laplacian_into(target, source, 3, 1.0, cvcuda.Border.REPLICATE)

    return installed({"NPP": _npp_laplace, "CV-CUDA": functools.partial(_cvcuda, laplacian)})
