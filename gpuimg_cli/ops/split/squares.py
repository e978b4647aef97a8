"""The maximum of a large square, from the maxima of small ones that tile it.

Few pixels are the highest of their 3x3 square, so only those look further. They sample an image in which
each pixel is the maximum of a small square. Nine such squares make one three times as wide, so the small
squares are grown until a fixed number of samples is enough.
"""

#: A pixel takes at most so many samples to each side.
MOST_SAMPLES = 5


def sides(radius: int) -> list[int]:
    """The side of the small squares at each stage of their growth: 1, 3, 9 and so on."""
    found = [1]
    while radius > MOST_SAMPLES * found[-1] + found[-1] // 2:
        found.append(3 * found[-1])
    return found
