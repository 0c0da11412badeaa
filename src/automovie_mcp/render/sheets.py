"""Several pictures on one labelled sheet. A sheet is for looking at; it has no digest to keep."""

import math
import unicodedata
from collections.abc import Sequence

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from automovie_mcp.render.picture import Pixels, checked
from automovie_mcp.render.renderer import MAX_SIDE, RenderError

MAX_TILES = 1024
GAP, LABEL, TITLE = 8, 26, 36
BACKGROUND, TEXT = (24, 26, 31), (232, 234, 238)

Font = ImageFont.FreeTypeFont | ImageFont.ImageFont


def contact_sheet(
    tiles: Sequence[tuple[str, Pixels]],
    columns: int | None = None,
    title: str | None = None,
    width: int = 1600,
) -> Pixels:
    """Tiles in rows, each above its label. They shrink to fit `width`, and are never enlarged."""
    if not 1 <= len(tiles) <= MAX_TILES:
        raise RenderError(f"A sheet holds 1 to {MAX_TILES} pictures, not {len(tiles)}.")
    tall, wide = (max(checked(pixels).shape[axis] for _, pixels in tiles) for axis in (0, 1))
    columns = min(max(columns or _columns(len(tiles), wide / tall), 1), len(tiles))
    rows, top = math.ceil(len(tiles) / columns), TITLE if title else GAP
    room = (min(width, MAX_SIDE) - GAP) // columns - GAP, (2 * MAX_SIDE - top) // rows - LABEL
    scale = min(room[0] / wide, room[1] / tall, 1)
    wide, tall = max(round(wide * scale), 1), max(round(tall * scale), 1)
    size = GAP + columns * (wide + GAP), top + rows * (tall + LABEL)
    sheet = Image.new("RGB", size, BACKGROUND)
    pen, font = ImageDraw.Draw(sheet), ImageFont.load_default(15)
    if title:
        large = ImageFont.load_default(18)
        pen.text((GAP, GAP), _fitted(title, large, sheet.width - 2 * GAP), TEXT, large)
    for index, (label, pixels) in enumerate(tiles):
        row, column = divmod(index, columns)
        x, y = GAP + column * (wide + GAP), top + row * (tall + LABEL)
        tile = Image.fromarray(checked(pixels))
        tile.thumbnail((wide, tall), Image.Resampling.HAMMING)
        sheet.paste(tile, (x + (wide - tile.width) // 2, y + (tall - tile.height) // 2))
        pen.text((x, y + tall + 3), _fitted(label, font, wide), TEXT, font)
    return np.array(sheet)


def _columns(count: int, aspect: float) -> int:
    """Near to a 3:2 sheet, with few empty cells."""

    def cost(columns: int) -> float:
        rows = math.ceil(count / columns)
        return abs(math.log(columns * aspect / rows / 1.5)) + 2 * (columns * rows - count) / count

    return min(range(1, count + 1), key=cost)


def _fitted(text: str, font: Font, width: int) -> str:
    """One line that fits."""
    letters = unicodedata.normalize("NFC", " ".join(text[:300].split()))
    line = "".join(_spelled(letter, font) for letter in letters)
    if font.getlength(line) <= width:
        return line
    line = line[: width // 3]
    while line and font.getlength(line + "...") > width:
        line = line[:-1]
    return line + "..."


def _spelled(letter: str, font: Font) -> str:
    """A letter that the font lacks loses its accent, or else is shown as its escape."""
    if " " <= letter <= "~":
        return letter
    if letter.isprintable() and bytes(font.getmask(letter)) != bytes(font.getmask("\uffff")):
        return letter
    plain = unicodedata.normalize("NFD", letter)[0]
    return plain if " " <= plain <= "~" else ascii(letter)[1:-1]
