"""What a frame shows and a review judges."""

import hashlib
import json
import re
import unicodedata
from dataclasses import dataclass
from typing import Literal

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


def fingerprint(*parts: object) -> str:
    """A digest of plain JSON values."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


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
