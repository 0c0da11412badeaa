"""Kernels as machine code, cached for the user.

Numba's own cache needs Numba, which takes most of a second to import and start. Our kernels call
nothing outside themselves, so we keep their object code and load it with llvmlite alone.
"""

import ctypes
import hashlib
import os
import sys
import tempfile
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import Any

import llvmlite
import numpy as np
from llvmlite import binding as llvm
from numpy.typing import NDArray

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


def _kernel(name: str) -> Callable[..., None]:
    if name not in _loaded:
        with _lock:
            if name not in _loaded:
                _loaded[name] = _link(_object_code(name))
    return _loaded[name][0]


@cache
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


def _machine() -> Any:
    name, features = _processor()
    target = llvm.Target.from_triple(llvm.get_process_triple())
    reloc = "static" if target.name.startswith("x86") else "default"
    return target.create_target_machine(
        name, features, opt=3, reloc=reloc, codemodel="jitdefault", jit=True
    )


def _link(code: bytes) -> tuple[Callable[..., None], object]:
    """The function in object code, and the engine that keeps it in memory."""
    engine = llvm.create_mcjit_compiler(llvm.parse_assembly(""), _machine())
    engine.add_object_file(llvm.ObjectFileRef.from_data(code))
    engine.finalize_object()
    return ctypes.CFUNCTYPE(None)(engine.get_function_address("automovie_kernel")), engine


def _compile(name: str) -> bytes:
    from automovie_mcp.render.kernels.build import optimized

    source = import_module(f"automovie_mcp.render.kernels.{name}")
    machine = _machine()
    return bytes(machine.emit_object(optimized(source.kernel, source.ARGUMENTS, machine)))


@cache
def _key() -> str:
    here = Path(__file__).parent
    sources = [here / "layout.py", here / "native.py", *sorted((here / "kernels").glob("*.py"))]
    digest = hashlib.sha256(b"".join(path.read_bytes() for path in sources))
    digest.update(repr((_processor(), llvm.get_process_triple(), llvmlite.__version__)).encode())
    return digest.hexdigest()[:20]


def _object_code(name: str) -> bytes:
    """A cached file is the code's SHA-256, then the code. A damaged one is compiled again."""
    file = f"{name}-{_key()}.bin"
    for folder in cache_folders():
        with suppress(OSError):
            data = (folder / file).read_bytes()
            if hashlib.sha256(data[32:]).digest() == data[:32]:
                return data[32:]
    code = _compile(name)
    for folder in cache_folders():
        partial = folder / f"{file}.{os.getpid()}.tmp"
        try:
            partial.write_bytes(hashlib.sha256(code).digest() + code)
            partial.replace(folder / file)
            break
        except OSError:
            with suppress(OSError):
                partial.unlink()
    return code


def cache_folders() -> Iterator[Path]:
    """Folders that may hold kernels, best first. They hold code, so only private ones count."""
    user = os.getuid() if hasattr(os, "getuid") else None
    for choose in _chosen_folder, _user_folder, _temporary_folder:
        with suppress(OSError, RuntimeError, KeyError):
            folder = choose()
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            status = folder.lstat()
            if user is None or (status.st_uid == user and not status.st_mode & 0o022):
                yield folder


def _chosen_folder() -> Path:
    return Path(os.environ["AUTOMOVIE_CACHE_DIR"]) / "kernels"


def _user_folder() -> Path:
    base = os.environ.get("LOCALAPPDATA" if os.name == "nt" else "XDG_CACHE_HOME")
    if not base:
        home = Path.home().resolve(strict=True)
        base = str(home / ("Library/Caches" if sys.platform == "darwin" else ".cache"))
    return Path(base) / "automovie-mcp" / "kernels"


def _temporary_folder() -> Path:
    user = os.getuid() if hasattr(os, "getuid") else "kernels"
    return Path(tempfile.gettempdir()) / f"automovie-mcp-{user}"
