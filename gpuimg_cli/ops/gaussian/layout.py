"""The sizes that the kernels and their host code agree on."""

#: The pixels of a line that a thread smooths at once.
RUN = 16
#: The side of the square that a block takes through both passes, and the radii that it is built for.
SQUARE = 64
SQUARE_RADII = (4, 8)
#: A wider bell takes a kernel for each pass. Its weights are applied so many at a time.
TAPS = 8
#: There a block takes a stretch of one row. Runs of odd length start in different banks of shared memory.
ROW_RUN = 15
ROW_THREADS = 128
STRETCH = ROW_RUN * ROW_THREADS
#: The largest float32.
MOST = 2.0**128 - 2.0**104
