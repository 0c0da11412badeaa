"""Writes productions of any size, for benchmarks. Run it as `big_production.py DIR SHOTS`."""

import sys
from pathlib import Path

from automovie_mcp.production.project import Project

SHOTS_A_SCENE = 5

_CAST = """\
from automovie_mcp.engine import Model, box, figure

WALKER = figure("walker", height=1.75)
CRATE = Model("crate", box("body", size=(0.8, 0.8, 0.8), color="#a67c52"))
"""

_IMPORTS = """\
from automovie_mcp.engine import Stage, grid, shot
from models.cast import CRATE, WALKER
"""

_SHOT = '''\


@shot(scene="scene-{scene}", seconds=4, subjects=["walker"], review=[0, 2])
def {name}(stage: Stage) -> None:
    """@evidence script/scene_{scene:03}.md#scene-{scene}"""
    stage.add("crate", CRATE, at=(2, 0, {depth}))
    walker = stage.add("walker", WALKER, at=(-2, 0, 0))
    walker.walk_to((1, 0, {depth}), start=0, end=3)
    stage.claim.distance("walker", "crate", when="closing", at_most=2)
    stage.camera.place(at=(0, 1.6, 8), look_at=(0, 1, 0), fov=40)
'''

_CROWD = """\
    crowd = stage.crowd("crowd", WALKER, grid({rows}, {columns}), at=(0, 0, -40))
    crowd.walk_to((0, 0, -36), start=0, end=4)
"""


def write_production(
    root: Path, shots: int, crowd: tuple[int, int] | None = None, *, a_module: int = 1
) -> Project:
    """Shots `shot_000`..., `a_module` to a file and five to a scene, all in the cut.

    `crowd` puts that many rows and columns of walking figures in every shot. If `root` is a
    production already, they are added to it.
    """
    config = root / "automovie.toml"
    start = config.read_text("utf-8") if config.exists() else 'title = "Big"\n'
    files = {"models/cast.py": _CAST, config.name: start}
    for scene, first in enumerate(range(0, shots, SHOTS_A_SCENE)):
        cues = []
        for number in range(first, min(first + SHOTS_A_SCENE, shots)):
            name = f"shot_{number:03}"
            text = _SHOT.format(name=name, scene=scene, depth=number / shots)
            extras = _CROWD.format(rows=crowd[0], columns=crowd[1]) if crowd else ""
            module = f"shots/shot_{number - number % a_module:03}.py"
            files[module] = files.get(module, _IMPORTS) + text + extras
            cues.append(f'    {{ shot = "{name}", fade_in = 0.25 }},\n')
        heading = f"### Scene {scene} {{#scene-{scene}}}"
        files[f"script/scene_{scene:03}.md"] = (
            f"{heading}\n\nShe walks to the crate in 3 seconds.\n"
        )
        files["automovie.toml"] += f'\n[[sequence]]\nid = "s{scene}"\nshots = [\n{"".join(cues)}]\n'
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text, encoding="utf-8")
    return Project.find(root)


if __name__ == "__main__":
    write_production(Path(sys.argv[1]), int(sys.argv[2]))
