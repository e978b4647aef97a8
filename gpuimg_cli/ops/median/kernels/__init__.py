"""The median's kernels, and the sizes that their host code has to know."""

#: `columns`: a block owns so many pixels of so many rows.
SPAN, BAND = 128, 8
#: `ordering` and `sliding`: the threads of a block. Each of the latter has a histogram in shared memory.
SORTERS, SLIDERS = 512, 64
