"""Renditions on disk: `renditions/<shot>/<id>/` holds a receipt and the frames, and never changes.

`renditions/<shot>/current.json` names the one in use. A reroll adds a folder and moves that name.
"""

import json
import re
from dataclasses import asdict, dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from automovie_mcp.framework.errors import Refusal
from automovie_mcp.framework.files import write_atomic
from automovie_mcp.production.compiled.entries import Shot
from automovie_mcp.production.digests import fingerprint
from automovie_mcp.production.evidence.target import file_stem

if TYPE_CHECKING:
    from automovie_mcp.render import Pixels

GUIDE = "AUTOMOVIE_REPAINT"
FORMAT = 1
RECEIPT = "receipt.json"


@dataclass(frozen=True)
class Order:
    """All that a rendition was asked to be. Equal orders are the same rendition."""

    shot: str
    source: str
    """The digest of the compiled content that was painted over."""
    model: str
    settings: dict[str, Any]
    """The adapter's own parameters, such as its steps."""
    prompt: str
    seed: int
    strength: float
    references: dict[str, str]
    """Each reference's path in the production, and its file's SHA-256."""
    width: int
    height: int
    fps: int

    @cached_property
    def id(self) -> str:
        return fingerprint(asdict(self))[:16]


@dataclass(frozen=True)
class Rendition:
    root: Path
    order: Order
    renderer: str
    inputs: str
    """One digest over the beauty and depth frames that the adapter was given."""
    frames: tuple[str, ...]
    """Each frame's pixel digest."""

    @cached_property
    def fingerprint(self) -> str:
        return fingerprint(self.order.id, self.frames)

    @property
    def folder(self) -> str:
        return f"{_home(self.order.shot)}/{self.order.id}"

    def is_of(self, shot: Shot) -> bool:
        """Whether it was painted from the shot as it is now."""
        order = self.order
        return (order.source, order.width, order.height) == (shot.digest, shot.width, shot.height)

    def path(self, index: int) -> str:
        return f"{self.folder}/{frame_name(index)}"

    def receipt(self) -> str:
        made = {"renderer": self.renderer, "inputs": self.inputs, "frames": self.frames}
        stored = {"format": FORMAT, "order": asdict(self.order), **made}
        return json.dumps(stored, indent=1, ensure_ascii=False) + "\n"

    def pixels(self, index: int) -> "Pixels":
        """One frame, checked against the receipt."""
        from automovie_mcp import render

        try:
            pixels = render.decode_png((self.root / self.path(index)).read_bytes())
        except (OSError, render.RenderError):
            raise _damaged(self.path(index), "is missing or cut off") from None
        if render.pixel_digest(pixels) != self.frames[index]:
            raise _damaged(self.path(index), "is not the picture that its receipt names")
        return pixels


def frame_name(index: int) -> str:
    return f"{index:05d}.png"


def pointer_path(shot: str) -> str:
    return f"{_home(shot)}/current.json"


def _home(shot: str) -> str:
    return f"renditions/{file_stem(shot)}"


class Renditions:
    def __init__(self, root: Path) -> None:
        self.root = root

    def current(self, shot: str) -> Rendition | None:
        """The rendition in use, whatever it was painted from: see `is_of`."""
        path = pointer_path(shot)
        pointer = self._read(path)
        if pointer is None:
            return None
        name = str(pointer.get("rendition"))
        rendition = self.find(shot, name) if re.fullmatch("[0-9a-f]{16}", name) else None
        if rendition is None:
            raise _damaged(path, "names a rendition that isn't there")
        return rendition

    def find(self, shot: str, name: str) -> Rendition | None:
        path = f"{_home(shot)}/{name}/{RECEIPT}"
        stored = self._read(path)
        if stored is None:
            return None
        try:
            order, frames = Order(**stored["order"]), tuple(stored["frames"])
            rendition = Rendition(self.root, order, stored["renderer"], stored["inputs"], frames)
        except (KeyError, TypeError):
            raise _damaged(path, "is not a rendition's receipt") from None
        if (order.shot, order.id) != (shot, name):
            raise _damaged(path, "was edited")
        return rendition

    def use(self, rendition: Rendition) -> None:
        pointer = json.dumps({"format": FORMAT, "rendition": rendition.order.id}, indent=1) + "\n"
        write_atomic(self.root / pointer_path(rendition.order.shot), pointer)

    def _read(self, path: str) -> dict[str, Any] | None:
        try:
            stored = json.loads((self.root / path).read_bytes())
        except FileNotFoundError:
            return None
        except ValueError as error:
            raise _damaged(path, f"is cut off, or has merge markers ({error})") from None
        if not isinstance(stored, dict) or stored.get("format") != FORMAT:
            raise _damaged(path, f"is not in format {FORMAT}, the one that this release reads")
        return stored


def _damaged(path: str, fault: str) -> Refusal:
    message = f"{path} {fault}. Restore it from version control, or repaint with another seed."
    return Refusal("rendition-damaged", message, guide=GUIDE)
