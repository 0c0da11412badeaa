"""Times the commands that read a whole production, as a user runs them. Linux only."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import trimesh
from big_production import write_production

from automovie_mcp.production.compiler.scaffold import create
from automovie_mcp.production.project import Project
from automovie_mcp.production.store import Store

sys.path.append(str(Path(__file__).parents[1] / "tests"))
from films import review_all

AUTOMOVIE = [sys.executable, "-m", "automovie_mcp.cli.automovie"]
# A child's peak memory counts its parent's at the fork, so a small process starts each command.
PEAK = """
import resource, subprocess, sys
done = subprocess.run(sys.argv[1:], capture_output=True, text=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024)
sys.exit(done.stdout + done.stderr if done.returncode else 0)
"""


def timed(project: Project, command: str, note: str = "") -> float:
    began = time.perf_counter()
    words = [sys.executable, "-c", PEAK, *AUTOMOVIE, *command.split()]
    megabytes = float(subprocess.check_output(words, cwd=project.root))
    seconds = time.perf_counter() - began
    print(f"  {command + note:32}{seconds:7.2f} s {megabytes:6.0f} MB", flush=True)
    return seconds


def deliver(title: str, project: Project) -> None:
    print(f"{title}, on {os.cpu_count()} cores")
    timed(project, "compile")
    timeline = Store(project).timeline()
    review_all(project)
    seconds = timed(project, "render")
    length = timeline.frames / timeline.fps
    print(f"    {length:.1f} s of film: {length / seconds:.2f}x real time")
    timed(project, "render", ", unchanged")
    for command in ("verify", "status", "export", f"inspect {timeline.clips[0].shot}"):
        timed(project, command)


def with_boulder(project: Project) -> Project:
    """Stages an imported GLB of 1.3 million triangles in the first shot."""
    (project.root / "assets").mkdir()
    boulder = trimesh.creation.icosphere(8).apply_translation((0, 1, 0))
    boulder.export(project.root / "assets/boulder.glb")
    shot = project.root / "shots/shot_000.py"
    text = shot.read_text("utf-8").replace("grid,", "load_model,")
    staged = (
        '    stage.add("boulder", load_model("boulder", "assets/boulder.glb"), at=(0, 0, -3))\n'
    )
    shot.write_text(text + staged, "utf-8")
    return project


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        deliver("The example", create(Path(folder, "example")))
        deliver("5 plain shots", write_production(Path(folder, "short"), 5))
        deliver("50 plain shots", write_production(Path(folder, "long"), 50))
        deliver("1,000 walking figures", write_production(Path(folder, "crowd"), 1, (25, 40)))
        deliver("1.3 million triangles", with_boulder(write_production(Path(folder, "mesh"), 1)))


if __name__ == "__main__":
    main()
