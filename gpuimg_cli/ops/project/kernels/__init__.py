"""The kernel that reduces a stack, and the sizes that its host code has to know."""

#: Of a block. Each may have a histogram in shared memory.
THREADS = 128
#: By the bytes of a sample, the sizes of the networks that find a median. Larger ones run out of registers.
NETWORKS = {1: (8, 16, 32, 64), 2: (8, 16, 32, 64), 4: (8, 16, 32, 64), 8: (8, 16, 32)}
