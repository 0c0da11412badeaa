"""The kernel that draws a frame: band by band, depth first, then one colour a triangle a pixel."""

from automovie_mcp.render import layout as at
from automovie_mcp.render.kernels import triangles
from automovie_mcp.render.kernels.lanes import (
    bits,
    counting,
    dot,
    inlined,
    lane,
    least,
    lowest,
    magnitude,
    most,
    routine,
    single,
    sqrt,
    triple,
    where,
    whole,
)
from automovie_mcp.render.kernels.memory import (
    BYTES,
    DOUBLES,
    FLOATS,
    INDEX,
    INTS,
    LONGS,
    ahead,
    claim,
    floats_at,
    gather,
    load,
    load_triple,
    store,
    store_block,
    store_rgb,
)
from automovie_mcp.render.kernels.shading import shade
from automovie_mcp.render.kernels.triangles import (
    LIMIT,
    aim,
    fill,
    planes,
    sample_x,
    sample_y,
    set_up,
)
from automovie_mcp.render.layout import LANES, Lanes, Pointer

ARGUMENTS = (
    *(LONGS, DOUBLES, INDEX, LONGS, DOUBLES, FLOATS, INTS, INTS, FLOATS, FLOATS, FLOATS),
    *(INDEX, INDEX, BYTES, INDEX, INTS, FLOATS, INDEX, FLOATS),
    *(INTS, FLOATS, INDEX, FLOATS, INTS, INTS, DOUBLES, FLOATS),
)
TAG = 26
"""Above this bit, a sample's record number holds a tag. While drawing, the tag tells one smooth
surface from the next, and is zero for any other. Then it counts the samples that are alike."""
NUMBER = (1 << TAG) - 1
CUT_COLOR = (0.62, 0.10, 0.07)


@inlined
def _turn(place: Pointer, normals: Pointer, corner: int) -> Lanes:
    """A corner's normals in the world, through the cofactors of a transform that may stretch."""
    m, n = place, load_triple(normals, 3 * LANES * corner)
    turned = triple(
        (m[5] * m[10] - m[6] * m[9]) * n.x
        + (m[6] * m[8] - m[4] * m[10]) * n.y
        + (m[4] * m[9] - m[5] * m[8]) * n.z,
        (m[2] * m[9] - m[1] * m[10]) * n.x
        + (m[0] * m[10] - m[2] * m[8]) * n.y
        + (m[1] * m[8] - m[0] * m[9]) * n.z,
        (m[1] * m[6] - m[2] * m[5]) * n.x
        + (m[2] * m[4] - m[0] * m[6]) * n.y
        + (m[0] * m[5] - m[1] * m[4]) * n.z,
    )
    return turned * (triangles.handedness(place) / sqrt(dot(turned, turned) + 1e-36))


@routine
def _plain_planes(setup: Pointer, address: int, packet: int, row: int) -> None:
    values = ahead(floats_at(address), packet * 9 * LANES)
    a, b = load_triple(values, 0), load_triple(values, 3 * LANES)
    planes(setup, a, b, load_triple(values, 6 * LANES), row)


@routine
def _vertex_planes(draw: Pointer, place: Pointer, packet: int, setup: Pointer) -> int:
    """Set up what varies over a packet's triangles. A bit is set for each that is smooth."""
    normals = ahead(floats_at(draw[at.NORMALS]), packet * 9 * LANES)
    facing = load(setup, triangles.FACING)
    a, b, c = _turn(place, normals, 0), _turn(place, normals, 1), _turn(place, normals, 2)
    planes(setup, a * facing, b * facing, c * facing, 0)
    if draw[at.FLAGS] & at.TEXTURED:
        _plain_planes(setup, draw[at.UVS], packet, 9)
    if draw[at.FLAGS] & at.PAINTED:
        _plain_planes(setup, draw[at.COLORS], packet, 18)
    curved: int = bits(dot(a - b, a - b) + dot(a - c, a - c) > 1e-6)
    return 0 if draw[at.FLAGS] & (at.TEXTURED | at.PAINTED) else curved


@inlined
def _record(record: Pointer, triangle: Pointer, paint: Pointer, flags: int, capped: bool) -> None:
    store(record, 0, load(paint, 0))
    if capped and triangle[triangles.FACING] < 0:
        record[at.COLOR], record[at.COLOR + 1], record[at.COLOR + 2] = CUT_COLOR
        record[at.KIND] = -1
        return
    source = ahead(triangle, triangles.PLANES)
    for row in range(9):
        record[row] = source[row * LANES]
    if flags & (at.TEXTURED | at.PAINTED):
        for row in range(9):
            record[at.UV_PLANES + row] = source[(9 + row) * LANES]
        for row in range(9):
            record[at.COLOR_PLANES + row] = source[(18 + row) * LANES]
        record[at.CLOSENESS_SLOPE] = triangle[triangles.CLOSENESS]
        record[at.CLOSENESS_SLOPE + 1] = triangle[triangles.CLOSENESS + LANES]


@inlined
def _note(seen: Pointer, owner: int, pixels: int, x: int, y: int, side: int) -> None:
    row = ahead(seen, owner * at.SEEN)
    row[0] += pixels
    row[1] = -x if -x > row[1] else row[1]
    row[2] = -y if -y > row[2] else row[2]
    row[3] = x + side if x + side > row[3] else row[3]
    row[4] = y + side if y + side > row[4] else row[4]


@routine
def _census(seen: Pointer, owners: Lanes, x: int, y: int, columns: int, rows: int) -> None:
    """Count a block's pixels, but for those that only pad the raster."""
    inside = bits(((counting() & 3) + x < columns) & ((counting() >> 2) + y < rows))
    if bits(owners == lane(owners, 0)) & inside == 0xFFFF:
        _note(seen, lane(owners, 0) + 0, LANES, x, y, 4)
        return
    while inside:
        i = lowest(inside)
        _note(seen, lane(owners, i) + 0, 1, x + (i & 3), y + (i >> 2), 1)
        inside &= inside - 1


@routine
def _add_glow(cell: Pointer, records: Pointer, offsets: Lanes, color: Lanes) -> None:
    """Add up a block's glow. What fog or a texture has dimmed gives off less."""
    glows = gather(ahead(records, at.GLOW), offsets)
    waiting = bits(glows > 0.0)
    shown = single(most(most(color & 255, (color >> 10) & 255), color >> 20)) * (1 / 255)
    strengths = least(glows, 12.0) * shown * shown
    while waiting:
        i = lowest(waiting)
        for channel in range(3):
            cell[channel] += records[lane(offsets, i) + at.COLOR + channel] * lane(strengths, i)
        waiting &= waiting - 1


@inlined
def _joined(numbers: Pointer, depths: Pointer, index: int, step: int) -> Lanes:
    """A sample's record, or the first sample's where both lie on one smooth surface."""
    first, own = load(numbers, index), load(numbers, index + step)
    depth = load(depths, index)
    near = magnitude(load(depths, index + step) - depth) < depth * 0.002
    return where(near & (own > NUMBER) & (own >> TAG == first >> TAG), first, own) & NUMBER


@inlined
def _queue_edges(
    numbers: Pointer, depths: Pointer, index: int, queue: Pointer, queued: int
) -> tuple[Lanes, int]:
    """Queue a block's samples that need another colour than their pixel's first sample.

    Returns how many samples each first sample stands for, and the queue's new length.
    """
    a, b = load(numbers, index) & NUMBER, _joined(numbers, depths, index, LANES)
    c, d = _joined(numbers, depths, index, 2 * LANES), _joined(numbers, depths, index, 3 * LANES)
    others = bits(b != a) | bits((c != a) & (c != b)) << 16
    others |= bits((d != a) & (d != b) & (d != c)) << 32
    if others:
        store(numbers, index + LANES, b | (1 + whole(c == b) + whole(d == b)) << TAG)
        store(numbers, index + 2 * LANES, c | (1 + whole(d == c)) << TAG)
        store(numbers, index + 3 * LANES, d | 1 << TAG)
    while others:
        queue[queued] = index + LANES + lowest(others)
        queued += 1
        others &= others - 1
    return 1 + whole(b == a) + whole(c == a) + whole(d == a), queued


def kernel(
    counter: Pointer,
    lens: Pointer,
    count: int,
    draws: Pointer,
    places: Pointer,
    paints: Pointer,
    draw_rows: Pointer,
    packet_rows: Pointer,
    scene: Pointer,
    shadows: Pointer,
    opening: Pointer,
    columns: int,
    rows: int,
    pixels: Pointer,
    with_planes: int,
    owner_plane: Pointer,
    depth_plane: Pointer,
    glowing: int,
    cells: Pointer,
    seen: Pointer,
    records: Pointer,
    stride: int,
    depths: Pointer,
    numbers: Pointer,
    queue: Pointer,
    aimed: Pointer,
    setup: Pointer,
) -> None:
    """Fill `pixels`, padded to whole blocks. Arguments from `seen` on are the thread's own."""
    width, height = int(lens[at.WIDTH]), int(lens[at.HEIGHT])
    across, down = single(counting() & 3), single(counting() >> 2)
    store(records, 0, 0.0)  # Record 0 is the sky.
    # From the bottom up: the sky's cheap bands come last, and even out the threads' work.
    while True:
        top = ((height - 1) // at.BAND - claim(counter)) * at.BAND
        if top < 0:
            return
        bottom = top + at.BAND if top + at.BAND < height else height
        for index in range(0, (bottom - top) * width * 4, LANES):
            store(depths, index, 0.0)
            store(numbers, index, 0)

        number = 1
        for owner in range(count):
            if draw_rows[2 * owner] >= bottom or draw_rows[2 * owner + 1] <= top:
                continue
            draw, place = ahead(draws, owner * at.DRAW), ahead(places, owner * at.PLACE)
            paint, flags = ahead(paints, owner * at.RECORD), draw[at.FLAGS]
            aim(lens, place, flags, aimed)
            tag = 0 if lens[at.SECTION] else (1 + owner % 31) << TAG
            reach = ahead(packet_rows, 2 * draw[at.FIRST_PACKET])
            for packet in range(draw[at.PACKETS]):
                if reach[2 * packet] >= bottom or reach[2 * packet + 1] <= top:
                    continue
                positions = ahead(floats_at(draw[at.POSITIONS]), packet * 9 * LANES)
                chosen = set_up(lens, aimed, positions, 0.125, top, bottom, setup)
                smooth = _vertex_planes(draw, place, packet, setup) if chosen else 0
                while chosen:
                    triangle = ahead(setup, lowest(chosen))
                    tagged = number | (tag if smooth >> lowest(chosen) & 1 else 0)
                    chosen &= chosen - 1
                    if fill(triangle, aimed[LIMIT], width, top, depths, numbers, tagged, 4):
                        record = ahead(records, number * stride)
                        _record(record, triangle, paint, flags, aimed[triangles.BACKS] > 1)
                        number += 1

        # Colours add up, ten bits a channel, over each pixel's first record number.
        for y in range(top, bottom, 4):
            start, queued = (y - top) * width * 4, 0
            for x in range(0, width, 4):
                index = start + x * LANES
                weight, queued = _queue_edges(numbers, depths, index, queue, queued)
                depth, found = load(depths, index), load(numbers, index) & NUMBER
                xs, ys = across + (x + sample_x(0) / 8), down + (y + sample_y(0) / 8)
                color, owners = shade(
                    scene, shadows, opening, draws, records, found * stride, xs, ys, depth
                )
                store(numbers, index, color * weight)
                _census(seen, owners, x, y, columns, rows)
                if glowing:
                    cell = y // at.CELL * ((width + at.CELL - 1) // at.CELL) + x // at.CELL
                    _add_glow(ahead(cells, 3 * cell), records, found * stride, color)
                if with_planes:
                    store_block(owner_plane, y * width + x, width, owners)
                    store_block(depth_plane, y * width + x, width, depth)
            for first in range(0, queued, LANES):
                indices = where(counting() + first < queued, load(queue, first), queue[first])
                found, sample = gather(numbers, indices), (indices >> 4) & 3
                column = ((indices - start) >> 6) * 4 + (indices & 3)
                xs = single(column * 8 + sample_x(sample)) * 0.125
                ys = single((((indices >> 2) & 3) + y) * 8 + sample_y(sample)) * 0.125
                offsets, depth = (found & NUMBER) * stride, gather(depths, indices)
                color, owners = shade(
                    scene, shadows, opening, draws, records, offsets, xs, ys, depth
                )
                color *= found >> TAG
                for i in range(LANES if first + LANES < queued else queued - first):
                    numbers[queue[first + i] & ~(3 * LANES)] += lane(color, i)
            for x in range(0, width, 4):
                total = load(numbers, start + x * LANES) + (2 | 2 << 10 | 2 << 20)
                color = (total >> 2) & 0xFF | (total >> 4) & 0xFF00 | (total >> 6) & 0xFF0000
                store_rgb(pixels, (y * width + x) * 3, width * 3, color)
