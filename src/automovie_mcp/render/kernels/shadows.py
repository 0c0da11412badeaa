"""How much of the sun, or of a lamp, reaches sixteen points."""

from automovie_mcp.render import layout as at
from automovie_mcp.render.kernels.lanes import (
    bits,
    clamp,
    dot,
    inlined,
    least,
    magnitude,
    most,
    routine,
    single,
    triple,
    where,
    whole,
)
from automovie_mcp.render.kernels.memory import ahead, constant, gather_four
from automovie_mcp.render.layout import LANES, Lanes, Pointer


@inlined
def _spline(t: Lanes) -> tuple[Lanes, Lanes, Lanes, Lanes]:
    """A cubic B-spline's weights: a soft edge with no trace of the texel grid."""
    s = 1.0 - t
    first, last = s * s * s * (1 / 6), t * t * t * (1 / 6)
    return first, last * 3.0 - t * t + 2 / 3, first * 3.0 - s * s + 2 / 3, last


@routine
def _blocked(
    maps: Pointer, start: Lanes, columns: int, rows: int, point: Lanes, slope: Lanes
) -> Lanes:
    """The share of 4x4 texels that lie above a surface's own plane.

    `point` is in texels and closeness, and `slope` is the plane's closeness per texel.
    """
    x, y = clamp(point.x - 1.5, 0.0, columns - 4), clamp(point.y - 1.5, 0.0, rows - 4)
    column, row = whole(x), whole(y)
    x, y = x - single(column), y - single(row)
    index = start + row * columns + column
    w0, w1, w2, w3 = _spline(x)
    level = point.z - slope.x * (x + 1.0) - slope.y * (y + 1.0)
    total = single(0.0)
    for weight in _spline(y):
        a, b, c, d = gather_four(maps, index)
        left = where(a > most(level, 0.0), w0, 0.0) + where(b > most(level + slope.x, 0.0), w1, 0.0)
        right = where(c > most(level + slope.x * 2.0, 0.0), w2, 0.0)
        right += where(d > most(level + slope.x * 3.0, 0.0), w3, 0.0)
        total += (left + right) * weight
        maps, level = ahead(maps, columns), level + slope.y
    return total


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
            start = whole(int(cascade[at.CASCADE_START]) * LANES)
            blocked = _blocked(maps, start, columns, rows, texel, slope)
            light -= where(wanted, share * blocked, 0.0)
    return most(light, 0.0)


@inlined
def _on_face(vector: Lanes, on_x: Lanes, on_y: Lanes) -> Lanes:
    """A vector with its axes turned so that a cube face's own axis comes last."""
    v = vector
    return where(on_x, triple(v.y, v.z, v.x), where(on_y, triple(v.z, v.x, v.y), v))


@inlined
def lamplight(lamp: Pointer, maps: Pointer, offset: Lanes, normal: Lanes, lift: Lanes) -> Lanes:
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
    start = face * (side * side) + int(lamp[at.LAMP_START]) * LANES
    texel = triple(point.x, point.y, closeness * 1.001)
    return most(1.0 - _blocked(maps, start, side, side, texel, slope), 0.0)
