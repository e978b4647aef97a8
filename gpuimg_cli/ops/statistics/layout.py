"""The sizes that the kernels and their host code agree on."""

#: The counts that a block keeps in shared memory: 32 KB.
WINDOW_BINS = 8192
#: The bits of a key that one pass of selection fixes: three passes for 32 bits, and six for 64.
DIGIT_BITS = 11
DIGIT_BINS = 1 << DIGIT_BITS
#: The bins of a float histogram.
FLOAT_BINS = 256
