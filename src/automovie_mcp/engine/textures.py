"""Base textures, from a file or from an array."""

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from automovie_mcp.engine import codes, files, limits
from automovie_mcp.engine.errors import EngineError
from automovie_mcp.engine.source import calling_root

if TYPE_CHECKING:
    from PIL.Image import Image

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
    import warnings

    from PIL import Image, ImageOps

    file, name = files.find(calling_root(), given)
    try:
        with warnings.catch_warnings(action="ignore"), Image.open(file) as image:
            _limit(max(image.size), name)
            return pixels_of(ImageOps.exif_transpose(image) or image, name), (name,)
    except (OSError, ValueError, SyntaxError, Image.DecompressionBombError) as error:
        cause = str(error).replace(str(file), name)
        message = f"{name} can't be read as a picture ({cause}); save it again as PNG or JPEG."
        raise EngineError(message, codes.UNDRAWABLE) from error


def pixels_of(image: "Image", name: str) -> Pixels:
    _limit(max(image.size), name)
    if image.mode.startswith("I;16"):
        return (np.asarray(image) >> 8).astype(np.uint8)[..., None].repeat(3, axis=2)
    return np.ascontiguousarray(np.asarray(image.convert("RGBA"), np.uint8)[..., :3])


def _limit(side: int, name: str) -> None:
    limits.within(side, limits.TEXTURE_SIDE, f"pixels on a side of {name}", "scale it down")
