"""The sizes that the kernels and their host code agree on."""

#: The rows of a band: one column of it is a word of bits, the top row in bit 0.
BAND = 32
#: The columns that are loaded and searched as one.
CHUNK = 4
