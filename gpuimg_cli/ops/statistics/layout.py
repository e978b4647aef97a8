"""The sizes that the kernels and their host code agree on."""

#: The counts that a block keeps in shared memory: 44 KB, and a sixth of 16 bits.
WINDOW_BINS = 11264
#: The bits of a key that one pass of selection fixes: three passes for 32 bits, and six for 64.
DIGIT_BITS = 11
DIGIT_BINS = 1 << DIGIT_BITS
#: The bins of a float histogram.
FLOAT_BINS = 256
