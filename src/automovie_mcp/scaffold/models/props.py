"""Things to carry, and to dress the yard with."""

from automovie_mcp.engine import Model, cone, cylinder, lathe, merge
from models.palette import FLAME, IRON, TIMBER

LANTERN = Model(
    "lantern",
    cylinder("foot", 0.085, 0.03, segments=6, color=IRON),
    cylinder("glass", 0.065, 0.17, top=0.085, segments=6, at=(0, 0.03, 0), color=FLAME, glow=2),
    cone("cap", 0.115, 0.08, segments=6, at=(0, 0.2, 0), color=IRON),
    cylinder("hanger", 0.008, 0.1, segments=6, at=(0, 0.27, 0), color=IRON),
    landmarks={"grip": ("hanger", (0, 0.09, 0))},
)

BARREL = Model(
    "barrel",
    lathe(
        "staves", [(0.27, 0), (0.33, 0.25), (0.33, 0.55), (0.27, 0.8)], segments=12, color=TIMBER
    ),
    merge(
        "hoops",
        [cylinder("hoop", 0.335, 0.05, segments=12, at=(0, y, 0), color=IRON) for y in (0.2, 0.55)],
    ),
)
