"""The kernel that finds how much of the sky each point sees, from a small depth picture.

Each pixel looks for its horizon in several directions. All lanes step by the same offsets, so
every look is a plain load. Offsets differ between rows, and a blur joins the rows again.
"""

from automovie_mcp.render import layout as at
from automovie_mcp.render.kernels.lanes import (
    as_float,
    as_int,
    bits,
    clamp,
    counting,
    dot,
    inlined,
    magnitude,
    most,
    single,
    sqrt,
    triple,
    where,
    whole,
)
from automovie_mcp.render.kernels.memory import (
    FLOATS,
    INTS,
    LONGS,
    ahead,
    claim,
    gather_four,
    load,
    store,
)
from automovie_mcp.render.layout import BLUR, LANES, Lanes, Pointer

ARGUMENTS = (LONGS, FLOATS, INTS, FLOATS, FLOATS, FLOATS)
REACH = at.MARGIN - LANES


@inlined
def _slope(depths: Pointer, step: int) -> Lanes:
    """How closeness changes along a surface: towards whichever neighbour is on the same one."""
    here = load(depths, 0)
    before, after = here - load(depths, -step), load(depths, step) - here
    return where(magnitude(before) < magnitude(after), before, after)


@inlined
def _openness(depths: Pointer, stride: int, ray: Lanes, pitch: float, taps: Pointer) -> Lanes:
    """`ray` is each point at depth one, and `pitch` is a pixel's size there."""
    closeness = load(depths, 0)
    if not bits(closeness > 0.0):
        return single(1.0)
    depth = 1.0 / most(closeness, 1e-9)
    point = ray * depth
    across, down = _slope(depths, 1) * depth / pitch, _slope(depths, stride) * depth / pitch
    normal = triple(across, down, 1.0 - across * ray.x - down * ray.y)
    normal *= -1.0 / sqrt(dot(normal, normal))
    # Things shade each other over about a metre in a full shot, and farther in a wide one.
    fade = 1.0 / (depth * (pitch * 80))
    total = single(0.0)
    for direction in range(at.DIRECTIONS):
        horizon = single(0.0)
        for step in range(at.STEPS):
            tap = ahead(taps, 2 * (direction * at.STEPS + step))
            x, y = tap[0], tap[1]
            other = most(load(depths, y * stride + x), 1e-9)
            offset = triple(ray.x + x * pitch, ray.y + y * pitch, 1.0) * (1.0 / other) - point
            squared = dot(offset, offset)
            rise = dot(offset, normal) / sqrt(squared) - 0.12
            nearby = most(1.0 - squared * fade, 0.0) * (1 - (x * x + y * y) / REACH**2)
            horizon = most(rise * nearby, horizon)
        total += horizon
    return 1.0 - total * (1.8 / at.DIRECTIONS)


def kernel(
    counter: Pointer, scene: Pointer, taps: Pointer, depths: Pointer, out: Pointer, rough: Pointer
) -> None:
    """Fill `out` with closeness, whose lowest eight bits hold the openness."""
    columns, rows = int(scene[at.OPEN_COLUMNS]), int(scene[at.OPEN_ROWS])
    stride, pitch = columns + 2 * at.MARGIN, scene[at.OPEN_PITCH]
    depths = ahead(depths, at.MARGIN * stride + at.MARGIN)
    wide = columns + LANES
    while True:
        top = claim(counter) * at.STRIP
        if top >= rows:
            return
        bottom = top + at.STRIP if top + at.STRIP < rows else rows
        for y in range(top - BLUR, bottom + BLUR):
            pattern = ahead(taps, (y & 3) * 2 * at.DIRECTIONS * at.STEPS)
            for x in range(-BLUR, columns + BLUR, LANES):
                across = (single(counting() + x) - scene[at.OPEN_CENTRE]) * pitch
                ray = triple(across, (y - scene[at.OPEN_CENTRE + 1]) * pitch, 1.0)
                found = _openness(ahead(depths, y * stride + x), stride, ray, pitch, pattern)
                store(rough, (y - top + BLUR) * wide + x + BLUR, found)
        for y in range(top, bottom):
            for x in range(0, columns, LANES):
                here = ahead(depths, y * stride + x)
                closeness, across, down = load(here, 0), _slope(here, 1), _slope(here, stride)
                centre = ahead(rough, (y - top + BLUR) * wide + x + BLUR)
                scale = 60.0 / most(closeness, 1e-9)
                total, weights = single(0.0), single(0.0)
                for dy in range(-BLUR, BLUR + 1):
                    for dx in range(-BLUR, BLUR + 1):
                        off = load(here, dy * stride + dx) - (closeness + across * dx + down * dy)
                        weight = most(1.0 - magnitude(off) * scale, 0.0)
                        weight *= (BLUR + 1 - abs(dy)) * (BLUR + 1 - abs(dx))
                        total += load(centre, dy * wide + dx) * weight
                        weights += weight
                level = whole(clamp(total / weights * 255.0 + 0.5, 0.0, 255.0))
                store(out, y * columns + x, as_float(as_int(most(closeness, 1e-9)) & -256 | level))


@inlined
def _weighed(texel: Lanes, share: Lanes, depth: Lanes) -> Lanes:
    apart = (texel * depth - 1.0) * 25.0
    weight = share / (1.0 + apart * apart)
    return triple(weight * single(as_int(texel) & 255), weight, 0.0)


@inlined
def openness(scene: Pointer, found: Pointer, x: Lanes, y: Lanes, depth: Lanes) -> Lanes:
    """Read the kernel's result at points of the frame, from texels on the same surface."""
    columns = int(scene[at.OPEN_COLUMNS])
    x = clamp(x * scene[at.OPEN_SCALE] - 0.5, 0.0, columns - 1.01)
    y = clamp(y * scene[at.OPEN_SCALE] - 0.5, 0.0, scene[at.OPEN_ROWS] - 1.01)
    column, row = whole(x), whole(y)
    x, y = x - single(column), y - single(row)
    a, b, _, _ = gather_four(found, row * columns + column)
    c, d, _, _ = gather_four(ahead(found, columns), row * columns + column)
    total = _weighed(a, (1.0 - x) * (1.0 - y), depth) + _weighed(b, x * (1.0 - y), depth)
    total += _weighed(c, (1.0 - x) * y, depth) + _weighed(d, x * y, depth)
    # A sliver that the small picture missed counts as open.
    return (total.x * (1 / 255) + 0.002) / (total.y + 0.002)
