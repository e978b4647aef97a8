import pickle
import random
import re
import time

import pytest

from gpuimg_cli import UsageError
from gpuimg_cli.batch.patterns import Group, Pattern, fields_in, fill, groups


@pytest.mark.parametrize(
    ("text", "name", "expected"),
    [
        ("01_POS{position}_{channel}.TIF", "01_POS076_D.TIF", {"position": "076", "channel": "D"}),
        ("{well}_{channel}.tif", "exp_1_A01_dapi.tif", {"well": "exp_1_A01", "channel": "dapi"}),
        ("{channel}_{well}.tif", "dapi_exp_1_A01.tif", {"channel": "dapi", "well": "exp_1_A01"}),
        ("{z}_{plate}_{well}", "1_a_b_c", {"z": "1", "plate": "a_b", "well": "c"}),
        (
            "*_{well}f{site}d{channel}.tif",
            "AS_09_D03f00d2.tif",
            {"well": "D03", "site": "00", "channel": "2"},
        ),
        ("*_{well}_w{channel}*.tif", "my_test_A02_w15F3-9C.tif", {"well": "A02", "channel": "1"}),
        ("*{channel}.tif", "cells2.tif", {"channel": "2"}),
        ("{{{a}}}[1].*", "{x}[1].", {"a": "x"}),
        ("{a}_{channel}_{a}.tif", "x_y_dapi_x_y.tif", {"a": "x_y", "channel": "dapi"}),
        ("a.tif", "a.tif", {}),
        ("{a}_{a}.tif", "x_y.tif", None),
        ("{a}.tif", ".tif", None),
        ("{a}.tif", "x.TIF", None),
        ("{a}.tif", "x.tif.bak", None),
        ("ab*ba", "aba", None),
    ],
)
def test_what_fits(text, name, expected):
    pattern = Pattern(text)
    assert pattern.fit(name) == expected
    assert expected is None or pattern.fields == tuple(expected) == tuple(pattern.fit(name))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("", "empty"),
        ("{well.tif", "a { has no partner"),
        ("well}.tif", "a } has no partner"),
        ("{}.tif", "{} is no field"),
        ("{a b}.tif", "{a b} is no field"),
        ("{z:03d}.tif", "no format. Write {z}"),
        ("{a}{b}.tif", "where {a} ends"),
        ("{a}*{b}.tif", "where {a} ends"),
        ("*{a}*.tif", "where {a} lies"),
        ("plate/{a}.tif", "folder"),
        ("{chanel}.tif", "Write {channel}"),
        ("{Channel}.tif", "Write {channel}"),
        ("{Z}.tif", "Write {z}"),
        ("{a}_{b}_{a}_{b}", "only one field may repeat"),
    ],
)
def test_what_is_refused(text, words):
    with pytest.raises(UsageError, match=re.escape(words)):
        Pattern(text)


def test_names_of_columns_are_no_near_misses():
    assert len(Pattern("{tile}_{c}_{t}_{panel}_{site}_{name}").fields) == 6


def test_a_name_fits_exactly_if_a_regular_expression_does():
    chance, fitted = random.Random(0), 0
    for _ in range(3000):
        pieces = chance.choices(["{a}", "{b}", "{z}", "*", "_", "_", "x", "_x"], k=chance.randint(1, 7))
        try:
            pattern = Pattern("".join(pieces))
        except UsageError:
            continue
        expression = ""
        for piece in pieces:
            if piece.startswith("{"):
                length = "" if piece + "*" in pattern.text or "*" + piece in pattern.text else "+"
                expression += (
                    f"(?P={piece[1]})" if f"<{piece[1]}>" in expression else f"(?P<{piece[1]}>.{length})"
                )
            else:
                expression += piece.replace("*", ".*")
        for _ in range(10):
            name = "".join(chance.choices("_xy", k=chance.randint(0, 9)))
            found = pattern.fit(name)
            assert (found is not None) == bool(re.fullmatch(expression, name)), (pattern.text, name)
            if found is not None:
                assert re.fullmatch(pattern.spelled(found).replace("*", ".*"), name)
                fitted += 1
    assert fitted > 1000


def test_nothing_crashes():
    chance = random.Random(1)
    words = [*"{}*_./\\:!-01\u00b2\u0663\0\n\udc80", "{z}", "{time}", "{channel}", "{a}", "{{", "}}", ".."]
    for _ in range(5000):
        text, *names = ("".join(chance.choices(words, k=chance.randint(0, 4))) for _ in range(6))
        try:
            fill(text, dict.fromkeys(fields_in(text), names[0]))
            found, unmatched = groups(Pattern(text), names)
        except UsageError:
            continue
        assert sum(len(group.files) for group in found) + unmatched == len(names)


def test_nothing_hangs():
    start = time.process_time()
    for text in "*a" * 100 + "*b*", "a".join(f"{{f{n}}}" for n in range(99)) + "b*", "*a{f}a" * 30 + "*b{f}":
        assert Pattern(text).fit("a" * 255) is None
    assert Pattern("{f}a*a{f}b{f}").fit("a" * 253 + "bc") is None
    found, _ = groups(Pattern("{a}_{time}_{z}"), [f"{n}_{3 * n}_{3 * n}" for n in range(5000)])
    assert "and 24,999,998 more" in found[-1].fault
    assert time.process_time() - start < 5


def test_files_of_one_folder_and_field_are_an_image():
    paths = [
        "p/B_w2.tif",
        "p/A_w10.tif",
        "p/notes.txt",
        "q/A_w2.tif",
        "p/A_w2.tif",
        "p/B_w10.tif",
        "q/A_w10.tif",
    ]
    axes = (("channel", ("2", "10")),)
    pattern = pickle.loads(pickle.dumps(Pattern("{well}_w{channel}.tif")))
    assert groups(pattern, iter(paths)) == (
        [Group((f"{at}_w2.tif", f"{at}_w10.tif"), axes, (at[-1],)) for at in ("p/B", "p/A", "q/A")],
        1,
    )


def test_files_come_in_raster_order():
    paths = [f"c{c}_z{z}_t{t}" for t in (9, 10) for z in (1, 2, 3) for c in "ab"]
    (group,), _ = groups(Pattern("c{channel}_z{z}_t{time}"), sorted(paths))
    axes = ("time", ("9", "10")), ("z", ("1", "2", "3")), ("channel", ("a", "b"))
    assert group == Group(tuple(paths), axes, ())


@pytest.mark.parametrize("values", ["-1 0 0.25 0.5 10", "-1 -2 -10", "actin DAPI s2 s10", "0 1 2 4 8"])
def test_natural_order(values):
    (group,), _ = groups(Pattern("{time}"), values.split()[::-1])
    assert (group.files, group.fault) == (tuple(values.split()), None)


def test_without_an_axis_each_file_is_an_image():
    found, _ = groups(Pattern("{well}_*.tif"), ["A_1.tif", "A_2.tif"])
    assert found == [Group(("A_1.tif",), (), ("A",)), Group(("A_2.tif",), (), ("A",))]


@pytest.mark.parametrize(
    ("text", "paths", "faults"),
    [
        ("{a}_{channel}", "A_d A_f B_d", [None, "lacks B_f;"]),
        ("{a}_{z}", "A_1 A_2 A_3 B_1", [None, "lacks B_2 and 1 more;"]),
        ("z{z}", "z08 z10 z11", ["lacks z09;"]),
        ("z{z}", "z0 z5 z10", [None]),
        ("t{time}", " ".join(f"t{n}" for n in range(20) if n != 7), ["lacks t7;"]),
        ("{time}_{z}", "1_1 1_2 2_1", ["lacks 2_2;"]),
        ("{a}_w{channel}*", "A_w1x A_w2y B_w1z", [None, "lacks B_w2*;"]),
        ("{a}_w{channel}*", "A_w1x A_w1y", ["A_w1x and A_w1y are both channel 1"]),
    ],
)
def test_faults(text, paths, faults):
    found, _ = groups(Pattern(text), paths.split())
    for group, words in zip(found, faults, strict=True):
        assert words in group.fault if words else group.fault is None


def test_paths_with_fields():
    template = "../{plate}/{{x}}/{well}_{well}{other}*.tif"
    assert fields_in(template) == ("plate", "well", "other")
    assert fill(template, {"plate": "{well}", "well": "076"}) == "../{well}/{x}/076_076{other}*.tif"
    for path in "{1-2}/{{x}}/a}.tif", "{unknown}.tif":
        assert fill(path, {"x": "1"}) == path


@pytest.mark.parametrize(
    ("template", "value"),
    [("{a}/x", ".."), ("x{a}", "/y"), ("x{a}", "\\y"), ("{a}{a}/x", "."), (".{a}/x", "."), ("{a}/x", "")],
)
def test_no_field_leaves_its_folder(template, value):
    with pytest.raises(UsageError, match="leave its folder"):
        fill(template, {"a": value})
