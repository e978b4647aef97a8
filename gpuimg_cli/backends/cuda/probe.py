"""The least kernel there is. It shows that the compiler and the driver work together."""

from .intrinsics import Pointer, kernel


@kernel
def probe(target: Pointer) -> None:
    target[0] = 1
