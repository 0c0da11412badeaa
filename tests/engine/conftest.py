from contextlib import contextmanager

import pytest

from automovie_mcp.engine import EngineError, Model, box, hinge, shot, slider
from automovie_mcp.engine.build import build


@pytest.fixture
def built():
    """Build a staging function as a shot at 10 fps, so that frame 15 shows 1.5 s."""

    def run(staging, seconds=4, fps=10, subjects=(), **options):
        marked = shot(scene="a", seconds=seconds, subjects=subjects)(staging)
        return build(marked, fps=fps, **options)

    return run


@pytest.fixture
def refused():
    @contextmanager
    def expect(code, *words):
        with pytest.raises(EngineError) as caught:
            yield caught
        assert caught.value.code == code, caught.value.message
        for word in words:
            assert word in caught.value.message

    return expect


@pytest.fixture
def folder(tmp_path, monkeypatch):
    """A production's folder, with assets/ and sets/, as the working directory."""
    root = tmp_path / "my film é"
    (root / "assets").mkdir(parents=True)
    (root / "sets").mkdir()
    monkeypatch.chdir(root)
    return root


@pytest.fixture(scope="session")
def crate():
    return Model("crate", box("body"))


@pytest.fixture(scope="session")
def gate():
    swing = hinge("swing", limits=(0, 100), pivot=(-1, 0, 0))
    return Model(
        "gate",
        box("post", (0.2, 2, 0.2)),
        box("leaf", (2, 1.5, 0.1), at=(1, 0, 0), parent="post", joints=swing),
        box("bolt", 0.1, at=(0.8, 1, 0), parent="leaf", joints=slider("throw", limits=(0, 0.2))),
        landmarks={"tip": ("leaf", (1, 0, 0))},
    )
