import numpy as np
import pytest

from gpuimg_cli import UsageError, backends
from gpuimg_cli.model import Plane
from gpuimg_cli.ops.label import OPERATION
from gpuimg_cli.ops.numbering import as_labels

pytestmark = pytest.mark.filterwarnings("error")

LABELS = np.array([[0, 7, 7, 2], [9, 0, 7, 2], [9, 2, 0, 0]])


def run(backend, image, step=None):
    with backends.choose(backend).stream() as stream:
        result = as_labels(stream, stream.upload(image))
        result = step.apply(stream, result) if step else result
        labels, count = stream.download(result.pixels), int(result.count)
    assert (labels.dtype, result.kind) == (np.int32, "objects")
    return labels.tolist(), count, result.gaps


@pytest.mark.parametrize("dtype", ["uint8", "int32", "float32"])
def test_numbers_are_kept(backend, dtype):
    assert run(backend, LABELS.astype(dtype)) == (LABELS.tolist(), 3, 6)


def test_masks_nan_and_alpha(backend):
    assert run(backend, LABELS > 0) == (np.sign(LABELS).tolist(), 1, 0)
    assert run(backend, np.array([[np.nan, -0.0]], np.float32)) == ([[0, 0]], 0, 0)
    assert run(backend, np.dstack([LABELS, LABELS + 1]).astype(np.uint8)) == (LABELS.tolist(), 3, 6)


@pytest.mark.parametrize(
    ("image", "words"),
    [
        (np.array([[1, -1]], np.int32), "has negative values. "),
        (np.array([[1, 2**31]], np.float32), "has higher values. "),
        (np.array([[1, 0.5]], np.float32), "has fractions. "),
        (np.array([[-0.5, np.inf]], np.float32), "has negative values and higher values. "),
        (np.ones((1, 2, 3), np.uint8), "not colours"),
    ],
)
def test_what_is_no_label_is_refused(backend, image, words):
    with pytest.raises(UsageError, match=words):
        run(backend, image)


@pytest.mark.parametrize("factor", [1, 10_000_000])
def test_label_drops_from_numbers_with_gaps(backend, factor):
    found = run(backend, (LABELS * factor).astype(np.int32), OPERATION.step(min_area=3))
    assert found == ([[0, 2, 2, 1], [0, 0, 2, 1], [0, 1, 0, 0]], 2, 0)


def test_labels_that_are_all_gaps(backend):
    """Such are the regions of markers that all lie outside the mask."""
    with backends.choose(backend).stream() as stream:
        nothing = Plane(stream.upload(np.zeros((2, 3), np.int32)), "regions", 0, gaps=2**31 - 1)
        assert OPERATION.step().apply(stream, nothing).highest == 0
