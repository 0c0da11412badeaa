"""`automovie render`: the cut as an MP4."""

import argparse
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from automovie_mcp.framework.errors import Refusal
from automovie_mcp.production.delivery.film import Progress, render_film
from automovie_mcp.production.delivery.receipt import receipt_path
from automovie_mcp.production.delivery.video import GUIDE
from automovie_mcp.production.project import Project
from automovie_mcp.production.store import Store


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("shot", nargs="?", help="with --draft: only this shot, untrimmed")
    parser.add_argument("--draft", action="store_true", help="don't wait for reviews")
    parser.add_argument(
        "--output", type=_mp4, metavar="FILE", help="where to write (default: in renders/)"
    )
    parser.add_argument("--scheduler", metavar="ADDRESS", help="render on this Dask cluster")


def run(args: argparse.Namespace) -> int:
    if args.shot and not args.draft:
        raise Refusal("delivery-blocked", "One shot is not a delivery; add --draft.", guide=GUIDE)
    store = Store(Project.find())
    options = {name: getattr(args, name) for name in ("draft", "shot", "output", "scheduler")}
    with _progress() as progress:
        made = render_film(store, progress=progress, **options)
    length = f"{made.frames / store.config.fps:.4g} s, {made.frames} frames"
    print(f"Wrote {made.path} ({length}, {made.reused} of them unchanged)")
    print(f"Wrote {receipt_path(made.path)}")
    return 0


def _mp4(text: str) -> Path:
    if not text.lower().endswith(".mp4"):
        raise argparse.ArgumentTypeError(f"{text} must end in .mp4")
    return Path(text).expanduser().absolute()


@contextmanager
def _progress() -> Iterator[Progress]:
    """A bar on a terminal. In a log, a line for each tenth."""
    if sys.stderr.isatty():
        from rich import console, progress

        with progress.Progress(console=console.Console(stderr=True), transient=True) as bar:
            task = bar.add_task("Rendering", total=None)
            yield lambda done, total: bar.update(task, completed=done, total=total)
        return
    told: set[int] = set()

    def tell(done: int, total: int) -> None:
        if 10 * done // total not in told:
            told.add(10 * done // total)
            print(f"Rendered {done} of {total} frames", file=sys.stderr, flush=True)

    yield tell
