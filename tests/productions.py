"""Productions for tests: a compiled copy of the example, or a tiny one written on the spot."""

import atexit
import shutil
import subprocess
import sys
import tempfile
import textwrap
from functools import cache
from pathlib import Path

from automovie_mcp.production.compiler.run import compile_production
from automovie_mcp.production.compiler.scaffold import create
from automovie_mcp.production.project import Project

CONFIG = """\
title = "Tiny"
fps = 12
width = 160
height = 90
"""
SCRIPT = """\
# Tiny

### The yard {#yard}

A crate stands in a yard.
"""
MODELS = """\
from automovie_mcp.engine import Model, box

CRATE = Model("crate", box("body", size=(1, 1, 1), color="#a67c52"))
"""


def shot_module(name="still", body="", *, top="", scene="yard", doc=None, **contract):
    """A module with one shot of `crate`. `body` follows its staging; `top` is above the shot."""
    contract = {"scene": scene, "seconds": 2, "subjects": ["crate"], "review": [0]} | contract
    arguments = ", ".join(f"{key}={value!r}" for key, value in contract.items())
    doc = f"@evidence script/001.md#{scene}" if doc is None else doc
    return (
        "from automovie_mcp.engine import *\n"
        "from models.crate import CRATE\n"
        f"{textwrap.dedent(top)}\n"
        f"@shot({arguments})\n"
        f"def {name}(stage):\n"
        f'    """{doc}"""\n'
        '    crate = stage.add("crate", CRATE)\n'
        "    stage.camera.place(at=(0, 1.5, 6), look_at=(0, 0.5, 0))\n"
        f"{textwrap.indent(textwrap.dedent(body), '    ')}\n"
    )


def write(root, files):
    """Write text or bytes by relative path; None removes the file."""
    for name, content in files.items():
        path = Path(root) / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if content is None:
            path.unlink(missing_ok=True)
        else:
            path.write_bytes(content.encode() if isinstance(content, str) else content)


def tiny(root, files=None, *, compiled=True):
    """160x90 at 12 fps: the scene `yard`, the model `crate`, and the shot `still`, which is the
    sequence `main`. `files` adds to these or replaces them."""
    defaults = {
        "automovie.toml": CONFIG + '[[sequence]]\nid = "main"\nshots = ["still"]\n',
        "script/001.md": SCRIPT,
        "models/crate.py": MODELS,
        "shots/still.py": shot_module(),
    }
    write(root, defaults | (files or {}))
    project = Project.find(root)
    if compiled:
        compile_production(project)
    return project


def example(root):
    """A compiled copy of the example. It is compiled once for each test process."""
    master = _master()
    report = compile_production(master)
    assert report.ok, "\n".join(map(str, report.findings))
    shutil.copytree(master.root, root, dirs_exist_ok=True)
    return Project.find(root)


@cache
def _master():
    folder = tempfile.mkdtemp(prefix="automovie-example-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    return create(folder)


AUTOMOVIE = [sys.executable, "-m", "automovie_mcp.cli.automovie"]


def automovie(*arguments, cwd, **options):
    """Run the command line in a process of its own."""
    command = [*AUTOMOVIE, *map(str, arguments)]
    return subprocess.run(command, cwd=cwd, capture_output=True, encoding="utf-8", **options)
