"""Paths from callers, held inside one folder."""

import os
from pathlib import Path, PureWindowsPath

from automovie_mcp.framework.errors import Refusal, shorten

NAME_BYTES = 255
PATH_CHARACTERS = 4096


class Workspace:
    """A folder that a caller's paths can't leave, by `..`, by being absolute, or by a symlink."""

    def __init__(self, root: str | os.PathLike[str]) -> None:
        self.root = Path(root).resolve()

    def resolve(self, path: str | os.PathLike[str]) -> Path:
        """The real, absolute place that `path` names. It need not exist.

        A backslash separates folders on every system, so a path means the same everywhere.
        """
        text = os.fspath(path)
        if len(text) > PATH_CHARACTERS:
            raise _refuse(text, f"is longer than {PATH_CHARACTERS} characters")
        if os.name != "nt" and PureWindowsPath(text).is_absolute() and not text.startswith("/"):
            raise _refuse(text, "names a drive outside the workspace")
        named = Path(text if isinstance(path, Path) else text.replace("\\", "/"))
        if named.parts[:1] == ("~",):
            raise _refuse(text, "names a home folder, outside the workspace")
        try:
            if any(len(part.encode()) > NAME_BYTES for part in named.parts):
                raise _refuse(text, f"has a name longer than {NAME_BYTES} bytes")
            real = (self.root / named).resolve()
            # At a loop of links, resolve() may give up and leave the rest unresolved.
            if any(step.is_symlink() for step in (real, *real.parents)):
                raise _refuse(text, "passes through a loop of links")
        except (OSError, RuntimeError, ValueError):
            raise _refuse(text, "can't be followed to a file") from None
        if not real.is_relative_to(self.root):
            raise _refuse(text, "leads outside the workspace")
        return real

    def relative(self, path: str | os.PathLike[str]) -> str:
        """`path` as results and stored files give it: from the root, with forward slashes."""
        return self.resolve(path).relative_to(self.root).as_posix()


def _refuse(path: str, fault: str) -> Refusal:
    return Refusal(
        "path_outside_workspace",
        f"The path {shorten(path)!r} {fault}. Give a path inside the workspace, relative to it.",
    )
