"""Setting up ambient occlusion: the soft shade in corners and under things."""

import math

import numpy as np
from numpy.typing import NDArray

from automovie_mcp.render import layout as at
from automovie_mcp.render.lenses import Camera, Maps, padded
from automovie_mcp.render.scene import Scene

TEXELS = 427 * 240
"""It is worked out on about this many, whatever the frame's size, so all sizes look alike."""


def _taps() -> NDArray[np.int32]:
    """For each of four rows, the (x, y) offsets along each direction. Steps lengthen outwards."""
    taps = np.zeros((4, at.DIRECTIONS, at.STEPS, 2), np.int32)
    for row, direction, step in np.ndindex(taps.shape[:3]):
        angle = math.tau * (direction + (row + 0.4) / 4) / at.DIRECTIONS
        jitter = (row * 3 + direction * 2) % 4 / 4 + direction % 3 / 12
        reach = 1.3 + (at.MARGIN - 20) * ((step + jitter) / at.STEPS) ** 2
        taps[row, direction, step] = round(reach * math.cos(angle)), round(reach * math.sin(angle))
    return taps


TAPS = _taps()


def plan(scene: Scene, camera: Camera, width: int, height: int, maps: Maps) -> list[float]:
    """Ask for a small depth picture that reaches past the frame. Gives the scene's OPEN columns."""
    scale = min(math.sqrt(TEXELS / (width * height)), 1)
    across, down = width * scale, height * scale
    columns, rows = (int(across) // at.LANES + 1) * at.LANES, padded(int(down) + 1)
    margin = at.MARGIN
    window = -margin / across, -margin / down, (columns + margin) / across, (rows + margin) / down
    lens = camera.lens(columns + 2 * margin, rows + 2 * margin, window)
    maps.add([lens], np.arange(len(scene)))
    return [columns, rows, scale, 2 * camera.tan_y / down, across / 2 - 0.5, down / 2 - 0.5]
