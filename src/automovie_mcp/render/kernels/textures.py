"""Base textures and vertex colours, for sixteen points."""

from automovie_mcp.render import layout as at
from automovie_mcp.render.kernels.lanes import (
    bits,
    clamp,
    inlined,
    lane,
    largest,
    least,
    lowest,
    mix,
    most,
    routine,
    single,
    sqrt,
    triple,
    where,
    whole,
)
from automovie_mcp.render.kernels.memory import ahead, gather, gather_four, ints_at
from automovie_mcp.render.layout import Lanes, Pointer

TAPS = 4
"""The most look-ups along a slanted surface, which keep it from blurring."""


@inlined
def _fraction(value: Lanes) -> Lanes:
    value = clamp(value, -1e6, 1e6)
    value -= single(whole(value))
    return where(value < 0.0, value + 1.0, value)


@inlined
def _linear(texel: Lanes) -> Lanes:
    """Texels hold the square roots of linear RGB, ten bits each."""
    root = single(triple(texel, texel >> 10, texel >> 20) & 1023)
    return root * root


@routine
def _bilinear(texture: Pointer, level: Lanes, u: Lanes, v: Lanes) -> Lanes:
    start, width, height, _ = gather_four(ahead(texture, 1), level * at.LEVEL)
    # Each level has a wrapped border of one texel.
    x, y = u * single(width) + 0.5, v * single(height) + 0.5
    column, row = whole(x), whole(y)
    index = start + row * (width + 2) + column
    a, b, _, _ = gather_four(texture, index)
    c, d, _, _ = gather_four(texture, index + width + 2)
    x -= single(column)
    return mix(mix(_linear(a), _linear(b), x), mix(_linear(c), _linear(d), x), y - single(row))


@inlined
def _filtered(texture: Pointer, uv: Lanes, along_x: Lanes, along_y: Lanes, mine: Lanes) -> Lanes:
    """The mean colour under pixels, given how `uv` changes from one pixel to the next."""
    size = triple(single(whole(texture[1 + at.LEVEL_WIDTH])), texture[1 + at.LEVEL_HEIGHT], 0.0)
    a, b = along_x * size, along_y * size
    wide, tall = sqrt(a.x * a.x + a.y * a.y), sqrt(b.x * b.x + b.y * b.y)
    long, stretch = most(wide, tall), where(wide > tall, along_x, along_y)
    taps = whole(clamp(long / most(least(wide, tall), 1.0) + 0.5, 1.0, TAPS))
    # A little wider than the pixel, since a fine pattern that sparkles is worse than a soft one.
    span = clamp(most(long / single(taps), least(wide, tall)) * 1.25, 1.0, 1e6)
    level, last = whole(0), texture[0] - 1
    while bits(span >= 2.0):
        level += whole(span >= 2.0)
        span = where(span >= 2.0, span * 0.5, span)
    total = single(triple(0.0, 0.0, 0.0))
    for tap in range(largest(where(mine, taps, 1))):
        point = uv + stretch * ((tap + 0.5) / single(taps) - 0.5)
        u, v = _fraction(point.x), _fraction(point.y)
        color = _bilinear(texture, least(level, last), u, v)
        if bits(mine & (span > 1.0)):
            color = mix(color, _bilinear(texture, least(level + 1, last), u, v), span - 1.0)
        total += where(taps > tap, color, 0.0)
    return total / (single(taps) * (1023.0 * 1023.0))


@routine
def pattern(
    draws: Pointer,
    records: Pointer,
    offsets: Lanes,
    owners: Lanes,
    kind: Lanes,
    x: Lanes,
    y: Lanes,
    depth: Lanes,
) -> Lanes:
    """What multiplies the material's colour."""
    color = single(triple(1.0, 1.0, 1.0))
    painted = kind & at.PAINTED != 0
    if bits(painted):
        rx, ry, r, gx = gather_four(ahead(records, at.COLOR_PLANES), offsets)
        gy, g, bx, by = gather_four(ahead(records, at.COLOR_PLANES + 4), offsets)
        b = gather(ahead(records, at.COLOR_PLANES + 8), offsets)
        value = (triple(rx, gx, bx) * x + triple(ry, gy, by) * y + triple(r, g, b)) * depth
        color = where(painted, clamp(value, 0.0, 1.0), color)
    waiting = bits(kind & at.TEXTURED != 0)
    if waiting:
        ux, uy, u, vx = gather_four(ahead(records, at.UV_PLANES), offsets)
        vy, v, slope_x, slope_y = gather_four(ahead(records, at.UV_PLANES + 4), offsets)
        across, down = triple(ux, vx, 0.0), triple(uy, vy, 0.0)
        uv = (across * x + down * y + triple(u, v, 0.0)) * depth
        along_x, along_y = (across - uv * slope_x) * depth, (down - uv * slope_y) * depth
        while waiting:
            owner = lane(owners, lowest(waiting))
            mine = (owners == owner) & (kind & at.TEXTURED != 0)
            texture = ints_at(draws[(owner - 1) * at.DRAW + at.TEXTURE])
            color = where(mine, color * _filtered(texture, uv, along_x, along_y, mine), color)
            waiting &= ~bits(mine)
    return color
