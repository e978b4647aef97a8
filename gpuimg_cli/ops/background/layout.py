"""The sizes that the kernels and their host code agree on."""

#: A median is found a byte at a time, from the highest.
BINS = 256
#: A thread takes so many rows at once.
ROWS = 8
#: A block counts so many columns of ROWS samples at most. A larger tile is shared between several.
STRIPS = 2048
