"""What a production imports. Names load on first use, so reading a record needs no numpy."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from automovie_mcp.engine.actor import Actor
    from automovie_mcp.engine.camera import Camera
    from automovie_mcp.engine.crowd import Crowd
    from automovie_mcp.engine.errors import EngineError
    from automovie_mcp.engine.figures import Figure, figure
    from automovie_mcp.engine.formations import Slot, grid, line, ring, scatter
    from automovie_mcp.engine.importing import load_model
    from automovie_mcp.engine.joints import hinge, slider
    from automovie_mcp.engine.light import Lamp, Light
    from automovie_mcp.engine.model import Model
    from automovie_mcp.engine.parts import Part, group, merge
    from automovie_mcp.engine.primitives import (
        box,
        capsule,
        cone,
        cylinder,
        extrusion,
        lathe,
        mesh,
        sphere,
    )
    from automovie_mcp.engine.shots import shot
    from automovie_mcp.engine.stage import Stage

_MODULES = {
    "actor": "Actor",
    "camera": "Camera",
    "crowd": "Crowd",
    "errors": "EngineError",
    "figures": "Figure figure",
    "formations": "Slot grid line ring scatter",
    "importing": "load_model",
    "joints": "hinge slider",
    "light": "Lamp Light",
    "model": "Model",
    "parts": "Part group merge",
    "primitives": "box capsule cone cylinder extrusion lathe mesh sphere",
    "shots": "shot",
    "stage": "Stage",
}
_HOMES = {name: module for module, names in _MODULES.items() for name in names.split()}

__all__ = [
    "Actor",
    "Camera",
    "Crowd",
    "EngineError",
    "Figure",
    "Lamp",
    "Light",
    "Model",
    "Part",
    "Slot",
    "Stage",
    "box",
    "capsule",
    "cone",
    "cylinder",
    "extrusion",
    "figure",
    "grid",
    "group",
    "hinge",
    "lathe",
    "line",
    "load_model",
    "merge",
    "mesh",
    "ring",
    "scatter",
    "shot",
    "slider",
    "sphere",
]


if not TYPE_CHECKING:

    def __getattr__(name: str) -> object:
        if name not in _HOMES:
            raise AttributeError(f"The engine has no {name!r}. It has: {', '.join(__all__)}.")
        value = globals()[name] = getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
        return value

    def __dir__() -> list[str]:
        return __all__
