"""What a figure looks like: rounded, rigid pieces that overlap at every joint."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Unpack

import numpy as np

from automovie_mcp.engine import geometry
from automovie_mcp.engine.affine import Floats
from automovie_mcp.engine.colors import Color
from automovie_mcp.engine.figures import skeleton as sk
from automovie_mcp.engine.parts import Options, Part, solid

HAIRSTYLES = ("short", "long", "bun", "bald")

Ring = Sequence[float]
"""A height, a half width, and optionally a half depth and a shift forward."""

_SKULL, _RADII = np.array([0, 0.128, 0.004]), np.array([0.104, 0.122, 0.11])
_INK = "#2a1d1a"


@dataclass(frozen=True)
class Costume:
    skin: Color
    hair: Color
    shirt: Color
    trousers: Color
    shoes: Color
    hairstyle: str


def pieces(costume: Costume) -> dict[str, list[Part]]:
    """The pieces of each bone, in its own space at the reference size."""
    made = {"pelvis": _pelvis(costume), "torso": _torso(costume), "head": _head(costume)}
    for side in sk.SIDES:
        limbs = _arm(costume, sk.SIGN[side]) | _leg(costume)
        made |= {f"{side}_{name}": parts for name, parts in limbs.items()}
    return made


def _pelvis(c: Costume) -> list[Part]:
    seat = [(-0.085, 0), (-0.07, 0.11, 0.075), (-0.01, 0.155, 0.1, -0.004), (0.03, 0)]
    hem = [(-0.02, 0), (-0.035, 0.186, 0.127), (-0.02, 0.186, 0.127), (0.09, 0.146, 0.104)]
    belt = [(0.078, 0.14, 0.1), (0.084, 0.154, 0.112), (0.12, 0.149, 0.109), (0.13, 0)]
    return [
        _loft(seat, 10, color=c.trousers),
        _loft(hem, 14, color=c.shirt),
        _loft(belt, 14, color=c.shoes),
        _blob((0, 0.102, 0.11), (0.026, 0.024, 0.008), 6, color="#d9b45b", roughness=0.4),
    ]


def _torso(c: Costume) -> list[Part]:
    chest = [
        (-0.09, 0),
        (-0.055, 0.1, 0.078),
        (0.01, 0.142, 0.102),
        (0.12, 0.153, 0.11, 0.006),
        (0.25, 0.172, 0.12, 0.01),
        (0.35, 0.184, 0.104, 0.002),
        (0.405, 0.158, 0.078, -0.004),
        (0.44, 0.06, 0.052),
    ]
    collar = [(0.42, 0.082, 0.078, 0.004), (0.452, 0.066, 0.064, 0.002), (0.448, 0)]
    return [
        _loft(chest, 14, color=c.shirt),
        _loft(collar, 10, color=c.trousers),
        _loft([(0.43, 0.047), (0.53, 0.044)], 8, color=c.skin),
    ]


def _head(c: Costume) -> list[Part]:
    skull = [
        (-0.004, 0, 0, 0.04),
        (0.006, 0.042, 0.048, 0.034),
        (0.034, 0.078, 0.085, 0.016),
        (0.075, 0.098, 0.104, 0.007),
        (0.128, 0.104, 0.11, 0.004),
        (0.18, 0.094, 0.1, 0.004),
        (0.225, 0.063, 0.067, 0.004),
        (0.25, 0, 0, 0.004),
    ]
    parts = [
        _loft(skull, 16, color=c.skin),
        _blob((0, 0.086, 0.112), (0.016, 0.021, 0.022), 6, color=c.skin),
        _blob((0, 0.047, 0.102), (0.022, 0.004, 0.006), 4, color="#7c3b32"),
    ]
    for x in (-1, 1):
        parts += [
            _blob((0.041 * x, 0.118, 0.098), (0.021, 0.021, 0.011), 8, 20 * x, color="#fbf7ef"),
            _blob((0.04 * x, 0.118, 0.106), (0.013, 0.016, 0.007), 8, 16 * x, color=_INK),
            _blob((0.043 * x, 0.152, 0.101), (0.026, 0.006, 0.008), 4, 22 * x, color=c.hair),
            _blob((0.103 * x, 0.105, 0), (0.012, 0.026, 0.018), 4, color=c.skin),
        ]
    if c.hairstyle != "bald":
        parts.append(_hair(c))
    if c.hairstyle == "bun":
        parts.append(_blob((0, 0.2, -0.118), (0.055, 0.052, 0.052), 8, color=c.hair))
    return parts


def _hair(c: Costume) -> Part:
    """A cap over the skull, whose edge is the hairline."""
    around = np.linspace(0, 360, 18, endpoint=False)
    long = c.hairstyle == "long"
    nape = (135, 140, 140, 140, 135) if long else (92, 118, 128, 118, 92)
    edge = np.interp(
        around, [0, 40, 60, 80, 120, 180, 240, 280, 300, 330, 360], [62, 56, 80, *nape, 82, 70, 62]
    )
    down = np.radians(np.array([1, 1, 0.8, 0.6, 0.4, 0.2, 0])[:, None] * edge)
    swell = np.array([0.9, 1.1, 1.12, 1.12, 1.11, 1.09, 1.08])[:, None, None]
    out, up = np.sin(down), np.cos(down)
    if long:  # Below the ears it hangs, and no longer follows the skull.
        out, up = np.where(up < 0, np.sqrt(out), out), np.where(up < 0, 1.45 * up, up)
    turn = np.radians(around)
    unit = np.stack([out * np.sin(turn), up, out * np.cos(turn)], axis=-1)
    return _skin(_SKULL + unit * _RADII * swell, color=c.hair)


def _arm(c: Costume, sign: float) -> dict[str, list[Part]]:
    elbow, wrist = -sk.UPPER_ARM, -sk.FOREARM
    upper = [(elbow - 0.02, 0.03), (elbow, 0.046), (-0.1, 0.055), (0, 0.059), (0.038, 0.044)]
    lower = [(wrist + 0.03, 0), (wrist + 0.022, 0.041), (-0.08, 0.047), (0, 0.047), (0.032, 0.032)]
    palm = [(-0.1, 0), (-0.088, 0.017, 0.043), (-0.035, 0.022, 0.042), (0, 0.023, 0.028)]

    def finger(width: float, long: float) -> Part:
        rings = [(-long, 0), (0.012 - long, 0.012, width * 0.85), (0, 0.015, width), (0.014, 0)]
        return _loft(rings, 6, color=c.skin)

    thumb = [(-0.075, 0), (-0.062, 0.013), (0, 0.018)]
    return {
        "upper_arm": [_loft([*upper, (0.056, 0)], 10, color=c.shirt)],
        "forearm": [_loft([*lower, (0.046, 0)], 10, color=c.shirt)],
        "palm": [
            _loft([*palm, (0.04, 0.026)], 8, color=c.skin),
            _loft(
                thumb,
                5,
                at=(-0.006 * sign, -0.022, 0.02),
                rotate=(-38, 0, -20 * sign),
                color=c.skin,
            ),
        ],
        "grip": [finger(0.03, 0.07)],
        "forefinger": [finger(0.014, 0.078)],
    }


def _leg(c: Costume) -> dict[str, list[Part]]:
    knee, ankle = -sk.THIGH, -sk.SHIN
    thigh = [(knee - 0.03, 0.04), (knee, 0.061), (-0.16, 0.079, 0.084), (0, 0.081, 0.088)]
    calf = [(-0.24, 0.052), (-0.11, 0.061, 0.066, -0.004), (0, 0.062), (0.042, 0.044), (0.06, 0)]
    boot = [
        (ankle - 0.03, 0.036),
        (ankle + 0.02, 0.046),
        (-0.235, 0.06),
        (-0.215, 0.063),
        (-0.21, 0),
    ]
    # Lying forwards: a ring's height runs along the foot, and its shift is downwards.
    foot = [
        (-0.072, 0, 0, -0.04),
        (-0.06, 0.038, 0.042, -0.042),
        (0.0, 0.047, 0.058, -0.058),
        (0.07, 0.051, 0.041, -0.041),
        (sk.BALL, 0.053, 0.031, -0.031),
        (sk.BALL + 0.012, 0, 0, -0.03),
    ]
    toes = [(-0.02, 0, 0, -0.03), (0, 0.053, 0.031, -0.031), (0.05, 0.043, 0.026, -0.027)]
    return {
        "thigh": [_loft([*thigh, (0.06, 0.05), (0.075, 0)], 10, color=c.trousers)],
        "shin": [_loft(calf, 10, color=c.trousers), _loft(boot, 10, color=c.shoes)],
        "foot": [_loft(foot, 8, 0.6, at=(0, -sk.ANKLE, 0), rotate=(90, 0, 0), color=c.shoes)],
        "toecap": [_loft([*toes, (0.074, 0, 0, -0.022)], 8, 0.6, rotate=(90, 0, 0), color=c.shoes)],
    }


def _loft(rings: Sequence[Ring], sides: int, full: float = 1, **options: Unpack[Options]) -> Part:
    """A smooth tube through rings, from the lowest up. `full` under 1 squares them off."""
    table = np.array(
        [(*ring, ring[1], 0)[:4] if len(ring) == 2 else (*ring, 0)[:4] for ring in rings]
    )
    y, width, depth, shift = table.T[..., None]
    turn = np.linspace(0, 2 * np.pi, sides, endpoint=False)
    across, along = (np.sign(v) * np.abs(v.round(9)) ** full for v in (np.sin(turn), np.cos(turn)))
    points = np.broadcast_arrays(width * across, y, depth * along + shift)
    return _skin(np.stack(points, axis=-1), **options)


def _blob(
    centre: Ring, radii: Ring, sides: int, turn: float = 0, /, **options: Unpack[Options]
) -> Part:
    """An ellipsoid with its poles front and back, so that it is round seen from the front."""
    x, y, z = radii
    rings = [(z * level, x * out, y * out) for level, out in ((-1, 0), (0, 1), (0.7, 0.7), (1, 0))]
    placed: Options = {"at": centre, "rotate": (90, turn, 0)}
    return _loft(rings, sides + 2, **(placed | options))


def _skin(grid: Floats, **options: Unpack[Options]) -> Part:
    """Triangles over a grid (rings, sides, 3) of points. A ring of no size is one vertex."""
    index = np.arange(grid[..., 0].size).reshape(grid.shape[:2])
    tips = np.ptp(grid, axis=1).max(axis=1) < 1e-9
    index[tips] = index[tips, :1]
    beside = np.roll(index, -1, axis=1)
    lower = np.stack([index[:-1], beside[:-1], beside[1:]], axis=-1)[~tips[:-1]]
    upper = np.stack([index[:-1], beside[1:], index[1:]], axis=-1)[~tips[1:]]
    used, triangles = np.unique(np.concatenate([lower, upper]), return_inverse=True)
    mesh = geometry.shaded(grid.reshape(-1, 3)[used], triangles.reshape(-1, 3), smooth=True)
    return solid("piece", mesh, options)
