"""Seeded formulas, and what NumPy makes of them. The reference goes by Python's own parser."""

import ast
import functools
import operator

import numpy as np

EXACT = [
    *(f"({{}} {symbol} {{}})" for symbol in "+ - * / // % + - * / < <= > >= == != and or".split()),  # noqa: SIM905
    *(f"{name}({{}})" for name in ("abs", "floor", "ceil", "round", "sqrt", "isnan")),
    *("(-{})", "(not {})", "({})**2", "min({}, {})", "max({}, {}, {})", "clip({}, {}, {})"),
    *("({} if {} else {})", "({} < {} <= {})"),
]
LEAVES = [*"vabvabxy", "width", "0", "1", "3", "0.5", "0.1", "70000", "1e300", "pi"]


def generated(rng, depth, forms=EXACT, leaves=LEAVES):
    if depth == 0 or rng.random() < 0.1:
        return rng.choice(leaves)
    form = rng.choice(forms)
    return form.format(*(generated(rng, depth - 1, forms, leaves) for _ in range(form.count("{}"))))


def _least(a, b):
    """As `np.minimum`, whose choice between 0.0 and -0.0 depends on the processor."""
    return np.where((a < b) | np.isnan(a), a, b)


def _greatest(a, b):
    return np.where((a > b) | np.isnan(a), a, b)


_WORK = {
    **{ast.Add: np.add, ast.Sub: np.subtract, ast.Mult: np.multiply, ast.Div: np.divide},
    **{ast.FloorDiv: np.floor_divide, ast.Mod: np.remainder, ast.Pow: operator.pow},
    **{ast.USub: np.negative, ast.UAdd: np.positive, ast.Not: np.logical_not},
    **{ast.And: np.logical_and, ast.Or: np.logical_or, ast.Eq: np.equal, ast.NotEq: np.not_equal},
    **{ast.Lt: np.less, ast.LtE: np.less_equal, ast.Gt: np.greater, ast.GtE: np.greater_equal},
    "min": lambda *arrays: functools.reduce(_least, arrays),
    "max": lambda *arrays: functools.reduce(_greatest, arrays),
    "clip": lambda a, low, high: _least(_greatest(a, low), high),
    **{"atan2": np.arctan2, "lowest": np.nanmin, "highest": np.nanmax},
    **{"mean": np.nanmean, "median": np.nanmedian, "std": np.nanstd},
}


@np.errstate(all="ignore")
def by_numpy(text, **images):
    """As float64, of the shape of `v`."""
    shape = np.shape(images["v"])
    names = {"pi": np.pi, "nan": np.nan, **images}
    if shape:
        names |= dict(zip(("y", "x", "height", "width"), (*np.indices(shape), *shape), strict=True))

    def value(node):
        return np.asarray(worked_out(node), np.float64)

    def worked_out(node):
        match node:
            case ast.Constant(number):
                return float(number)
            case ast.Name(name):
                return names[name]
            case ast.UnaryOp(symbol, a):
                return _WORK[type(symbol)](value(a))
            case ast.BinOp(a, symbol, b):
                return _WORK[type(symbol)](value(a), value(b))
            case ast.BoolOp(symbol, parts):
                return functools.reduce(_WORK[type(symbol)], map(value, parts))
            case ast.IfExp(test, a, b):
                return np.where(value(test), value(a), value(b))
            case ast.Compare(first, symbols, rest):
                parts = [value(part) for part in (first, *rest)]
                links = (_WORK[type(symbol)](*parts[at : at + 2]) for at, symbol in enumerate(symbols))
                return functools.reduce(np.logical_and, links)
            case ast.Call(ast.Name(name), parts):
                return (_WORK.get(name) or getattr(np, name))(*map(value, parts))

    result = np.broadcast_to(value(ast.parse(text, mode="eval").body), shape)
    return np.where(np.isnan(result), np.nan, result)
