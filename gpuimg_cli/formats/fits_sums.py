"""The sums in DATASUM and CHECKSUM, taken piece by piece. astropy wants a whole unit in memory for them."""

import numpy as np

_ONES = 2**32 - 1
_PUNCTUATION = b":;<=>?@[\\]^_`"


class Sum:
    """Of big-endian words of 32 bits, in ones' complement."""

    def __init__(self) -> None:
        self.value = 0
        self._count = 0

    def add(self, piece: bytes | np.ndarray) -> None:
        data = np.frombuffer(piece, np.uint8)
        whole = len(data) - len(data) % 4
        total = int(data[:whole].view(">u4").sum(dtype=np.uint64))
        total += int.from_bytes(data[whole:].tobytes().ljust(4, b"\0"))
        total = self.value + (total << 8 * (-self._count % 4))  # a carry wraps round, so a shift rotates
        self.value = total and (total - 1) % _ONES + 1
        self._count += len(data)


def checksum(header: bytes, data: Sum) -> str:
    """What must replace the 16 zeros in the header's CHECKSUM card for the unit to sum to all ones."""
    total = Sum()
    total.add(header + data.value.to_bytes(4))
    columns = []
    for byte in (_ONES - total.value).to_bytes(4):
        digits = [ord("0") + byte // 4 + extra for extra in (byte % 4, 0, 0, 0)]
        for at in 0, 2:
            while digits[at] in _PUNCTUATION or digits[at + 1] in _PUNCTUATION:
                digits[at : at + 2] = digits[at] + 1, digits[at + 1] - 1
        columns.append(digits)
    text = np.array(columns, np.uint8).T.tobytes().decode()
    return text[-1] + text[:-1]  # the value starts one byte before a word
