"""Times `automovie compile` as a user runs it, in the example and in a big production."""

import argparse
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from big_production import write_production

from automovie_mcp.production.compiled.inputs import SETTLED_NS
from automovie_mcp.production.compiler.scaffold import create
from automovie_mcp.production.project import Project
from automovie_mcp.production.store import Store

COMMAND = [sys.executable, "-m", "automovie_mcp.cli.automovie", "compile"]


def compile_seconds(project: Project, before: Callable[[], object], runs: int = 3) -> float:
    times = []
    for _ in range(runs):
        before()
        began = time.perf_counter()
        done = subprocess.run(COMMAND, cwd=project.root, capture_output=True, text=True)
        times.append(time.perf_counter() - began)
        if done.returncode:
            sys.exit(done.stdout + done.stderr)
    return statistics.median(times)


def freshness_ms(project: Project, shot: str) -> float:
    store, times = Store(project), []
    for _ in range(500):
        began = time.perf_counter()
        store.shot(shot)
        times.append(time.perf_counter() - began)
    return 1000 * statistics.median(times)


def measure(project: Project, shot: str, clean_runs: int) -> dict[str, float]:
    def clean() -> None:
        shutil.rmtree(project.cache, ignore_errors=True)

    def edit() -> None:
        """Lengthens the lens of the first shot in the module."""
        path = project.root / Store(project).entry(shot).source.path
        text = re.sub(
            r"fov=([\d.]+)",
            lambda m: f"fov={float(m[1]) - 0.01:g}",
            path.read_text("utf-8"),
            count=1,
        )
        if text == path.read_text("utf-8"):
            sys.exit(f"{path} has no fov to edit.")
        path.write_text(text, encoding="utf-8")

    figures = {"from nothing (s)": compile_seconds(project, clean, clean_runs)}
    figures["one shot edited (s)"] = compile_seconds(project, edit)
    figures["nothing changed (s)"] = compile_seconds(project, lambda: None)
    figures["freshness, just after (ms)"] = freshness_ms(project, shot)
    time.sleep(SETTLED_NS / 1e9)
    figures["freshness, later (ms)"] = freshness_ms(project, shot)
    return figures


def resident_kb(pid: int) -> int:
    """Of a process and all below it. Pages that they share are counted in each."""
    with suppress(OSError):
        pages = int(Path(f"/proc/{pid}/statm").read_text().split()[1])
        tasks = Path(f"/proc/{pid}/task").glob("*/children")
        children = [int(child) for task in tasks for child in task.read_text().split()]
        return 4 * pages + sum(map(resident_kb, children))
    return 0


def peak(project: Project) -> tuple[float, float]:
    """Seconds and megabytes of a compile from nothing, workers included. Linux only."""
    shutil.rmtree(project.cache, ignore_errors=True)
    began, most = time.perf_counter(), 0
    with subprocess.Popen(COMMAND, cwd=project.root, stdout=subprocess.DEVNULL) as process:
        while process.poll() is None:
            most = max(most, resident_kb(process.pid))
            time.sleep(0.01)
    if process.returncode:
        sys.exit(f"{project.root} has errors.")
    return time.perf_counter() - began, most / 1024


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--shots", type=int, default=200)
    shots = parser.parse_args().shots
    with tempfile.TemporaryDirectory() as folder:
        example = create(Path(folder, "example"))
        compile_seconds(example, lambda: None, 1)  # So that the kernels are cached.
        more = shots - len(Store(example).summary().shots)
        small = measure(example, "answer", 3)
        print(f"{'':28}{'example':>10}{f'grown to {shots}':>16}{'ratio':>8}")
        grown = write_production(create(Path(folder, "grown")).root, more)
        for name, big in measure(grown, "answer", 1).items():
            print(f"{name:28}{small[name]:10.2f}{big:16.2f}{big / small[name]:8.2f}")
        packed = write_production(Path(folder, "packed"), shots, a_module=shots)
        clean, edited, *_ = measure(packed, "shot_000", 1).values()
        print(
            f"{shots} shots in one module: {clean:.1f} s from nothing, {edited:.2f} s for an edit"
        )
        if sys.platform == "linux":
            seconds, megabytes = peak(write_production(Path(folder, "crowd"), 1, (25, 40)))
            print(f"1,000 walking figures: {seconds:.1f} s, {megabytes:.0f} MB in all processes")


if __name__ == "__main__":
    main()
