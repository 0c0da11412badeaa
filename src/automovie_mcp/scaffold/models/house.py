"""The farmhouse, with its dovecote. Its door is on the +Z side."""

from models.palette import FLAME, IRON, PLASTER, TEAL, TILES, TIMBER
from models.shapes import masonry, tiles

from automovie_mcp.engine import Model, Part, box, cone, extrusion, merge


def window(x: float, y: float, z: float = 2) -> Part:
    return merge(
        "window",
        box("pane", (0.6, 0.8, 0.06), color=FLAME, glow=0.7),
        box("bar", (0.04, 0.8, 0.09), color=TIMBER),
        box("bar", (0.6, 0.04, 0.09), at=(0, 0.45, 0), color=TIMBER),
        box("sill", (0.85, 0.07, 0.24), at=(0, -0.07, 0), color=TIMBER),
        [box("shutter", (0.3, 0.84, 0.1), at=(side * 0.47, 0, 0), color=TEAL) for side in (-1, 1)],
        at=(x, y, z),
    )


GABLE = [(-2, 0), (2, 0), (2, 2.9), (0, 4.05), (-2, 2.9)]

HOUSE = Model(
    "house",
    merge(
        "walls", extrusion("shell", GABLE, depth=6, turn=90, color=PLASTER), masonry(6.1, 2, 4.06)
    ),
    merge("roof", tiles(6.6, 2.4), at=(0, 4.1, 0)),
    merge(
        "door",
        box("planks", (1, 2, 0.2), color=TEAL),
        box("lintel", (1.4, 0.16, 0.26), at=(0, 2, 0), color=TIMBER),
        box("latch", (0.16, 0.05, 0.26), at=(0.3, 1, 0), color=IRON),
        at=(0, 0, 2),
    ),
    merge("windows", window(-1.8, 1.25), window(1.8, 1.25)),
    merge(
        "dovecote",
        box("tower", (2.2, 5.4, 2.2), color=PLASTER),
        cone("cap", 2, 1.2, segments=4, at=(0, 5.4, 0), turn=45, color=TILES[0]),
        window(0, 4.2, 1.1),
        at=(-2.2, 0, -1),
    ),
)
