"""Rules for the tests. The card's compiler imports them, so this module needs nothing but the package."""

from gpuimg_cli import traverse
from gpuimg_cli.traverse import rule


@rule()
def expression(a, b, c, *, text):
    return eval(text, vars(traverse) | {"a": a, "b": b, "c": c})


@rule(radius=2)
def weighed(window, other):
    """Each place has a weight of its own, so that any mix-up shows."""
    return sum(place * value for place, value in enumerate(window, 1)) - other[0]


@rule(radius=1, pixels=True)
def corners(window):
    return [window[0][0], window[2][-1], window[7][0]]


@rule()
def looked_up(index, table):
    return table[index & 3]
