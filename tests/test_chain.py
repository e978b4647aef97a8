import pickle

import pytest

from gpuimg_cli import chain
from gpuimg_cli.errors import UsageError
from gpuimg_cli.ops import OPERATIONS


def test_steps_have_their_values_and_the_defaults():
    median, mask, label = chain.parse("median --size=5|mask --spoke -90,3,0 --spoke 0,2,0 |\n label --invert")
    assert median == OPERATIONS["median"].step(size=5)
    assert mask == OPERATIONS["mask"].step(spoke=[(-90, 3, 0), (0, 2, 0)])
    assert label == OPERATIONS["label"].step(invert=True)


def test_a_window_is_a_step_before_its_operation():
    steps = chain.parse("median | watershed --sigma 2 --window -600,1500")
    assert [step.operation.name for step in steps] == ["median", "window", "watershed"]
    assert steps[1:] == chain.steps_of(OPERATIONS["watershed"], window=(-600, 1500), sigma=2)
    assert chain.steps_of(OPERATIONS["median"], window=None) == steps[:1]


@pytest.mark.parametrize("name", ["'a | b.png'", '"a | b.png"', r"a\ \|\ b.png"])
def test_a_quoted_bar_is_text(name):
    watershed, _ = chain.parse(f"watershed --mask {name} | label")
    assert watershed.layers == {"mask": "a | b.png"}


@pytest.mark.parametrize(
    ("typed", "word"),
    [
        (r"C:\data\new\1.tif", r"C:\data\new\1.tif"),
        (r"..\my\ masks\m.tif", r"..\my masks\m.tif"),
        (r"C:\\data\\m.tif", r"C:\data\m.tif"),
        (r'"C:\my data\m.tif"', r"C:\my data\m.tif"),
        (r"'\\server\share\m.tif'", r"\\server\share\m.tif"),
        (r"\\\\server\share\m.tif", r"\\server\share\m.tif"),
        (r"it\'s\"", "it's\""),
        (r'"a\"b\\c\ d"', r'a"b\c\ d'),
        ("a'b c'\"d\"#e", "ab cd#e"),
        ("a\\\r\nb\\\nc", "abc"),
        ("a\\\\\n", "a\\"),
        ("''", ""),
    ],
)
def test_a_backslash_stays_where_it_has_nothing_to_escape(typed, word):
    watershed, _ = chain.parse(f"watershed --mask {typed} --markers={typed}|label")
    assert watershed.layers == {"mask": word, "markers": word}


def test_a_backslash_joins_lines():
    assert chain.parse("median \\\n  --size 5 \\\n| label") == chain.parse("median --size 5 | label")


def test_a_tilde_is_the_home_folder(monkeypatch):
    monkeypatch.setenv("HOME", "/home/ada")
    (watershed,) = chain.parse("watershed --markers ~/seeds.png --mask ./~/mask.png")
    assert watershed.layers == {"markers": "/home/ada/seeds.png", "mask": "./~/mask.png"}


@pytest.mark.parametrize(
    "text",
    [
        *OPERATIONS,
        "mask --ring 5,2.5 --ring 9,1 --mode keep --invert | median --window auto --size 5",
        "label --window 40,400 --threshold 5sigma --max-area 9",
    ],
)
def test_steps_are_spelled_as_typed_and_survive_pickling(text):
    steps = chain.parse(text)
    assert chain.spell(steps) == text
    assert pickle.loads(pickle.dumps(steps)) == steps


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("median | lable --invert", "'lable --invert' is no step. Did you mean label?"),
        ("Median", "Did you mean median?"),
        ("water", "Did you mean watershed?"),
        ("xyz", "Begin each with one of mask, median"),
        (
            "median --sise 3",
            "In the step 'median --sise 3': median has no option --sise. Did you mean --size?",
        ),
        ("median size=3", "Did you mean --size?"),
        ("label --min_area 3", "Did you mean --min-area?"),
        ("median 5", "has no option 5. It takes --size, --window."),
        ("median --foo", "It takes --size, --window."),
        ("mask --mode kep", "Did you mean keep?"),
        ("label | median --size 4", "In the step 'median --size 4': --size must be an odd number"),
        ("median --size", "--size needs a value"),
        ("label --threshold --invert", "--threshold needs a value"),
        ("label --invert=no", "--invert takes no value"),
        ("label --min-area 9 --max-area 3", "In the step 'label --min-area 9 --max-area 3': --min-area 9"),
        ("label --table t.csv", "--table is an option of the command. Move it outside the quotes."),
        ("median label", "label is a step of its own. Put a | before it."),
        ("window 40,400 | median", "an option of the step after it"),
        ("--size 3 median", "An option follows the name"),
        ("median --window 40", "--window must be auto, or CENTER,WIDTH"),
        ("median | | label", "A step is empty"),
        ("median |", "A step is empty"),
        ("", "A step is empty"),
        ("median | watershed --mask 'a | label", "a quote is not closed"),
        ("median \\", "a backslash ends it"),
    ],
)
def test_a_mistake_is_named_with_its_way_out(text, message):
    with pytest.raises(UsageError) as raised:
        chain.parse(text, outside=["--table"])
    assert message in str(raised.value)
