"""Pillow behind twenty-two tools: handles to objects in memory, images, unions and revisions.

automovie-mcp serve examples/darkroom.py:Darkroom --workspace DIR --session live.json &
automovie-mcp call load --connect live.json --json '{"name": "cat", "path": "cat.jpg"}'
automovie-mcp call measure --connect live.json --json '{"name": "cat"}'
"""

from __future__ import annotations

import io
from collections import deque
from dataclasses import dataclass
from enum import Enum
from pathlib import Path
from typing import Annotated, Literal

import PIL.Image
from PIL import ImageColor, ImageDraw, ImageEnhance, ImageFilter, ImageOps, ImageStat
from pydantic import AfterValidator, BaseModel, Field, model_validator

from automovie_mcp import Image, Refusal, Workspace, controller, serve, tool

UNDO_STEPS = 10
LARGEST = 8192


def _known_color(color: str) -> str:
    ImageColor.getrgb(color)  # Its ValueError becomes a problem at the argument's path.
    return color


Name = Annotated[str, Field(pattern=r"^[\w-]{1,40}$", description="The picture's name.")]
Color = Annotated[str, AfterValidator(_known_color), Field(description="A CSS colour.")]
Pixels = Annotated[int, Field(ge=1, le=LARGEST, description="In pixels.")]
Place = Annotated[int, Field(ge=-LARGEST, le=LARGEST)]


class Point(BaseModel):
    """Pixels from the top left corner."""

    x: Place
    y: Place


class Box(BaseModel):
    """A rectangle, in pixels from the top left corner."""

    left: Place
    top: Place
    right: Place
    bottom: Place

    @model_validator(mode="after")
    def _has_area(self) -> Box:
        if self.right <= self.left or self.bottom <= self.top:
            raise ValueError("right must be past left, and bottom past top")
        return self

    @property
    def edges(self) -> tuple[int, int, int, int]:
        return self.left, self.top, self.right, self.bottom


class Patch(BaseModel):
    kind: Literal["rectangle", "ellipse"]
    box: Box


class Line(BaseModel):
    kind: Literal["line"]
    points: list[Point] = Field(min_length=2)
    width: Pixels = 1


class Text(BaseModel):
    kind: Literal["text"]
    at: Point
    text: str = Field(max_length=200)
    size: int = Field(16, ge=4, le=400)


class Quality(Enum):
    """What to adjust."""

    BRIGHTNESS = "Brightness"
    CONTRAST = "Contrast"
    COLOR = "Color"
    SHARPNESS = "Sharpness"


@dataclass
class Picture:
    name: str
    width: int
    height: int


@dataclass
class Pictures:
    pictures: list[Picture]


@dataclass
class Preview:
    picture: Picture
    image: Image


@dataclass
class Measures:
    mean: dict[str, float]
    """From 0 to 255, for each of R, G, B and A."""
    deviation: dict[str, float]


@controller(revisions=True)
class Darkroom:
    """Edits pictures. `load` or `create` one under a name, change it, `look` at it, and `save` it.

    Paths are relative to the workspace. Nothing is written until `save`.
    """

    def __init__(self, workspace: Path = Path()) -> None:
        self._workspace = Workspace(workspace)
        self._versions: dict[str, deque[PIL.Image.Image]] = {}

    @tool(edits=True)
    def create(self, name: Name, width: Pixels, height: Pixels, color: Color = "white") -> Picture:
        """Start a picture of one colour."""
        return self._put(name, PIL.Image.new("RGBA", (width, height), color))

    @tool(edits=True)
    def load(self, name: Name, path: Path) -> Picture:
        """Read a picture, and turn it upright.

        Args:
            path: A file in any common format.
        """
        try:
            with PIL.Image.open(self._workspace.resolve(path)) as image:
                return self._put(name, ImageOps.exif_transpose(image).convert("RGBA"))
        except (OSError, PIL.Image.DecompressionBombError):
            raise Refusal("unreadable", f"{path} is missing, huge, or no picture.") from None

    @tool(destructive=False)
    def save(self, name: Name, path: Annotated[str, Field(pattern=r"\.png$")]) -> None:
        """Write a picture as a PNG.

        Args:
            path: A new file, in a folder that exists.
        """
        image = self._get(name)
        try:
            with self._workspace.resolve(path).open("xb") as file:
                image.save(file, "PNG")
        except OSError as error:
            raise Refusal("unwritable", f"{path} can't be written: {error.strerror}.") from None

    @tool(read_only=True)
    def pictures(self) -> Pictures:
        """List the open pictures."""
        return Pictures([self._describe(name) for name in self._versions])

    @tool(read_only=True)
    def look(self, name: Name) -> Preview:
        """Show a picture, at most 400 pixels across."""
        small, data = self._get(name).copy(), io.BytesIO()
        small.thumbnail((400, 400))
        small.save(data, "PNG")
        return Preview(self._describe(name), Image(data.getvalue(), "image/png"))

    @tool(read_only=True)
    def measure(self, name: Name, box: Box | None = None) -> Measures:
        """Give the average colour of a picture, or of a part of it, and how much it varies."""
        stat = ImageStat.Stat(self._get(name).crop(box.edges if box else None))
        mean, deviation = (dict(zip("RGBA", row, strict=True)) for row in (stat.mean, stat.stddev))
        return Measures(mean, deviation)

    @tool(edits=True)
    def copy(self, name: Name, to: Name) -> Picture:
        """Give a picture a second name, to edit separately."""
        return self._put(to, self._get(name))

    @tool(edits=True, destructive=True)
    def close(self, name: Name) -> None:
        """Forget a picture, saved or not."""
        self._get(name)
        del self._versions[name]

    @tool(edits=True)
    def undo(self, name: Name) -> Picture:
        """Take back a picture's last change. The last ten are kept."""
        self._get(name)
        if len(self._versions[name]) == 1:
            raise Refusal("nothing_to_undo", f"{name} has no earlier version.")
        self._versions[name].pop()
        return self._describe(name)

    @tool(edits=True)
    def resize(self, name: Name, width: Pixels, height: Pixels) -> Picture:
        """Stretch a picture to a size."""
        return self._put(name, self._get(name).resize((width, height)))

    @tool(edits=True)
    def fit(self, name: Name, width: Pixels, height: Pixels) -> Picture:
        """Scale a picture to cover a size, and trim what is left over."""
        return self._put(name, ImageOps.fit(self._get(name), (width, height)))

    @tool(edits=True)
    def crop(self, name: Name, box: Box) -> Picture:
        """Keep a part of a picture."""
        return self._put(name, self._get(name).crop(box.edges))

    @tool(edits=True)
    def border(self, name: Name, width: Pixels, color: Color = "black") -> Picture:
        """Add a border round a picture."""
        return self._put(name, ImageOps.expand(self._get(name), width, color))

    @tool(edits=True)
    def rotate(self, name: Name, degrees: float) -> Picture:
        """Turn a picture. It grows to hold its corners.

        Args:
            degrees: Anticlockwise.
        """
        return self._put(name, self._get(name).rotate(degrees, expand=True))

    @tool(edits=True)
    def mirror(self, name: Name) -> Picture:
        """Swap left and right."""
        return self._put(name, ImageOps.mirror(self._get(name)))

    @tool(edits=True)
    def flip(self, name: Name) -> Picture:
        """Swap top and bottom."""
        return self._put(name, ImageOps.flip(self._get(name)))

    @tool(edits=True)
    def grey(self, name: Name) -> Picture:
        """Take the colour out of a picture."""
        return self._put(name, self._get(name).convert("LA").convert("RGBA"))

    @tool(edits=True)
    def adjust(self, name: Name, what: Quality, factor: Annotated[float, Field(ge=0)]) -> Picture:
        """Strengthen or weaken a quality of a picture.

        Args:
            factor: 1 changes nothing.
        """
        return self._put(name, getattr(ImageEnhance, what.value)(self._get(name)).enhance(factor))

    @tool(edits=True)
    def blur(self, name: Name, radius: Pixels = 2) -> Picture:
        """Blur a picture."""
        return self._put(name, self._get(name).filter(ImageFilter.GaussianBlur(radius)))

    @tool(edits=True)
    def sharpen(self, name: Name, radius: Pixels = 2) -> Picture:
        """Sharpen a picture with an unsharp mask."""
        return self._put(name, self._get(name).filter(ImageFilter.UnsharpMask(radius)))

    @tool(edits=True)
    def paste(self, name: Name, other: Name, at: Point) -> Picture:
        """Lay another picture over a picture."""
        image = self._get(name).copy()
        image.alpha_composite(self._get(other), (at.x, at.y))
        return self._put(name, image)

    @tool(edits=True)
    def draw(self, name: Name, shapes: list[Patch | Line | Text], color: Color = "red") -> Picture:
        """Draw on a picture.

        Args:
            shapes: Drawn in order.
        """
        image = self._get(name).copy()
        pen = ImageDraw.Draw(image)
        for shape in shapes:
            match shape:
                case Patch():
                    getattr(pen, shape.kind)(shape.box.edges, color)
                case Line():
                    pen.line([(point.x, point.y) for point in shape.points], color, shape.width)
                case Text():
                    pen.text((shape.at.x, shape.at.y), shape.text, color, font_size=shape.size)
        return self._put(name, image)

    def _get(self, name: str) -> PIL.Image.Image:
        if name not in self._versions:
            raise Refusal.unknown("picture_unknown", "picture", name, self._versions)
        return self._versions[name][-1]

    def _put(self, name: str, image: PIL.Image.Image) -> Picture:
        self._versions.setdefault(name, deque(maxlen=UNDO_STEPS + 1)).append(image)
        return self._describe(name)

    def _describe(self, name: str) -> Picture:
        return Picture(name, *self._get(name).size)


if __name__ == "__main__":
    serve(Darkroom)
