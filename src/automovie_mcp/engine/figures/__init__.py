"""People: a humanoid model, and an actor that walks, looks, reaches, sits and carries."""

from automovie_mcp.engine.figures.actor import Figure
from automovie_mcp.engine.figures.model import figure

__all__ = ["Figure", "figure"]
