"""The gate, the lever that works it, and the wall. The gate's front (+Z) faces the yard."""

import math

from models.palette import IRON, PLASTER, RED, STONES, TEAL, TILES, TIMBER
from models.shapes import masonry, tiles

from automovie_mcp.engine import Model, Part, box, cylinder, extrusion, hinge, merge, sphere

HALF = 1.5  # of the opening's width
SPRING = 2.1  # the height where the arch begins
WEDGES = 11


def rim(out: float, step: int) -> tuple[float, float]:
    """A point on the arch, `out` metres from the opening's edge."""
    angle = math.pi * step / WEDGES
    return (HALF + out) * math.cos(angle), SPRING + (HALF + out) * math.sin(angle)


def wedge(i: int) -> Part:
    outline = [rim(0, i), rim(0.42, i), rim(0.42, i + 1), rim(0, i + 1)]
    return extrusion("wedge", outline, depth=1.16 + i % 2 * 0.06, color=STONES[1 + i % 3])


def leaf(name: str, side: int) -> Part:
    """One door, hung at its outer edge. Its joint opens it away from the yard."""
    pieces = []
    for x in ((i + 0.5) * HALF / 6 for i in range(6)):
        height = SPRING + math.sqrt(HALF**2 - (HALF - x) ** 2) + 0.1
        pieces.append(box("plank", (0.242, height, 0.07), at=(-side * x, 0, 0), color=TEAL))
    for y in (0.45, 1.9):
        pieces.append(box("strap", (1.4, 0.1, 0.1), at=(-side * HALF / 2, y, 0), color=IRON))
    swing = hinge(name, axis=(0, -side, 0), limits=(0, 90))
    return merge(f"{name}_leaf", pieces, at=(side * HALF, 0.03, -0.68), joints=swing)


CORNERS = [(-2.6, SPRING), (-2.6, 4.35), (2.6, 4.35), (2.6, SPRING)]

GATE = Model(
    "gate",
    merge("piers", masonry(1.1, 6, 1.1, x=-2.05), masonry(1.1, 6, 1.1, x=2.05)),
    merge("arch", [wedge(i) for i in range(WEDGES)]),
    extrusion("wall", [rim(0.1, i) for i in range(WEDGES + 1)] + CORNERS, depth=1, color=PLASTER),
    merge("roof", tiles(5.8, 0.95), at=(0, 4.62, 0)),
    leaf("left", -1),
    leaf("right", 1),
)

LEVER = Model(
    "lever",
    box("block", (0.4, 0.14, 0.5), color=STONES[3]),
    box("shoe", (0.14, 0.28, 0.26), color=IRON),
    merge(
        "arm",
        cylinder("shaft", 0.028, 0.95, segments=8, color=TIMBER),
        sphere("knob", 0.05, segments=10, at=(0, 0.92, 0), color=RED),
        at=(0, 0.2, 0),
        joints=hinge("push", axis="x", limits=(-12, 20), rest=-12),
    ),
    landmarks={"grip": ("arm", (0, 0.95, 0))},
)

COPING = [
    box("tile", (0.5, 0.1 + i % 2 * 0.02, 0.85), at=(i * 0.5 - 3.25, 1.4, 0), color=TILES[i % 3])
    for i in range(14)
]
WALL = Model("wall", merge("stones", masonry(7, 4, 0.6)), merge("coping", COPING))
