"""The sizes that the kernels and their host code agree on.

A row is packed into words of 32 pixels, the leftmost in bit 0. A run is a stretch of set bits in one
word, and the runs are the nodes of a union-find forest. Run k of word w is node `w * MOST_RUNS + k`, so
the least node of an object holds its first pixel in raster order.
"""

WORD = 32
MOST_RUNS = WORD // 2

#: A block labels a tile of so many words by so many rows in shared memory.
TILE_WORDS, TILE_ROWS = 8, 32

#: So many threads share the contacts between a word at the top of a tile and the one above it.
SHARES = 8

#: A block ranks a span of words, cut into so many pieces. A block of `mark_roots` takes as many words, which
#: lie in one span, since a span is a multiple of them.
PIECES = 256
