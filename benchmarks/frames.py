"""Frames against Mesa llvmpipe, in one run: `python benchmarks/frames.py`.

The comparison needs `pip install moderngl` and Mesa's EGL. The rest needs neither.
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from trial_scene import HEIGHT, WIDTH, crowd_snapshot, trial_snapshot, triangle_count

from automovie_mcp.render import PASSES, Rasterizer, encode_png, visibility

FIRST_FRAME = """
import time
start = time.perf_counter()
from trial_scene import *
from automovie_mcp.render import Rasterizer
Rasterizer().render(trial_snapshot(), WIDTH, HEIGHT)
print(time.perf_counter() - start)
"""
CROWD_MEMORY = """
from trial_scene import *
from automovie_mcp.render import Rasterizer
Rasterizer().render(crowd_snapshot(), WIDTH, HEIGHT)
print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
"""


def milliseconds(*jobs, runs=15):
    """Each job's median. They take turns, so that a busy moment costs all of them alike."""
    times = [[] for _ in jobs]
    for _ in range(runs + 1):
        for job, taken in zip(jobs, times, strict=True):
            start = time.perf_counter()
            job()
            taken.append(1000 * (time.perf_counter() - start))
    return [statistics.median(taken[1:]) for taken in times]


def in_new_process(code, **variables):
    command, folder = [sys.executable, "-c", code], Path(__file__).parent
    return float(subprocess.check_output(command, cwd=folder, env=os.environ | variables))


def draw(snapshot, pass_="beauty"):
    return Rasterizer().render(snapshot, WIDTH, HEIGHT, pass_)


def compare(snapshot, runs):
    def stored():
        picture = draw(snapshot)
        return picture.digest, encode_png(picture.pixels)

    print(f"{triangle_count(snapshot):,} triangles, {WIDTH}x{HEIGHT}")
    jobs = [lambda: draw(snapshot), stored]
    try:
        from llvmpipe import Llvmpipe

        peer = Llvmpipe(snapshot, WIDTH, HEIGHT)
        jobs += [peer.draw, peer.png]
    except Exception as error:  # moderngl raises a bare Exception when there is no EGL.
        print(f"  no llvmpipe to compare with: {error}")
    times = milliseconds(*jobs, runs=runs)
    for index, label in enumerate(["pixels", "with PNG (and our digest)"]):
        ours, theirs = times[index], times[index + 2 :: 2]
        against = "".join(f"   {peer.name}: {t:.1f} ms, {t / ours:.1f}x" for t in theirs)
        print(f"  {label:26}{ours:7.1f} ms{against}")


def main():
    trial, crowd = trial_snapshot(), crowd_snapshot()
    compare(trial, runs=15)
    compare(trial_snapshot(detail=10), runs=5)
    for pass_ in PASSES[1:]:
        print(f"{pass_} pass: {milliseconds(lambda p=pass_: draw(trial, p), runs=5)[0]:.1f} ms")
    [seen] = milliseconds(lambda: visibility(trial, WIDTH / HEIGHT, ["thing-40"]))
    print(f"one subject's visibility: {seen:.2f} ms")
    [drawn] = milliseconds(lambda: draw(crowd), runs=5)
    print(f"1,000 figures, {triangle_count(crowd):,} triangles: {drawn:.0f} ms")
    if sys.platform == "linux":
        print(f"  peak memory of the whole process: {in_new_process(CROWD_MEMORY) / 1024:.0f} MB")
    with tempfile.TemporaryDirectory() as empty:
        folders = {"AUTOMOVIE_CACHE_DIR": empty}
        for label in "compiling the kernels", "with kernels cached":
            print(
                f"imports to first frame, {label}: {in_new_process(FIRST_FRAME, **folders):.2f} s"
            )


if __name__ == "__main__":
    main()
