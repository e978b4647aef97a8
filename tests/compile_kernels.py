"""Builds cubins with no GPU: python -m tests.compile_kernels FOLDER

FOLDER has the kernel variants that a test run noted, by GPUIMG_TEST_VARIANTS. Every variant is built for
the newest target, since the simulator shows no typing faults, and one of each kernel for the oldest.
"""

import ast
import pickle
import sys
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np

import gpuimg_cli
from gpuimg_cli.backends.cuda import compiler

OLDEST, NEWEST = 75, 90


def defined_kernels():
    """(module, name) of each top-level function that is a kernel or builds one."""
    package = Path(gpuimg_cli.__file__).parent
    for path in package.rglob("*.py"):
        module = ".".join(path.relative_to(package.parent).with_suffix("").parts)
        for function in ast.parse(path.read_text()).body:
            text = ast.unparse(function)
            if isinstance(function, ast.FunctionDef) and ("@kernel" in text or "tiling.filter(" in text):
                yield module, function.name


def build(variant, arch):
    try:
        assert compiler.to_cubin(compiler.to_ptx(variant, arch), arch).startswith(b"\x7fELF")
    except Exception as error:
        return f"sm_{arch} {variant}: {error}"


def main(folder):
    variants = sorted(
        {each for file in folder.iterdir() for each in pickle.loads(file.read_bytes())}, key=repr
    )
    one_each = {variant.kernel[:2]: variant for variant in variants}
    faults = [f"no test launches {kernel}" for kernel in sorted(set(defined_kernels()) - set(one_each))]
    builds = [(variant, NEWEST) for variant in variants] + [
        (variant, OLDEST) for variant in one_each.values()
    ]
    with ProcessPoolExecutor() as pool:
        faults += filter(None, pool.map(build, *zip(*builds, strict=True), chunksize=4))
    print(f"{len(one_each)} kernels, {len(builds)} builds, NumPy {np.__version__}, {len(faults)} faults")
    sys.exit("\n".join(faults) or 0)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
