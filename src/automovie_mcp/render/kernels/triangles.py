"""From a packet of sixteen triangles to covered samples.

Edges are cross products of homogeneous vertices, so nothing is clipped: the near plane is one more
test on each sample. Two triangles that share an edge get exactly opposite values along it, which
leaves no cracks.
"""

import math

from automovie_mcp.render import layout as at
from automovie_mcp.render.kernels.lanes import (
    bits,
    clamp,
    counting,
    dot,
    double,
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
from automovie_mcp.render.kernels.memory import (
    ahead,
    constant,
    load,
    load_block,
    load_triple,
    store,
    store_block,
)
from automovie_mcp.render.layout import LANES, Lanes, Pointer

# Rows of the float32 scratch that `set_up` fills for a packet: three edges (a, b, c), and so on.
CLOSENESS, CLOSEST, INVERSE, FACING, BOX, PLANES = (LANES * n for n in (9, 12, 13, 14, 15, 19))
# After the 4x4 matrix in the float64 scratch that `aim` fills for a draw.
WINDING, BACKS, BIAS, NEAR, LIMIT = range(16, 21)

TIE = 1 - 2.0**-16
"""Between surfaces in one plane, the later wins everywhere, rather than by rounding."""


@inlined
def sample_x(sample: Lanes) -> Lanes:
    """Where in a pixel each of four samples lies, in eighths: a rotated grid."""
    return (0x5173 >> (sample << 2)) & 7


@inlined
def sample_y(sample: Lanes) -> Lanes:
    return sample * 2 + 1


@routine
def in_sight(lens: Pointer, place: Pointer) -> bool:
    """Whether a draw's bounding sphere reaches into a lens's field."""
    for side in range(5):
        row = 4 * (side & 1)
        own, shared = 1.0, 0.0
        if side == 4:
            own, shared = 0.0, 1.0
        elif side >= 2:
            own, shared = -1.0, lens[at.WIDTH + (side & 1)]
        distance = own * lens[row + 3] + shared * lens[11] - (lens[at.NEAR] if side == 4 else 0.0)
        length = 0.0
        for axis in range(3):
            normal = own * lens[row + axis] + shared * lens[8 + axis]
            distance += normal * place[at.CENTRE + axis]
            length += normal * normal
        if distance < 0 and distance * distance > length * place[at.RADIUS] * place[at.RADIUS]:
            return False
    return True


@inlined
def handedness(m: Pointer) -> float:
    """-1 for a 3x4 transform that mirrors, else 1."""
    volume = (
        m[0] * (m[5] * m[10] - m[6] * m[9])
        - m[1] * (m[4] * m[10] - m[6] * m[8])
        + m[2] * (m[4] * m[9] - m[5] * m[8])
    )
    return -1.0 if volume < 0 else 1.0


@routine
def aim(lens: Pointer, place: Pointer, flags: int, aimed: Pointer) -> None:
    """Work out what all of a draw's triangles share under one lens."""
    for row in range(0, 16, 4):
        for column in range(4):
            aimed[row + column] = (
                lens[row] * place[column]
                + lens[row + 1] * place[4 + column]
                + lens[row + 2] * place[8 + column]
            )
        aimed[row + 3] += lens[row + 3]
    aimed[WINDING] = lens[at.WINDING] * handedness(place)
    capped = lens[at.SECTION] > 0 and not flags & at.BACKDROP
    aimed[BACKS] = 1.0 if flags & at.TWO_SIDED else 2.0 if capped else 0.0
    # A section leaves the ground whole.
    aimed[NEAR] = lens[at.NEAR] * (0.01 if lens[at.SECTION] > 0 and not capped else 1.0)
    aimed[LIMIT] = 1 / aimed[NEAR]
    aimed[BIAS] = at.BACKDROP_BIAS if flags & at.BACKDROP else 1.0


@inlined
def _project(aimed: Pointer, positions: Pointer, corner: int) -> tuple[Lanes, Lanes]:
    point = double(load_triple(positions, 3 * LANES * corner))
    x = dot(constant(aimed, 0), point) + aimed[3]
    y = dot(constant(aimed, 4), point) + aimed[7]
    w = dot(constant(aimed, 8), point) + aimed[11]
    return triple(x, y, w), dot(constant(aimed, 12), point) + aimed[15]


@inlined
def _cross(a: Lanes, b: Lanes) -> Lanes:
    return triple(a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x)


@inlined
def _towards(hidden: Lanes, other: Lanes, near: float) -> Lanes:
    """A vertex, moved along an edge to the near plane if it is nearer; NaN if both ends are."""
    share = where(other.z >= near, (near - hidden.z) / (other.z - hidden.z), math.nan)
    point = where(hidden.z >= near, hidden, hidden + (other - hidden) * share)
    return point * (1.0 / point.z)


@routine
def _clipped_box(a: Lanes, b: Lanes, c: Lanes, near: float) -> tuple[Lanes, Lanes]:
    low = triple(1e30, 1e30, 1e30)
    high = low * -1.0
    for _ in range(3):
        one, two = _towards(a, b, near), _towards(a, c, near)
        low, high = least(one, least(two, low)), most(one, most(two, high))
        a, b, c = b, c, a
    return low, high


@routine
def set_up(
    lens: Pointer,
    aimed: Pointer,
    positions: Pointer,
    margin: float,
    top: int,
    bottom: int,
    setup: Pointer,
) -> int:
    """Prepare a packet for rows `top` to `bottom`; a bit is set for each triangle to fill.

    `margin` is how near a pixel's side its outermost sample lies.
    """
    a, closeness_a = _project(aimed, positions, 0)
    b, closeness_b = _project(aimed, positions, 1)
    c, closeness_c = _project(aimed, positions, 2)
    edge_a = _cross(b, c)
    volume = dot(a, edge_a)
    facing = volume * aimed[WINDING]
    keep = (magnitude(facing) if aimed[BACKS] > 0 else facing) > 0.0
    if not bits(keep):
        return 0
    near, width, height = aimed[NEAR], lens[at.WIDTH], lens[at.HEIGHT]
    over_a, over_b, over_c = 1.0 / a.z, 1.0 / b.z, 1.0 / c.z
    low = least(least(a * over_a, b * over_b), c * over_c)
    high = most(most(a * over_a, b * over_b), c * over_c)
    closest = most(most(closeness_a * over_a, closeness_b * over_b), closeness_c * over_c)
    crossing = least(least(a.z, b.z), c.z) < near
    if bits(crossing & keep):
        low, high = _clipped_box(a, b, c, near)
        closest = where(crossing, 1e30, closest)
    # Each bound is made positive before it is truncated, which floors it.
    left = width - double(whole(clamp(width + 1 - margin - low.x, 0.0, width)))
    first = height - double(whole(clamp(height + 1 - margin - low.y, 0.0, height - top)))
    right = double(whole(clamp(high.x + (1 - margin), 0.0, width)))
    last = double(whole(clamp(high.y + (1 - margin), top, bottom)))
    chosen: int = bits(keep & (left < right) & (first < last))
    if not chosen:
        return 0
    sign = double(where(volume < 0.0, -1.0, 1.0))
    edge_a, edge_b, edge_c = edge_a * sign, _cross(c, a) * sign, _cross(a, b) * sign
    inverse = sign / volume
    # A section's cut face wins against whatever the solid rests on.
    bias = double(where(facing < 0.0, 1.001 if aimed[BACKS] > 1 else 1.0, 1.0)) * aimed[BIAS]
    plane = (edge_a * closeness_a + edge_b * closeness_b + edge_c * closeness_c) * (inverse * bias)
    store(setup, 0, single(edge_a))
    store(setup, 3 * LANES, single(edge_b))
    store(setup, 6 * LANES, single(edge_c))
    corner = plane.z + plane.x * left + plane.y * first
    store(setup, CLOSENESS, single(triple(plane.x, plane.y, corner)))
    store(setup, CLOSEST, single(closest * bias))
    store(setup, INVERSE, single(inverse))
    store(setup, FACING, where(facing < 0.0, -1.0, 1.0))
    store(setup, BOX, single(triple(left, right, first)))
    store(setup, BOX + 3 * LANES, single(last))
    return chosen


@routine
def _span(triangle: Pointer, y: int, left: int, right: int) -> tuple[int, int]:
    """Narrow a wide triangle's columns to those that it may touch in four rows."""
    low, high = float(left), float(right)
    for edge in range(0, 9 * LANES, 3 * LANES):
        a, b = triangle[edge], triangle[edge + LANES]
        rest = b * (y + 4.0 if b > 0 else y + 0.0) + triangle[edge + 2 * LANES]
        crossing = -rest / a
        if a > 0 and crossing - 1 > low:
            low = crossing - 1
        elif a < 0 and crossing + 1 < high:
            high = crossing + 1
    return (int(low), int(high)) if low < high else (0, 0)


@inlined
def _cover(triangle: Pointer, x: Lanes, y: Lanes, old: Lanes, limit: float) -> tuple[Lanes, Lanes]:
    """Which samples a triangle takes, and its closeness there."""
    t = triangle
    inside = t[0] * x + (t[LANES] * y + t[2 * LANES]) >= 0.0
    inside &= t[3 * LANES] * x + (t[4 * LANES] * y + t[5 * LANES]) >= 0.0
    inside &= t[6 * LANES] * x + (t[7 * LANES] * y + t[8 * LANES]) >= 0.0
    row = t[CLOSENESS + LANES] * (y - t[BOX + 2 * LANES]) + t[CLOSENESS + 2 * LANES]
    closeness = least(t[CLOSENESS] * (x - t[BOX]) + row, t[CLOSEST])
    return inside & (closeness > old * TIE) & (closeness <= limit), closeness


@inlined
def fill(
    triangle: Pointer,
    limit: float,
    width: int,
    top: int,
    depths: Pointer,
    owners: Pointer,
    owner: int,
    samples: int,
) -> int:
    """Draw one triangle; non-zero if it took any sample.

    With one sample a pixel, buffers are plain pictures, and `owner` may be negative for none. With
    four, they hold a band from row `top`: 4x4 blocks, each as one vector for each sample.
    """
    left, right = int(triangle[BOX]), int(triangle[BOX + LANES])
    across, down = single(counting() & 3), single(counting() >> 2)
    taken = 0
    y = int(triangle[BOX + 2 * LANES]) & ~3
    while y < int(triangle[BOX + 3 * LANES]):
        x, end = _span(triangle, y, left, right) if right - left > 24 else (left, right)
        x &= ~3
        while x < end:
            if samples == 1:
                index = y * width + x
                old = load_block(depths, index, width)
                won, new = _cover(triangle, across + 0.5 + x, down + 0.5 + y, old, limit)
                store_block(depths, index, width, where(won, new, old))
                if owner >= 0:
                    held = load_block(owners, index, width)
                    store_block(owners, index, width, where(won, owner, held))
            else:
                for sample in range(4):
                    index = ((y - top) * width + 4 * x) * 4 + sample * LANES
                    old = load(depths, index)
                    xs, ys = across + sample_x(sample) / 8 + x, down + sample_y(sample) / 8 + y
                    won, new = _cover(triangle, xs, ys, old, limit)
                    store(depths, index, where(won, new, old))
                    store(owners, index, where(won, owner, load(owners, index)))
                    taken |= bits(won)
            x += 4
        y += 4
    return taken


@inlined
def planes(setup: Pointer, a: Lanes, b: Lanes, c: Lanes, row: int) -> None:
    """Write three planes over the screen, each giving one part of a value times closeness."""
    inverse = load(setup, INVERSE)
    first, second = load_triple(setup, 0) * inverse, load_triple(setup, 3 * LANES) * inverse
    third = load_triple(setup, 6 * LANES) * inverse
    out = ahead(setup, PLANES + row * LANES)
    store(out, 0, first * a.x + second * b.x + third * c.x)
    store(out, 3 * LANES, first * a.y + second * b.y + third * c.y)
    store(out, 6 * LANES, first * a.z + second * b.z + third * c.z)
