"""The `gpuimg` process."""

import contextlib
import os
import sys
from typing import NoReturn


def main() -> NoReturn:
    # Nothing here multiplies matrices, and OpenBLAS would start a thread for each core.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

    from .cli import gpuimg
    from .formats import atomic

    try:
        gpuimg(prog_name="gpuimg")
    except SystemExit as exit:
        status = exit.code
    finally:
        atomic.abandon()
    for file in (sys.stdout, sys.stderr):
        with contextlib.suppress(OSError):
            file.flush()
    # Leave at once: after Ctrl-C no thread is waited for, and a short run skips the interpreter's clean-up.
    os._exit(status if isinstance(status, int) else 1)


if __name__ == "__main__":
    main()
