"""The shape of the zlib stream that the card writes, and of the buffers that its kernels share.

The stream is one deflate block. Its tokens are literal bytes, and runs that repeat the byte before them.
"""

#: Tokens 0 to 255 are literals. Then come the block's end, and the runs from 3 to 258 bytes.
END_OF_BLOCK = 256
FIRST_RUN = 257
TOKENS = 513
LONGEST_RUN = 258

#: The filtered bytes that one thread codes. Two longest runs: those are deflate's cheapest.
SEGMENT = 2 * LONGEST_RUN
#: The segments' lengths are summed in a tree of this many levels, with 2**FAN_BITS children to a node.
LEVELS = 4
FAN_BITS = 6

#: Deflate's alphabet of literals and lengths, and its limit on a code.
SYMBOLS = 286
LONGEST_CODE = 15
#: zlib's header and the block's, then four bits for each symbol's length and for two distances'.
PREAMBLE_BITS = 90
HEADER_BITS = PREAMBLE_BITS + 4 * (SYMBOLS + 2)

CRC_PIECE = 256

#: The places in the summary: the stream's size in bytes, Adler-32's two sums, and each IDAT's CRC.
SIZE, ADLER_SUM, ADLER_WEIGHTED, FIRST_CRC = range(4)
