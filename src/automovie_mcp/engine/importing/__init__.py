"""Models from glTF, GLB, OBJ and STL files."""

from automovie_mcp.engine.importing.load import load_model

__all__ = ["load_model"]
