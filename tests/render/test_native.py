"""Where kernels are kept, and what a start costs."""

import os
import subprocess
import sys
import tempfile

import pytest

from automovie_mcp.render import cache, native, warm_up

LOAD = """
import sys
import automovie_mcp.render as render
assert render.Rasterizer().version and "numpy" not in sys.modules
from automovie_mcp.render import native
native._kernel("maps")
assert "numba" not in sys.modules
"""
posix = pytest.mark.skipif(os.name != "posix", reason="folder modes")


@pytest.fixture
def homeless(tmp_path, monkeypatch):
    for name in "AUTOMOVIE_CACHE_DIR", "XDG_CACHE_HOME":
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("HOME", str(tmp_path / "missing"))
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    return tmp_path


def test_a_kernel_is_compiled_once_and_again_if_damaged(tmp_path):
    def start():
        variables = {"AUTOMOVIE_CACHE_DIR": str(tmp_path / "門 cache")}
        subprocess.run([sys.executable, "-c", LOAD], env=os.environ | variables, check=True)
        [file] = tmp_path.rglob("*.bin")
        return file, file.stat().st_mtime_ns, file.read_bytes()

    file, _, code = first = start()
    assert start() == first
    file.write_bytes(code[:-100])
    assert len(start()[2]) > len(code) - 100


@posix
def test_with_no_home_it_keeps_a_private_temporary_folder(homeless):
    cache.write("kernel.bin", b"code")
    [folder] = homeless.iterdir()
    assert folder.stat().st_mode & 0o777 == 0o700
    assert cache.read("kernel.bin") == b"code"


@posix
def test_code_is_never_taken_from_a_folder_that_others_can_write(homeless):
    cache.write("kernel.bin", b"code")
    [folder] = homeless.iterdir()
    folder.chmod(0o777)
    assert cache.read("kernel.bin") is None
    cache.write("other.bin", b"code")
    assert [file.name for file in folder.iterdir()] == ["kernel.bin"]


def test_warming_up_loads_every_kernel():
    warm_up().join()
    assert set(native._loaded) == set(native.KERNELS)
