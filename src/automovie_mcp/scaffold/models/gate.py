"""The gate, the lever that works it, and the wall. The gate's front (+Z) faces the yard."""

import math
import random

from automovie_mcp.engine import Model, box, cylinder, extrusion, hinge, merge, sphere
from models.palette import IRON, RED, STONES, TEAL, TILES, TIMBER

HALF = 1.5  # of the opening's width
SPRING = 2.1  # the height where the arch begins


def masonry(width: float, courses: int, depth: float, x: float = 0, seed: int = 0):
    """Staggered courses of stones, each a little different."""
    chance, stones = random.Random(seed), []
    count = round(width / 0.7)
    for course in range(courses):
        joints = [(i + course % 2 / 2 + chance.uniform(-0.15, 0.15)) / count for i in range(count)]
        edges = [0, *(joint for joint in joints if joint > 0.2 / count), 1]
        for a, b in zip(edges, edges[1:]):
            size = ((b - a) * width, 0.35, depth + chance.uniform(0, 0.06))
            at = (x + (a + b - 1) * width / 2, course * 0.35, 0)
            stones.append(box("stone", size, at=at, color=chance.choice(STONES)))
    return stones


def arch():
    """Wedges round the opening, and the plain wall above them."""

    def rim(radius: float, step: int):
        angle = math.pi * step / 11
        return radius * math.cos(angle), SPRING + radius * math.sin(angle)

    wedges = [
        extrusion(
            "wedge",
            [rim(HALF, i), rim(HALF + 0.42, i), rim(HALF + 0.42, i + 1), rim(HALF, i + 1)],
            depth=1.16 + i % 2 * 0.06,
            color=STONES[2 + i % 2],
        )
        for i in range(11)
    ]
    above = [*(rim(HALF + 0.1, i) for i in range(12)), (-2.6, SPRING), (-2.6, 4.3)]
    return [
        *wedges,
        extrusion("wall", [*above, (2.6, 4.3), (2.6, SPRING)], depth=1, color=STONES[0]),
    ]


def roof():
    return [
        box(
            "tiles",
            (0.3, 0.09, 1.15),
            at=(x * 0.3, 4.45 + x % 2 * 0.03, z * 0.47),
            rotate=(z * 30, 0, 0),
            color=TILES[x % 3],
        )
        for x in range(-10, 11)
        for z in (-1, 1)
    ]


def leaf(name: str, side: int):
    """One door, hung at its outer edge. It opens away from the yard."""
    planks = []
    for i in range(6):
        x = (i + 0.5) * HALF / 6
        height = SPRING + math.sqrt(HALF**2 - (HALF - x) ** 2) - 0.12
        planks.append(box("plank", (0.235, height, 0.07), at=(-side * x, 0, 0), color=TEAL))
    straps = [
        box("strap", (HALF - 0.1, 0.1, 0.1), at=(-side * HALF / 2, y, 0), color=IRON)
        for y in (0.45, 1.9)
    ]
    swing = hinge(name, axis=(0, -side, 0), limits=(0, 100))
    return merge(f"{name}_leaf", planks, straps, at=(side * HALF, 0.03, -0.5), joints=swing)


GATE = Model(
    "gate",
    merge("piers", masonry(1.1, 6, 1.1, x=-2.05, seed=1), masonry(1.1, 6, 1.1, x=2.05, seed=2)),
    merge("arch", arch()),
    merge(
        "roof",
        roof(),
        extrusion(
            "gable",
            [(-0.8, 0), (0.8, 0), (0, 0.46)],
            depth=5.6,
            at=(0, 4.28, 0),
            turn=90,
            color=TIMBER,
        ),
    ),
    leaf("left", -1),
    leaf("right", 1),
)

LEVER = Model(
    "lever",
    merge(
        "base",
        box("block", (0.5, 0.22, 0.6), color=STONES[3]),
        box("shoe", (0.16, 0.36, 0.3), color=IRON),
    ),
    merge(
        "arm",
        cylinder("shaft", 0.028, 0.95, segments=8, color=TIMBER),
        sphere("knob", 0.05, segments=10, at=(0, 0.92, 0), color=RED),
        at=(0, 0.3, 0),
        joints=hinge("pull", axis="x", limits=(-15, 20), rest=-15),
    ),
    landmarks={"grip": ("arm", (0, 0.88, 0))},
)

WALL = Model(
    "wall",
    merge("stones", masonry(7, 5, 0.6, seed=3)),
    merge(
        "coping",
        [
            box(
                "tile",
                (0.5, 0.1 + i % 2 * 0.02, 0.85),
                at=(i * 0.5 - 3.25, 1.75, 0),
                color=TILES[i % 3],
            )
            for i in range(14)
        ],
    ),
)
