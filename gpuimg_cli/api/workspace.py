"""A caller's arrays on their way to a backend, and the result on its way back."""

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np

from .. import backends
from ..arrays import check_size, split_shape, supported
from ..backends.cuda import exchange
from ..errors import UsageError


@dataclass
class Workspace:
    backend: Any
    stream: Any
    #: By the name of its parameter, each array as an image on the backend.
    images: dict[str, Any]
    #: Of the first array, which the result takes after.
    shape: tuple[int, ...]
    on_card: bool

    def result(self, image: Any, keep_lone_channel: bool) -> Any:
        """The caller's own array, where the first array lies. It is complete once the workspace closes."""
        shape = (*image.shape, 1) if keep_lone_channel and self.shape[2:] == (1,) else image.shape
        if self.on_card:
            return exchange.hand_out(self.backend, image, shape)
        pixels = self.stream.download(image, pooled=False)
        if pixels is image and any(np.may_share_memory(pixels, given) for given in self.images.values()):
            pixels = pixels.copy()
        return pixels if pixels.shape == shape else pixels.reshape(shape)


@contextmanager
def workspace(backend: str | None, arrays: Mapping[str, Any]) -> Iterator[Workspace]:
    """Work happens on the card that has any of the arrays. The block's end waits for it."""
    cards = {name: card for name, array in arrays.items() if (card := _card_of(array)) is not None}
    # This lives until the stream is done, and with it whatever keeps the arrays' memory alive.
    given: dict[str, Any] = {name: _plane(name, array) for name, array in arrays.items() if name not in cards}
    chosen: Any = _backend_of(cards, backend) if cards else backends.choose(backend)
    with chosen.stream() as stream:
        images: dict[str, Any] = {}
        for name, array in arrays.items():
            if name in cards:
                given[name] = view = exchange.view_of(stream, array)
                _check_plane(name, view.shape)
                images[name] = exchange.gather(stream, view)
            else:
                pixels = given[name]
                images[name] = stream.upload(pixels[..., 0] if pixels.shape[2:] == (1,) else pixels)
        first, *others = arrays
        for name in others:
            if images[name].shape[:2] != images[first].shape[:2]:
                raise UsageError(
                    f"{name} has the shape {given[name].shape}, and {first} has {given[first].shape}. "
                    "Give them one height and width."
                )
        yield Workspace(chosen, stream, images, given[first].shape, first in cards)


def on_host(image: Any) -> np.ndarray:
    """An image or a stack as a contiguous NumPy array of a working type, wherever it lies."""
    if (card := _card_of(image)) is None:
        return _host_array("image", image)
    backend: Any = backends.choose("cuda", card)
    with backend.stream() as stream:
        view = exchange.view_of(stream, image)
        _check_axes("image", view.shape)
        check_size(split_shape(view.shape)[1])
        return exchange.to_host(stream, view)


def _card_of(array: Any) -> int | None:
    return None if isinstance(array, np.ndarray) else exchange.card_of(array)


def _backend_of(cards: Mapping[str, int], backend: str | None) -> Any:
    name, card = next(iter(cards.items()))
    if len(set(cards.values())) > 1:
        places = " and ".join(f"{name} on GPU {card}" for name, card in cards.items())
        raise UsageError(f"The arrays lie on several GPUs: {places}. Move them to one.")
    if (wanted := backends.resolve(backend)) not in ("auto", "cuda"):
        raise UsageError(
            f"The {name} array is on a GPU, and the {wanted} backend works on the CPU. "
            'Pass backend="cuda", or a NumPy array.'
        )
    return backends.choose("cuda", card)


def _plane(name: str, image: Any) -> np.ndarray:
    array = _host_array(name, image)
    _check_plane(name, array.shape)
    return array


def _host_array(name: str, image: Any) -> np.ndarray:
    """Contiguous, aligned and of a working type."""
    if isinstance(image, str | os.PathLike):
        raise UsageError(f"{name} takes an array, not a path. Get one from gpuimg_cli.read(path).")
    if type(image) is not np.ndarray and np.ma.is_masked(image):
        raise UsageError(f"The array's mask would be lost. Pass {name}.filled(numpy.nan), in a float type.")
    try:
        array = np.asarray(image)
    except (ValueError, TypeError, RuntimeError) as error:  # PyTorch's say what to do
        raise UsageError(f"What was given as {name} is not an array that NumPy can take: {error}") from None
    _check_axes(name, array.shape)
    array = np.require(supported(array), requirements=("C", "A"))
    return array.view(np.uint8) != 0 if array.dtype == bool else array  # Pillow's True is 255


def _check_axes(name: str, shape: tuple[int, ...]) -> None:
    if len(shape) < 2 or 0 in shape:
        raise UsageError(f"{name} needs a height and a width of 1 or more, not the shape {shape}.")


def _check_plane(name: str, shape: tuple[int, ...]) -> None:
    _check_axes(name, shape)
    if len(shape) > 3 or shape[2:] > (4,):
        way_out = "Put the channels last, or pass" if len(shape) == 3 and shape[0] <= 4 else "Pass"
        raise UsageError(
            f"{name} must be (height, width) or (height, width, 1 to 4 channels), not {shape}. "
            f"{way_out} the planes of a stack one at a time."
        )
    check_size(shape)
