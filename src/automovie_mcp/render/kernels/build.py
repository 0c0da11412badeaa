"""The program that compiles kernels: it caches each one named, and prints its code in hex."""

import sys
from collections.abc import Callable
from importlib import import_module
from typing import Any

from llvmlite import binding as llvm  # type: ignore[import-untyped]
from numba import cfunc, types

from automovie_mcp.render import native
from automovie_mcp.render.kernels.lanes import OPTIONS


def optimized(kernel: Callable[..., None], arguments: tuple[Any, ...], machine: Any) -> Any:
    """A module whose one export is `automovie_kernel`."""
    compiled = cfunc(types.void(*arguments), **OPTIONS)(kernel)
    module = llvm.parse_assembly(compiled.inspect_llvm())
    for value in (*module.functions, *module.global_variables):
        if value.name == compiled.native_name:
            value.name = "automovie_kernel"
        elif not value.is_declaration:
            value.linkage = "internal"
    # Seeing that no routine can raise, LLVM drops Numba's error reporting, which needs Numba.
    builder = llvm.create_pass_builder(machine, llvm.create_pipeline_tuning_options(speed_level=2))
    builder.getModulePassManager().run(module, builder)
    outside = [
        value.name
        for value in (*module.functions, *module.global_variables)
        if value.is_declaration and not value.name.startswith("llvm.")
    ]
    if outside:
        raise RuntimeError(f"The kernel {kernel.__module__} must not use {', '.join(outside)}.")
    return module


def main(names: list[str]) -> None:
    machine, codes = native.machine(), []
    for name in names:
        source = import_module(f"automovie_mcp.render.kernels.{name}")
        codes.append(machine.emit_object(optimized(source.kernel, source.ARGUMENTS, machine)))
        native.keep(name, codes[-1])
    # Only now, so that all are cached even if whoever asked has gone.
    print(*(code.hex() for code in codes), sep="\n")


if __name__ == "__main__":
    main(sys.argv[1:])
