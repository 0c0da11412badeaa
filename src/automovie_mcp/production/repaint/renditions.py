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
from automovie_mcp.production.evidence.plain import readable
from automovie_mcp.production.evidence.target import file_stem
from automovie_mcp.production.guides import REPAINT
from automovie_mcp.production.project import own_file
from automovie_mcp.production.repaint.order import Order

if TYPE_CHECKING:
    from automovie_mcp.render import Pixels

FORMAT = 1
RECEIPT = "receipt.json"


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
        return fingerprint(self.order.key, self.frames)

    @property
    def folder(self) -> str:
        return f"{_home(self.order.shot)}/{self.order.key}"

    def path(self, index: int) -> str:
        return f"{self.folder}/{frame_name(index)}"

    def receipt(self) -> bytes:
        made = {"renderer": self.renderer, "inputs": self.inputs, "frames": self.frames}
        stored = {"format": FORMAT, "order": asdict(self.order), **made}
        return readable(stored, indent=1)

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

    def of(self, shot: Shot) -> Rendition | None:
        """The rendition in use, if it was painted from the shot as it is now."""
        if (found := self.current(shot.id)) is None:
            return None
        order = found.order
        if (order.source, order.width, order.height) != (shot.digest, shot.width, shot.height):
            return None
        if len(found.frames) != shot.frames:
            fault = f"lists {len(found.frames)} frames for a shot of {shot.frames}"
            raise _damaged(f"{found.folder}/{RECEIPT}", fault)
        return found

    def current(self, shot: str) -> Rendition | None:
        """The rendition in use, whatever it was painted from."""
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
        if (order.shot, order.key) != (shot, name):
            raise _damaged(path, "was edited")
        return rendition

    def use(self, rendition: Rendition) -> None:
        pointer = readable({"format": FORMAT, "rendition": rendition.order.key}, indent=1)
        write_atomic(own_file(self.root, pointer_path(rendition.order.shot)), pointer)

    def _read(self, path: str) -> dict[str, Any] | None:
        try:
            stored = json.loads(own_file(self.root, path).read_bytes())
        except FileNotFoundError:
            return None
        except ValueError as error:
            raise _damaged(path, f"is cut off, or has merge markers ({error})") from None
        if not isinstance(stored, dict) or stored.get("format") != FORMAT:
            raise _damaged(path, f"is not in format {FORMAT}, the one that this release reads")
        return stored


def _damaged(path: str, fault: str) -> Refusal:
    message = f"{path} {fault}. Restore it from version control, or repaint with another seed."
    return Refusal("rendition-damaged", message, guide=REPAINT)
