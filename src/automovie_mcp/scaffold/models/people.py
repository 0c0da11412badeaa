"""The cast. What a figure wears is sized for 1.75 m, and placed on the part that carries it."""

from automovie_mcp.engine import box, capsule, figure, lathe, merge, sphere
from models.palette import RED, STRAW, TEAL, TIMBER


def hat(color: str, brim: float):
    profile = [(brim, 0), (brim, 0.01), (0.118, 0.035), (0.1, 0.11), (0.06, 0.125)]
    return lathe(
        "hat",
        profile,
        segments=14,
        color=color,
        parent="head",
        at=(0, 0.185, -0.01),
        rotate=(-9, 0, 0),
    )


BEARD = sphere(
    "beard",
    0.07,
    scale=(1.15, 0.8, 0.9),
    segments=10,
    color="#e8e2d8",
    parent="head",
    at=(0, -0.055, 0.055),
)
PACK = merge(
    "pack",
    box("bag", (0.28, 0.32, 0.15), color=TIMBER),
    capsule("roll", 0.065, 0.42, segments=10, color=STRAW, at=(0.21, 0.37, 0), rotate=(0, 0, 90)),
    parent="torso",
    at=(0, 0.03, -0.17),
)

KEEPER = figure(
    "keeper",
    1.78,
    shirt=RED,
    trousers="#3f3a44",
    hair="#e8e2d8",
    wear=[hat("#3f3a44", 0.19), BEARD],
)
SCOUT = figure(
    "scout", 1.66, shirt=TEAL, skin="#b97e56", hair="#2b1d1a", hairstyle="bun", wear=PACK
)
HARVESTERS = [
    figure("reaper", 1.74, shirt="#eadbc0", trousers="#5d6470", wear=hat(STRAW, 0.23)),
    figure("gleaner", 1.6, shirt="#d99a3d", trousers="#6a4a45", hair="#7a3b1d", hairstyle="long"),
]
