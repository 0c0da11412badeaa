"""The haze round things that glow."""

import numpy as np
from numpy.typing import NDArray

from automovie_mcp.render import layout as at
from automovie_mcp.render import native
from automovie_mcp.render.picture import Pixels

Cells = NDArray[np.float32]
STRENGTH = 0.16


def dark_cells(width: int, height: int) -> Cells:
    """Where the bands kernel adds up the light that each square of a frame gives off."""
    return np.zeros((-(-height // at.CELL), -(-width // at.CELL), 3), np.float32)


def add_glare(pixels: Pixels, cells: Cells) -> None:
    if cells.any():
        haze = _edged(_edged(_spread(cells).swapaxes(0, 1)).swapaxes(0, 1))
        haze = np.ascontiguousarray(haze * (STRENGTH / at.CELL**2))
        native.run("glare", pixels, pixels.shape[1], pixels.shape[0], haze, haze.shape[1])


def _spread(cells: Cells) -> Cells:
    """The sum of ever wider blurs, each a little fainter."""
    if min(cells.shape[:2]) < 8:
        return np.zeros_like(cells)
    small = _halved(_halved(cells).swapaxes(0, 1)).swapaxes(0, 1)
    wide = _doubled(_doubled(small + _spread(small) * 0.8).swapaxes(0, 1)).swapaxes(0, 1)
    return wide[: cells.shape[0], : cells.shape[1]]


def _edged(rows: Cells) -> Cells:
    return np.concatenate([rows[:1], rows, rows[-1:], rows[-1:]])


def _halved(rows: Cells) -> Cells:
    rows, end = _edged(rows), len(rows) + len(rows) % 2
    inner = rows[1 : end + 1 : 2] + rows[2 : end + 2 : 2]
    mean: Cells = (inner * 3 + rows[0:end:2] + rows[3::2]) / np.float32(8)
    return mean


def _doubled(rows: Cells) -> Cells:
    edged = _edged(rows) / 4
    middle = edged[1:-2] * 3
    pairs = np.stack([middle + edged[:-3], middle + edged[2:-1]], axis=1, dtype=np.float32)
    return pairs.reshape(-1, *rows.shape[1:])
