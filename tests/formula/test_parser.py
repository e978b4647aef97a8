import ast
import math
import pickle
import random
import subprocess
import sys
import time
import warnings

import pytest

from gpuimg_cli.errors import UsageError
from gpuimg_cli.formula import Known, evaluate, parse

from .expressions import EXACT, by_numpy, generated


def value_of(text, **names):
    return evaluate(parse(text).program, lambda leaf: Known(names[leaf.detail])).value


def refusal(text):
    with pytest.raises(UsageError) as caught:
        parse(text).check(["v", "flat"])
    return str(caught.value)


def test_a_formula_is_its_text():
    formula = parse("v + mean(flat)")
    twin = pickle.loads(pickle.dumps(formula))
    assert twin == formula != parse("v+mean(flat)") and hash(twin) == hash(formula)
    assert str(twin) == "v + mean(flat)" and twin.program == formula.program


def test_a_word_is_a_function_only_where_it_is_called():
    formula = parse("max(max, mean(min) * pi, x) if größe else nan + lambda - x")
    assert formula.names == ("max", "min", "x", "größe", "lambda")


def test_the_language_loads_no_numpy():
    code = "import sys, gpuimg_cli.ops.calc as calc; calc.validate('v'); assert 'numpy' not in sys.modules"
    subprocess.run([sys.executable, "-c", code], check=True)


def test_conditions_are_known_by_their_form():
    for text in "a < b", "(not a)", "a and 2", "isnan(a)", "a < 1 if b else a > 2":
        assert parse(text).is_condition
    for text in "a", "+(a < b)", "(a < b) * 1", "a < 1 if b else 0", "a if b < 1 else a > 2", "mean(a < 1)":
        assert not parse(text).is_condition


@pytest.mark.parametrize(
    "text", ["1_000", "0x1F", "0b11", "0o17", "1.", ".5", "1e-3", "1.E+2", "00", "0xe+1"]
)
def test_numbers_are_pythons(text):
    assert value_of(text) == eval(text)


def test_huge_numbers_are_infinite():
    assert value_of("9" * 2000) == value_of("0x" + "f" * 1998) == value_of("9**9**9**9") == math.inf


def test_precedence_and_grammar_are_pythons():
    """Without their parentheses, formulas group in every way, and some are no longer Python."""
    rng = random.Random(0)
    forms = [form[1:-1] if form[0] + form[-1] == "()" else form for form in EXACT] + ["({})", "+{}", "{}**{}"]
    names = {"v": 2.0, "a": -3.0, "b": 0.0}
    for _ in range(2000):
        text = generated(rng, 3, forms, [*names, "1", "2.5"])
        try:
            ast.parse(text, mode="eval")
        except SyntaxError:
            refusal(text)
        else:
            assert value_of(text, **names) == pytest.approx(by_numpy(text, **names), nan_ok=True), text


@pytest.mark.parametrize(
    ("text", "place", "said"),
    [
        ("v / flta", "flta", "Did you mean flat?"),
        ("v / q", "q", "It knows v, flat."),
        ("sqr(v)", "sqr", "Did you mean sqrt?"),
        ("where(v, 1, 0)", "where", "a if c else b"),
        ("v - mean", "mean", "write mean(...)"),
        ("v / max(v)", "max", "highest(a)"),
        ("clip(v, 1)", "clip", "clip(a, low, high)"),
        ("v ^ 2", "^", "Did you mean **?"),
        ("(v > 1) & (v < 2)", "&", "Did you mean and?"),
        ("v = 1", "=", "Did you mean ==?"),
        ("v > 1 adn v < 2", "adn", "Did you mean and?"),
        ("1 + 2v", "2v", "not a number"),
        ("007", "007", "not a number"),
        ("v if v", "", "ends where it needs else"),
        ("(v + 1", "", "ends where it needs an operator or )"),
        ("v +\n\t* 2", "* 2", "needs a number, a name or ("),
        ("v.__class__", ".", "needs an operator"),
        ("v[0]", "[", "needs an operator"),
        ("'v'", "'v'", "needs a number"),
        ("__import__(v)", "__import__", "unknown function"),
        ("v + " * 100 + "$ + " + "v + " * 100, "$", "'$'"),
        ("v\0", "?", "'?'"),
        ("v + \ud800", "?", "'?'"),
    ],
    ids=lambda value: ascii(value)[:20],
)
def test_an_error_points_at_the_place(text, place, said):
    message, shown, caret = refusal(text).split("\n")
    assert said in message and len(shown) < 100
    assert shown[caret.index("^") :].startswith(place) and (place or len(shown) == caret.index("^"))


@pytest.mark.parametrize(
    "form",
    ["({})", "-{}", "not {}", "abs({})", "std({})", "2**{}", "v if v else {}", "v or v and v<v+v*({})"],
)
def test_there_may_be_50_levels(form):
    text = "v"
    for _ in range(50):
        text = form.format(text)
    parse(text)
    assert "at most 50 levels" in refusal(form.format(text))


def test_there_may_be_2000_characters():
    assert value_of("+".join("1" * 1000) + " ") == 1000
    assert "at most 2,000 characters" in refusal("+".join("1" * 1001))
    assert "empty" in refusal(" \n")


def test_no_text_crashes_or_hangs_the_parser():
    rng = random.Random(1)
    pieces = [
        *"()()(),,+-*/%<>=!.:[]{}'\"\\#@_ \n\0vae019",
        "\ud800",
        "²",
        "٣",
        "é",
        "字",
        "\u202e",
        "**",
        "0x",
    ]
    pieces += [
        " if ",
        " else ",
        " not ",
        " and ",
        "min(",
        "mean(",
        "lambda",
        "nan",
        "1e",
        "9" * 400,
        "(" * 60,
    ]
    slowest = 0
    for number in range(6000):
        text = list(generated(rng, 3) if number % 2 else "")
        for _ in range(rng.choice([1, 1, 3, 10, 300])):
            at = rng.randint(0, len(text))
            text[at : at + rng.randint(0, 1)] = rng.choice(pieces)
        start = time.process_time()
        with warnings.catch_warnings(action="error"):
            try:
                assert isinstance(evaluate(parse("".join(text)).program, lambda _: Known(-1.5)).value, float)
            except UsageError as error:
                assert len(str(error).encode().splitlines()) in (1, 3)
        slowest = max(slowest, time.process_time() - start)
    assert slowest < 1
