"""What a repaint is asked to be."""

from dataclasses import asdict, dataclass
from functools import cached_property
from typing import Any

from automovie_mcp.production.digests import fingerprint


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
    def key(self) -> str:
        """The id of its rendition."""
        return fingerprint(asdict(self))[:16]
