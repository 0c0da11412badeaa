"""The kernel for pictures with one sample and no colour: shadow maps, and what hides what."""

from automovie_mcp.render import layout as at
from automovie_mcp.render.kernels.lanes import lowest
from automovie_mcp.render.kernels.memory import (
    DOUBLES,
    FLOATS,
    INDEX,
    INTS,
    LONGS,
    ahead,
    claim,
    floats_at,
    store,
)
from automovie_mcp.render.kernels.triangles import LIMIT, aim, fill, in_sight, set_up
from automovie_mcp.render.layout import LANES, Pointer

ARGUMENTS = (LONGS, INDEX, DOUBLES, LONGS, LONGS, DOUBLES, FLOATS, INTS, INDEX, DOUBLES, FLOATS)


def kernel(
    counter: Pointer,
    jobs: int,
    lenses: Pointer,
    lists: Pointer,
    draws: Pointer,
    places: Pointer,
    depths: Pointer,
    owners: Pointer,
    owned: int,
    aimed: Pointer,
    setup: Pointer,
) -> None:
    """Draw each lens's list of draws. If `owned`, also write each pixel's draw, counted from 1."""
    while True:
        job = claim(counter)
        if job >= jobs:
            return
        lens = ahead(lenses, job * at.LENS)
        width, height, start = int(lens[at.WIDTH]), int(lens[at.HEIGHT]), int(lens[at.MAP_START])
        depth, owner = ahead(depths, start), ahead(owners, start)
        for index in range(0, width * height, LANES):
            store(depth, index, 0.0)
        for entry in range(int(lens[at.LIST_START]), int(lens[at.LIST_END])):
            number = lists[entry]
            draw, place = ahead(draws, number * at.DRAW), ahead(places, number * at.PLACE)
            if not in_sight(lens, place):
                continue
            aim(lens, place, draw[at.FLAGS], aimed)
            label = number + 1 if owned else -1
            for packet in range(draw[at.PACKETS]):
                positions = ahead(floats_at(draw[at.POSITIONS]), packet * 9 * LANES)
                chosen = set_up(lens, aimed, positions, 0.5, 0, height, setup)
                while chosen:
                    fill(
                        ahead(setup, lowest(chosen)), aimed[LIMIT], width, 0, depth, owner, label, 1
                    )
                    chosen &= chosen - 1
