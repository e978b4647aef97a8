"""The registry: every operation, by name."""

from . import median

OPERATIONS = {
    operation.name: operation
    for operation in (
        median.OPERATION,
    )
}
