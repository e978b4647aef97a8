import numpy as np
import pytest

from tests.formats.helpers import load, noise, read, save


@pytest.mark.parametrize(
    ("content", "values"),
    [
        (b"P1 2 1\n1 0\n", [0, 255]),
        (b"P2\n# a comment\n2 1\n255\n7 200\n", [7, 200]),
        (b"P2 2 1 1000\n7 1000\n", [7, 1000]),
        (b"P2 2 1 15\n7 15", [7, 15]),
        (b"P1 2 1\n10", [0, 255]),
        (b"P5 2 1 15\n\x07\x0f", [7, 15]),
        (b"P5 2 1 4095\n\x00\x07\x0f\xff", [7, 4095]),
    ],
)
def test_values_are_kept(tmp_path, content, values):
    (tmp_path / "a.pnm").write_bytes(content)
    assert read(tmp_path / "a.pnm").tolist() == [values]


@pytest.mark.parametrize(
    ("plane", "magic"), [(np.eye(3, dtype=bool), b"P4"), (noise((3, 3)), b"P5"), (noise((3, 3, 3)), b"P6")]
)
def test_the_kind_follows_the_pixels(tmp_path, plane, magic):
    assert save(tmp_path / "a.pbm", plane).read_bytes().startswith(magic)


def test_a_second_image_is_named(tmp_path):
    path = save(tmp_path / "a.ppm", noise((4, 4, 3)))
    assert load(path).notices == ()
    path.write_bytes(path.read_bytes() * 2)
    assert load(path).notices == ("the images after the first were left unread",)
