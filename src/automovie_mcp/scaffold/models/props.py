"""Things to carry, and to dress the yard with."""

from models.palette import FLAME, IRON, TIMBER

from automovie_mcp.engine import Model, cone, cylinder, lathe, merge

ROD = cylinder("rod", 0.006, 0.18, segments=4, at=(0, 0.025, 0.067), rotate=(6, 0, 0), color=IRON)

LANTERN = Model(
    "lantern",
    cylinder("foot", 0.085, 0.03, segments=6, color=IRON),
    cylinder("glass", 0.065, 0.17, top=0.085, segments=6, at=(0, 0.03, 0), color=FLAME, glow=1.3),
    merge("bars", [merge("bar", ROD, turn=60 * i) for i in range(6)]),
    cone("cap", 0.115, 0.08, segments=6, at=(0, 0.2, 0), color=IRON),
    cylinder("hanger", 0.008, 0.1, segments=6, at=(0, 0.27, 0), color=IRON),
    landmarks={"grip": ("hanger", (0, 0.09, 0))},  # A figure holds a prop by its grip.
)

BARREL = Model(
    "barrel",
    lathe("staves", [(0.27, 0), (0.33, 0.25), (0.33, 0.55), (0.27, 0.8)], color=TIMBER),
    cylinder("low_hoop", 0.335, 0.05, at=(0, 0.2, 0), color=IRON),
    cylinder("high_hoop", 0.335, 0.05, at=(0, 0.55, 0), color=IRON),
)
