"""Machine code for this CPU from traced instructions, by the LLVM that Numba comes with.

Numba itself is left out: it takes several times as long to import, and to compile a small loop.
"""

import functools
import logging
import threading
from collections.abc import Callable
from typing import Any

import llvmlite.binding as llvm
from llvmlite import ir

from ..timing import ONCE
from . import cache
from .values import Target

_compiling = threading.Lock()
_log = logging.getLogger("gpuimg")


def load(variant: object, trace: Callable[[Any, str], None]) -> int:
    """The address of a function. If the cache lacks it, `trace(module, name)` is called to define it."""
    return link(variant, functools.partial(_traced, trace))


def link(variant: object, build: Callable[[str], Any]) -> int:
    """The same, where `build(name)` gives the module, parsed and optimised."""
    with ONCE.measure("compile"), _compiling:
        machine, engine = _toolchain()
        name = (
            f"native_{cache.key(variant, llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten())}"
        )
        if not engine.get_function_address(name):
            if not (code := cache.read(cache.folder() / name)):
                _log.info("Compiling for this CPU. The code is kept for later runs.")
                cache.write(cache.folder() / name, code := machine.emit_object(build(name)))
            engine.add_object_file(llvm.ObjectFileRef.from_data(code))
            engine.finalize_object()
        return engine.get_function_address(name)


@functools.cache
def _toolchain() -> tuple[Any, Any]:
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    cpu, features = llvm.get_host_cpu_name(), llvm.get_host_cpu_features().flatten()
    target = llvm.Target.from_triple(llvm.get_process_triple())
    machine = target.create_target_machine(cpu, features, opt=3, jit=True)
    return machine, llvm.create_mcjit_compiler(llvm.parse_assembly(""), machine)


def _traced(trace: Callable[[Any, str], None], name: str) -> Any:
    Target.arch, module, machine = 0, ir.Module(), _toolchain()[0]
    trace(module, name)
    module.triple, module.data_layout = machine.triple, str(machine.target_data)
    parsed = llvm.parse_assembly(str(module))
    passes = llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options(speed_level=3))
    passes.getModulePassManager().run(parsed, passes)
    return parsed
