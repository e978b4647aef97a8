import math
from collections.abc import Callable

import numpy as np

from ...backends import progress
from . import ROUNDS


def reduce(stack: np.ndarray, count: int, method: str, sigma: float, dtype: str) -> np.ndarray:
    frames = stack.reshape(count, len(stack) // count, -1)
    statistic = _statistic(method, sigma)
    result = np.empty(frames.shape[1:], dtype)
    with np.errstate(over="ignore"):  # a sum may be too large for float32
        for y in progress.rows(len(result)):
            for x in range(result.shape[1]):
                column = [float(value) for value in frames[:, y, x].tolist() if not math.isnan(value)]
                value = statistic(column) if column else math.nan
                result[y, x] = math.nan if math.isnan(value) else value  # without the sign of inf - inf
    return result.reshape(-1, *stack.shape[1:])


def _statistic(method: str, sigma: float) -> Callable[[list[float]], float]:
    return {
        "median": _median,
        "mean": _mean,
        "sum": _total,
        "min": lambda column: min(column, key=_signed),
        "max": lambda column: max(column, key=_signed),
        "clipped": lambda column: _clipped(column, sigma),
    }[method]


def _signed(value: float) -> tuple[float, float]:
    """Puts -0.0 before 0.0."""
    return value, math.copysign(1, value)


def _total(column: list[float]) -> float:
    """Python's `sum` compensates its roundings, and would give other bits."""
    total = 0.0
    for value in column:
        total += value
    return total


def _mean(column: list[float]) -> float:
    return _total(column) / len(column) if column else math.nan


def _median(column: list[float]) -> float:
    ranked = sorted(column)
    lower, upper = ranked[(len(column) - 1) // 2], ranked[len(column) // 2]
    both = 0.0 + lower + upper
    return lower / 2 + upper / 2 if math.isinf(both) else both / 2


def _clipped(column: list[float], sigma: float) -> float:
    """As in astropy, the last bounds decide on all the values, also on those that earlier ones left out."""
    kept = finite = [value for value in column if math.isfinite(value)]
    if not finite:
        return math.nan
    for _ in range(ROUNDS):
        centre, mean = _median(kept), _mean(kept)
        reach = sigma * math.sqrt(_mean([(value - mean) * (value - mean) for value in kept]))
        low, high = centre - reach, centre + reach
        before, kept = kept, [value for value in kept if low <= value <= high]
        if len(kept) in (0, len(before)):
            break
    return _mean([value for value in finite if low <= value <= high])
