"""What `repaintShot` sends back."""

from dataclasses import dataclass
from typing import Any, Literal

from automovie_mcp.production.evidence.results import Result


@dataclass(frozen=True)
class Receipt:
    id: str
    path: str
    """The whole receipt, with each frame's digest, relative to the production."""
    source: str
    model: str
    settings: dict[str, Any]
    prompt: str
    seed: int
    strength: float
    references: dict[str, str]
    width: int
    height: int
    frames: int
    digest: str


@dataclass(frozen=True)
class Repainting(Result):
    """A rendition's receipt, or how far it has got."""

    status: Literal["running", "completed"]
    done: int
    total: int
    receipt: Receipt | None = None
