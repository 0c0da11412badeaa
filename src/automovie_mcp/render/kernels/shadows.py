"""How much of the sun, or of a lamp, reaches sixteen points."""

from automovie_mcp.render import layout as at
from automovie_mcp.render.kernels.lanes import (
    as_float,
    as_int,
    bits,
    clamp,
    counting,
    dot,
    inlined,
    lane,
    largest,
    least,
    lowest,
    magnitude,
    most,
    routine,
    single,
    smallest,
    triple,
    where,
    whole,
)
from automovie_mcp.render.kernels.memory import ahead, constant, gather_four, load
from automovie_mcp.render.layout import LANES, Lanes, Pointer

TAPS = 8
"""The filter's side, in texels."""
MIDDLE = TAPS // 2 - 1
RAMP = 3.0
"""Over this many texels of height a blocker takes full effect, so that corners get no dark seam."""


@inlined
def _bell(offset: Lanes) -> Lanes:
    edge = 1.0 - offset * offset * (4 / TAPS**2)
    return edge * edge


@inlined
def _plain(
    maps: Pointer, columns: int, point: Lanes, slope: Lanes, ramp: Lanes, wanted: Lanes
) -> int:
    """0 if no texel near the points blocks them, 1 if all do, and -1 if it takes filtering.

    Most blocks of pixels lie near one plane and far from a shadow's edge, and a few loads show it.
    `point` is measured from the corner of its filter.
    """
    first = lowest(bits(wanted))
    x, y = whole(point.x), whole(point.y)
    x, y = where(wanted, x, lane(x, first)), where(wanted, y, lane(y, first))
    left, top = smallest(x), smallest(y)
    right, bottom = largest(x) + TAPS, largest(y) + TAPS
    across, down, depth = lane(slope.x, first), lane(slope.y, first), lane(ramp, first)
    base = point.z - (point.x - (left - MIDDLE)) * across - (point.y - (top - MIDDLE)) * down
    low = lane(base, first)
    astray = bits(wanted & (magnitude(base - low) > depth * 0.5))
    if astray or (right - left + LANES) * (bottom - top) > 160 * LANES:
        return -1
    ceiling = as_float(whole(largest(as_int(where(wanted, most(point.z, 0.0) + ramp, 0.0)))))
    some, every = 0, 0xFFFF
    for column in range(left, right, LANES):
        beyond = bits(counting() + column >= right)
        level = single(counting() + (column - left)) * across + low
        for row in range(top, bottom):
            texel = load(maps, row * columns + column)
            some |= bits(texel > most(level, 0.0)) & ~beyond
            every &= bits(texel > most(level + depth * 1.5, ceiling)) | beyond
            level += down
    return 1 if every == 0xFFFF else -1 if some else 0


@routine
def _blocked(
    maps: Pointer, columns: int, rows: int, point: Lanes, slope: Lanes, ramp: Lanes, wanted: Lanes
) -> Lanes:
    """The share of the texels round points that lie above their surface's own plane.

    `point` is in texels and closeness, and `slope` is the plane's closeness per texel.
    """
    x = clamp(point.x - (TAPS - 1) / 2, 0.0, columns - TAPS)
    y = clamp(point.y - (TAPS - 1) / 2, 0.0, rows - TAPS)
    plain = _plain(maps, columns, triple(x, y, point.z), slope, ramp, wanted)
    if plain >= 0:
        return single(plain)
    column, row = whole(x), whole(y)
    x, y = x - single(column) + MIDDLE, y - single(row) + MIDDLE
    index, level = row * columns + column, point.z - slope.x * x - slope.y * y
    # Where the plane falls away, what is lower than the point itself is a corner, not a blocker.
    own = most(point.z, 0.0)
    total, across, down = single(0.0), single(0.0), single(0.0)
    for i in range(0, TAPS, 4):
        w0, w1, w2, w3 = _bell(x - i), _bell(x - (i + 1)), _bell(x - (i + 2)), _bell(x - (i + 3))
        across += w0 + w1 + w2 + w3
        for j in range(TAPS):
            a, b, c, d = gather_four(ahead(maps, j * columns + i), index)
            here = level + slope.x * i + slope.y * j
            line = clamp(a - most(here, own), 0.0, ramp) * w0
            line += clamp(b - most(here + slope.x, own), 0.0, ramp) * w1
            line += clamp(c - most(here + slope.x * 2.0, own), 0.0, ramp) * w2
            line += clamp(d - most(here + slope.x * 3.0, own), 0.0, ramp) * w3
            total += line * _bell(y - j)
            down += _bell(y - j)
    return total * (TAPS / 4) / (across * down * ramp)


@inlined
def sunlight(
    scene: Pointer,
    maps: Pointer,
    point: Lanes,
    normal: Lanes,
    depth: Lanes,
    lift: Lanes,
    lit: Lanes,
) -> Lanes:
    """`lift` is how many texels a point is raised, so that a surface never shades itself."""
    right, up = constant(scene, at.SUN_RIGHT), constant(scene, at.SUN_UP)
    sun = constant(scene, at.SUN)
    point = triple(dot(point, right), dot(point, up), dot(point, sun))
    normal = triple(dot(normal, right), dot(normal, up), dot(normal, sun))
    slope = normal * (-1.0 / most(normal.z, 0.05))
    light = single(1.0)
    for number in range(int(scene[at.CASCADES])):
        cascade = ahead(scene, at.SCENE + number * at.CASCADE)
        rising = (depth - cascade[at.FADE_IN]) * cascade[at.IN_RATE]
        falling = 1.0 - (depth - cascade[at.FADE_OUT]) * cascade[at.OUT_RATE]
        share = clamp(least(rising, falling), 0.0, 1.0)
        wanted = lit & (share > 0.0)
        if not bits(wanted):
            continue
        texel = point * cascade[at.SCALE] + constant(cascade, at.SHIFT_X) + normal * lift
        columns, rows = int(cascade[at.COLUMNS]), int(cascade[at.ROWS])
        wanted &= (least(texel.x, texel.y) > 0.0) & (texel.x < columns) & (texel.y < rows)
        if bits(wanted):
            texels = ahead(maps, int(cascade[at.CASCADE_START]) * LANES)
            blocked = _blocked(texels, columns, rows, texel, slope, single(RAMP), wanted)
            light -= where(wanted, share * blocked, 0.0)
    return most(light, 0.0)


@inlined
def _on_face(vector: Lanes, on_x: Lanes, on_y: Lanes) -> Lanes:
    """A vector with its axes turned so that a cube face's own axis comes last."""
    v = vector
    return where(on_x, triple(v.y, v.z, v.x), where(on_y, triple(v.z, v.x, v.y), v))


@inlined
def lamplight(
    lamp: Pointer, maps: Pointer, offset: Lanes, normal: Lanes, lift: Lanes, lit: Lanes
) -> Lanes:
    """`offset` runs from the lamp to the points."""
    side = int(lamp[at.LAMP_SIDE])
    focal = side / 2 - at.BORDER
    size = magnitude(offset)
    offset += normal * (most(most(size.x, size.y), size.z) * lift * (1 / focal))
    size = magnitude(offset)
    on_x = (size.x >= size.y) & (size.x >= size.z)
    on_y = (size.y > size.x) & (size.y >= size.z)
    local = _on_face(offset, on_x, on_y)
    face = 4 - whole(on_x) * 4 - whole(on_y) * 2 + whole(local.z < 0.0)
    closeness = 1.0 / most(magnitude(local.z), 1e-6)
    point = local * (closeness * focal) + side / 2
    slope = _on_face(normal, on_x, on_y) / (least(dot(normal, offset), -0.05 / closeness) * focal)
    # The six faces are one tall picture; their borders keep the filter from crossing.
    texel = triple(point.x, point.y + single(face * side), closeness * 1.001)
    texels, ramp = ahead(maps, int(lamp[at.LAMP_START]) * LANES), closeness * (RAMP / focal)
    return most(1.0 - _blocked(texels, side, 6 * side, texel, slope, ramp, lit), 0.0)
