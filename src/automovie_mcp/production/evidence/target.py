"""What a frame shows and a review judges."""

import re
import unicodedata
from dataclasses import dataclass
from typing import Literal

from automovie_mcp.production.digests import fingerprint

Kind = Literal["shot", "rendition", "asset", "subject", "sequence", "film", "source", "design"]


@dataclass(frozen=True)
class Target:
    kind: Kind
    id: str
    """A rendition's id is its shot's; a subject's is `shot/node`."""

    def __str__(self) -> str:
        return f"{self.kind} {self.id}"

    def as_dict(self) -> dict[str, str]:
        return {"kind": self.kind, "id": self.id}


@dataclass(frozen=True)
class Drawable:
    kind: Literal["shot", "asset"]
    id: str


def slug(name: str) -> str:
    """What is left of a name that every disk accepts. Two names may share it."""
    return (
        re.sub(r"\W+", "-", unicodedata.normalize("NFKC", name).casefold()).strip("-")[:40] or "x"
    )


def file_stem(name: str) -> str:
    """A file name that only this name has, on disks that ignore case too."""
    if name == slug(name) and not re.fullmatch(r"con|prn|aux|nul|(com|lpt)\d", name):
        return name
    return f"{slug(name)}~{fingerprint(name)[:12]}"
