"""The registry: every operation, by name."""

from . import label, laplace, mask, median, scale, threshold, watershed

OPERATIONS = {
    operation.name: operation
    for operation in (
        mask.OPERATION,
        median.OPERATION,
        laplace.OPERATION,
        watershed.OPERATION,
        label.OPERATION,
        scale.OPERATION,
        threshold.OPERATION,
    )
}
