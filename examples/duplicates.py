"""Finds duplicate files: workspace paths, progress, cancellation and jobs.

    automovie-mcp call compare --target examples/duplicates.py:Duplicates --workspace DIR \
        --json '{"first": "a.txt", "second": "b.txt"}'
    automovie-mcp serve examples/duplicates.py:Duplicates --workspace DIR
"""

import hashlib
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Self

from automovie_mcp import Context, JobReport, Jobs, Refusal, Workspace, serve, tool

LISTED = 50


@dataclass
class Comparison:
    same: bool


@dataclass
class Copies:
    size: int
    """Bytes in each."""
    paths: list[str]


@dataclass
class Survey:
    wasted: int
    """Bytes that keeping one of each would free."""
    copies: list[Copies]
    """The most wasteful first, up to 50."""
    unreadable: int
    """Files that could not be read."""


class Duplicates:
    """Finds files with the same content. `scan` starts a search, and `report` says how it went.

    Paths are relative to the workspace. Nothing is ever changed or deleted.
    """

    def __init__(self, workspace: Path = Path()) -> None:
        self._workspace = Workspace(workspace)
        self._jobs = Jobs()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._jobs.close()

    @tool(read_only=True, concurrent=True)
    def compare(self, first: str, second: str, context: Context) -> Comparison:
        """Say whether two files have the same content.

        Args:
            first: One file.
            second: The other.
        """
        digests = set()
        for name in (first, second):
            path = self._workspace.resolve(name)
            if not path.is_file():
                raise Refusal("file_missing", f"{name} is not a file.")
            digests.add(_digest(path, context))
        return Comparison(same=len(digests) == 1)

    @tool(read_only=True, starts_job=True)
    def scan(self, folder: str = ".") -> JobReport:
        """Start searching a folder, and all below it. Follow the job with `report`.

        Args:
            folder: Where to search.
        """
        root = self._workspace.resolve(folder)
        if not root.is_dir():
            raise Refusal("folder_missing", f"{folder} is not a folder.")
        return self._jobs.start("scan", lambda context: self._survey(root, context)).report()

    @tool(read_only=True)
    def report(self, job_id: str) -> JobReport:
        """Say how far a scan has got, with its result once it has completed.

        Args:
            job_id: From `scan`.
        """
        return self._jobs.get(job_id).report()

    @tool(idempotent=True, destructive=False)
    def cancel(self, job_id: str) -> JobReport:
        """Stop a scan.

        Args:
            job_id: From `scan`.
        """
        self._jobs.cancel(job_id)
        return self.report(job_id)

    def _survey(self, root: Path, context: Context) -> Survey:
        by_size = defaultdict(list)
        for path in root.rglob("*"):
            context.raise_if_cancelled()
            with suppress(OSError):
                if path.is_file() and not path.is_symlink() and (size := path.stat().st_size):
                    by_size[size].append(path)
        suspects = [(size, p) for size, paths in by_size.items() if len(paths) > 1 for p in paths]
        alike, unreadable = defaultdict(list), 0
        for done, (size, path) in enumerate(suspects, 1):
            try:
                alike[size, _digest(path, context)].append(self._workspace.relative(path))
            except OSError:
                unreadable += 1
            context.progress(done, len(suspects))
        copies = [Copies(size, sorted(paths)) for (size, _), paths in alike.items() if paths[1:]]
        copies.sort(key=_waste, reverse=True)
        return Survey(sum(map(_waste, copies)), copies[:LISTED], unreadable)


def _waste(copies: Copies) -> int:
    return copies.size * (len(copies.paths) - 1)


def _digest(path: Path, context: Context) -> bytes:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(1 << 20):
            context.raise_if_cancelled()
            digest.update(block)
    return digest.digest()


if __name__ == "__main__":
    serve(Duplicates)
