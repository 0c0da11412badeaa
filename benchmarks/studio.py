"""Frames a second while dragging in the example, counted in real Chromium.

    python benchmarks/studio.py [--seconds 4] [--nodes 0]

The pointer circles at 60 Hz. A frame counts once the page has painted it with a new revision, and
its lag runs from the pointer position that it shows to that moment.
"""

import argparse
import json
import re
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

from automovie_mcp.production.compiler.scaffold import create

GRAB = """async () => {
  const { post, state } = await import("/page/api.js");
  const box = document.getElementById("picture").getBoundingClientRect();
  for (let step = 0; step < 600; step++) {
    const [x, y] = [Math.sin, Math.cos].map((wave) => 0.5 + (step / 1400) * wave(step));
    const hit = await post("/pick", { x, y, aspect: box.width / box.height });
    if (hit.node) return [box.left + x * box.width, box.top + y * box.height];
  }
}"""

DRAG = """async ([x, y, seconds]) => {
  const { watch } = await import("/page/api.js");
  const viewport = document.getElementById("viewport");
  const frames = [];
  let moved, shown, revision;
  const send = window.fetch;
  const asked = [];
  window.fetch = (path, options) => {
    if (path === "/call") shown = moved;
    if (path === "/frame") asked.push(shown);
    return send(path, options);
  };
  watch(["frame"], ({ frame }) => {
    const since = asked.shift();
    const now = performance.now();
    if (since && frame.revision !== revision) {
      frames.push({ now, lag: now - since, width: document.getElementById("picture").width });
    }
    revision = frame.revision;
  });
  const timer = setInterval(() => {
    moved = performance.now();
    const [clientX, clientY] = [x + 80 * Math.sin(moved / 300), y + 25 * Math.sin(moved / 200)];
    viewport.dispatchEvent(new PointerEvent("pointermove", { clientX, clientY }));
  }, 1000 / 60);
  await new Promise((done) => setTimeout(done, 1000 * seconds));
  clearInterval(timer);
  return frames;
}"""


def measure(browser, url, width, height, view, seconds):
    with browser.new_context(viewport={"width": width, "height": height}) as context:
        page = context.new_page()
        page.goto(url)
        page.locator("#compile-state", has_not_text="Compiling").wait_for(timeout=120_000)
        page.locator("#veil").wait_for(state="hidden", timeout=120_000)
        page.get_by_role("button", name=view, exact=True).click()
        page.wait_for_timeout(1000)
        x, y = page.evaluate(GRAB)
        page.mouse.move(x, y)
        page.mouse.down()
        page.wait_for_timeout(600)
        frames = page.evaluate(DRAG, [x, y, seconds])
        page.keyboard.press("Escape")
        page.wait_for_timeout(300)
        full = page.locator("#picture").bounding_box()
    rate = 1000 * (len(frames) - 1) / (frames[-1]["now"] - frames[0]["now"])
    lag, drawn = (statistics.median(frame[key] for frame in frames) for key in ("lag", "width"))
    print(
        f"{width}x{height} window, {view.lower():4} view: {rate:5.1f} frames/s, {lag:3.0f} ms lag, "
        f"drawn {drawn:.0f} px wide for a {full['width']:.0f}x{full['height']:.0f} viewport"
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--seconds", type=float, default=4, help="of each drag")
    parser.add_argument("--nodes", type=int, default=0, help="to add to the example's set")
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, sync_playwright() as driver:
        root = Path(folder, "film")
        create(root)
        yard = json.loads((root / "sets/yard.json").read_text(encoding="utf-8"))
        yard["nodes"] += [
            {
                "id": f"extra-{n}",
                "model": "gate",
                "at": [n % 40 - 20, 0, -9 - n // 40],
                "scale": 0.2,
            }
            for n in range(args.nodes)
        ]
        (root / "sets/yard.json").write_text(json.dumps(yard), encoding="utf-8")
        command = [sys.executable, "-m", "automovie_mcp.cli.automovie", "studio", "--no-browser"]
        with subprocess.Popen(command, cwd=root, stdout=subprocess.PIPE, text=True) as studio:
            try:
                url = next(m[0] for line in studio.stdout if (m := re.search(r"http\S+", line)))
                browser = driver.chromium.launch(executable_path=shutil.which("chromium"))
                for case in (1280, 720, "Set"), (1440, 900, "Set"), (1440, 900, "Shot"):
                    measure(browser, url, *case, args.seconds)
            finally:
                studio.terminate()


if __name__ == "__main__":
    main()
