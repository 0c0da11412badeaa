"""Base textures, from a file or from an array."""

import io
import warnings
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

from automovie_mcp.engine import codes, files, limits
from automovie_mcp.engine.errors import EngineError
from automovie_mcp.engine.source import calling_root

Pixels = NDArray[np.uint8]


def texture_from(given: str | Path | Pixels) -> tuple[Pixels, tuple[str, ...]]:
    """Pixels (H, W, 3), and the files read for them."""
    if isinstance(given, np.ndarray):
        if given.dtype != np.uint8 or given.ndim != 3 or given.shape[2] != 3 or not given.size:
            raise EngineError(
                f"A texture array must be uint8 with the shape (height, width, 3), not "
                f"{given.dtype} with {given.shape}.",
                codes.RANGE,
            )
        _limit(max(given.shape), "the texture")
        return given.copy(), ()
    file, name = files.find(calling_root(), given)
    return decode(file.read_bytes(), name, upright=True), (name,)


def decode(data: bytes, name: str, upright: bool = False) -> Pixels:
    """A picture's pixels. A photograph is turned `upright` as a viewer would show it."""
    from PIL import Image, ImageOps

    try:
        with warnings.catch_warnings(action="ignore"), Image.open(io.BytesIO(data)) as opened:
            _limit(max(opened.size), name)
            image = ImageOps.exif_transpose(opened) if upright else opened
            if image.mode.startswith("I;16"):
                image = Image.fromarray((np.asarray(image) >> 8).astype(np.uint8))
            step = -(-max(image.size) // limits.TEXTURE_KEPT)
            return np.asarray(image.convert("RGBA").convert("RGB").reduce(step), np.uint8)
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        message = f"{name} is damaged, too large or not a picture; save it again as PNG or JPEG."
        raise EngineError(message, codes.UNDRAWABLE) from error


def _limit(side: int, name: str) -> None:
    limits.within(side, limits.TEXTURE_SIDE, f"pixels on a side of {name}", "scale it down")
