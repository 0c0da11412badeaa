"""Kernels as machine code, cached for the user.

Numba's own cache needs Numba, which takes most of a second to import and start. Our kernels call
nothing outside themselves, so we keep their object code and load it with llvmlite alone.
"""

import ctypes
import functools
import hashlib
import os
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import llvmlite  # type: ignore[import-untyped]
import numpy as np
from llvmlite import binding as llvm
from numpy.typing import NDArray

from automovie_mcp.render import cache
from automovie_mcp.render.renderer import RenderError

KERNELS = ("maps", "rows", "occlusion", "bands", "glare")
Argument = NDArray[Any] | int

_lock = threading.Lock()
_loaded: dict[str, tuple[Callable[..., None], object]] = {}


def run(name: str, *arguments: Argument) -> None:
    """Call a kernel with contiguous arrays and integers. It runs without the GIL."""
    values = (
        ctypes.c_void_p(a.ctypes.data) if isinstance(a, np.ndarray) else ctypes.c_int64(a)
        for a in arguments
    )
    _kernel(name)(*values)


def load_all() -> None:
    for name in KERNELS:
        _kernel(name)


def _unlock() -> None:
    global _lock
    _lock = threading.Lock()


if hasattr(os, "register_at_fork"):  # A child forked during a warm-up would wait for ever.
    os.register_at_fork(after_in_child=_unlock)


def _kernel(name: str) -> Callable[..., None]:
    if name not in _loaded:
        with _lock:
            if name not in _loaded:
                for each, code in _object_code(name).items():
                    _loaded.setdefault(each, _link(code))
    return _loaded[name][0]


@functools.cache
def _processor() -> tuple[str, str]:
    """The CPU's name and features, which Numba's variables override."""
    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    name = os.environ.get("NUMBA_CPU_NAME") or llvm.get_host_cpu_name()
    features = ""
    if name != "generic":
        with suppress(RuntimeError):  # Some platforms can't list them.
            features = llvm.get_host_cpu_features().flatten()
    return name, os.environ.get("NUMBA_CPU_FEATURES", features)


def machine() -> Any:
    name, features = _processor()
    target = llvm.Target.from_triple(llvm.get_process_triple())
    reloc = "static" if target.name.startswith("x86") else "default"
    return target.create_target_machine(
        name, features, opt=3, reloc=reloc, codemodel="jitdefault", jit=True
    )


def _link(code: bytes) -> tuple[Callable[..., None], object]:
    """The function in object code, and the engine that keeps it in memory."""
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), machine())
    engine.add_object_file(llvm.ObjectFileRef.from_data(code))
    engine.finalize_object()
    return ctypes.CFUNCTYPE(None)(engine.get_function_address("automovie_kernel")), engine


@functools.cache
def _key() -> str:
    here = Path(__file__).parent
    sources = [here / "layout.py", here / "native.py", *sorted((here / "kernels").glob("*.py"))]
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in sources))
    digest.update(repr((_processor(), llvm.get_process_triple(), llvmlite.__version__)).encode())
    return digest.hexdigest()[:20]


def _object_code(name: str) -> dict[str, bytes]:
    """One kernel's code, and that of any that were compiled along with it."""
    if code := cache.read(f"{name}-{_key()}.bin"):
        return {name: code}
    # Measuring what is visible takes only `maps`, so a first compile doesn't wait for the rest.
    names = KERNELS[:1] if name == KERNELS[0] else KERNELS[1:]
    # In a process of its own, Numba holds neither our GIL nor our memory, and we can exit any time.
    done = subprocess.run(
        [sys.executable, "-P", "-m", "automovie_mcp.render.kernels.build", *names],
        env=os.environ
        | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path)), "NUMBA_DISABLE_JIT": "0"},
        stdin=subprocess.DEVNULL,
        capture_output=True,
        check=False,
    )
    if done.returncode:
        reason = done.stderr.decode(errors="replace").strip()[-2000:] or f"exit {done.returncode}"
        raise RenderError(f"The renderer's kernels could not be compiled: {reason}")
    lines = done.stdout.decode(errors="replace").splitlines()[-len(names) :]
    return dict(zip(names, map(bytes.fromhex, lines), strict=True))


def keep(name: str, code: bytes) -> None:
    cache.write(f"{name}-{_key()}.bin", code)
