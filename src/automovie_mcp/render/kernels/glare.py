"""The kernel that lays the haze round glowing things over a finished frame."""

from automovie_mcp.render import layout as at
from automovie_mcp.render.kernels.lanes import (
    bits,
    clamp,
    counting,
    mix,
    single,
    sqrt,
    triple,
    whole,
)
from automovie_mcp.render.kernels.memory import (
    BYTES,
    FLOATS,
    INDEX,
    constant,
    load_rgb,
    store_rgb,
)
from automovie_mcp.render.layout import Pointer

ARGUMENTS = (BYTES, INDEX, INDEX, FLOATS, INDEX)


def kernel(pixels: Pointer, width: int, height: int, cells: Pointer, columns: int) -> None:
    """`cells` holds linear RGB for each square of the frame, and a border of one square."""
    across, down = single(counting() & 3) + 0.5, single(counting() >> 2) + 0.5
    for y in range(0, height, 4):
        row, lower = divmod(y + at.CELL // 2, at.CELL)
        for x in range(0, width, 4):
            column, further = divmod(x + at.CELL // 2, at.CELL)
            index, u = 3 * (row * columns + column), (across + further) * (1 / at.CELL)
            above = mix(constant(cells, index), constant(cells, index + 3), u)
            index += 3 * columns
            below = mix(constant(cells, index), constant(cells, index + 3), u)
            haze = clamp(mix(above, below, (down + lower) * (1 / at.CELL)), 0.0, 100.0)
            if not bits(haze.x + haze.y + haze.z > 1e-4):
                continue
            old = load_rgb(pixels, 3 * (y * width + x), 3 * width)
            # A square is near enough to the sRGB curve for adding a little light.
            color = single(triple(old, old >> 8, old >> 16) & 255)
            new = whole(sqrt(mix(color * color, 255.0 * 255.0, haze / (haze + 1.0))) + 0.5)
            store_rgb(pixels, 3 * (y * width + x), 3 * width, new.x | new.y << 8 | new.z << 16)
