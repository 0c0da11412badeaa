"""The kernel that finds the rows that each packet touches, so that bands skip the rest."""

from automovie_mcp.render import layout as at
from automovie_mcp.render.kernels.lanes import count, counting, largest, smallest, where, whole
from automovie_mcp.render.kernels.memory import (
    DOUBLES,
    FLOATS,
    INDEX,
    INTS,
    LONGS,
    ahead,
    claim,
    floats_at,
    load,
)
from automovie_mcp.render.kernels.triangles import BOX, aim, in_sight, set_up
from automovie_mcp.render.layout import LANES, Pointer

ARGUMENTS = (LONGS, INDEX, DOUBLES, LONGS, DOUBLES, INTS, INTS, LONGS, DOUBLES, FLOATS)


def kernel(
    counter: Pointer,
    jobs: int,
    lens: Pointer,
    draws: Pointer,
    places: Pointer,
    draw_rows: Pointer,
    packet_rows: Pointer,
    loads: Pointer,
    aimed: Pointer,
    setup: Pointer,
) -> None:
    """Write (top, bottom) pairs, and add to `loads` the most triangles that each band may draw."""
    height = int(lens[at.HEIGHT])
    while True:
        job = claim(counter)
        if job >= jobs:
            return
        draw, place = ahead(draws, job * at.DRAW), ahead(places, job * at.PLACE)
        draw_top, draw_bottom = height, 0
        if in_sight(lens, place):
            aim(lens, place, draw[at.FLAGS], aimed)
            rows = ahead(packet_rows, 2 * draw[at.FIRST_PACKET])
            for packet in range(draw[at.PACKETS]):
                positions = ahead(floats_at(draw[at.POSITIONS]), packet * 9 * LANES)
                chosen = set_up(lens, aimed, positions, 0.125, 0, height, setup)
                top, bottom = height, 0
                if chosen:
                    kept = (chosen >> counting()) & 1 == 1
                    top = smallest(where(kept, whole(load(setup, BOX + 2 * LANES)), height))
                    bottom = largest(where(kept, whole(load(setup, BOX + 3 * LANES)), 0))
                    for band in range(top // at.BAND, (bottom - 1) // at.BAND + 1):
                        loads[band] += count(chosen)
                rows[2 * packet], rows[2 * packet + 1] = top, bottom
                draw_top = top if top < draw_top else draw_top
                draw_bottom = bottom if bottom > draw_bottom else draw_bottom
        draw_rows[2 * job], draw_rows[2 * job + 1] = draw_top, draw_bottom
