"""The columns of the tables that Python fills and the kernels read."""

from typing import Any

Lanes = Any
"""Sixteen numbers, or three times sixteen; see `kernels.lanes`."""
Pointer = Any

LANES = 16
"""Triangles in a packet, and pixels in a 4x4 block."""
BAND = 16
"""Rows that are drawn and shaded together, while they are in the cache."""


# A draw is one surface of one node (int64). The first five columns are addresses, or zero.
POSITIONS, NORMALS, UVS, COLORS, TEXTURE, PACKETS, FIRST_PACKET, FLAGS, DRAW = range(9)
TEXTURED, PAINTED, BACKDROP, TWO_SIDED = 1, 2, 4, 8
BACKDROP_BIAS = 1 - 2.0**-13
"""Scales the ground's closeness, so that it yields to a floor that lies in its plane."""

# Where a draw stands (float64): a 3x4 transform, then its bounding sphere. Every position that a
# kernel sees is relative to the camera, so that float32 is enough far from the origin.
CENTRE, RADIUS, PLACE = 12, 15, 16

# A lens (float64) starts with a 4x4 matrix to (x * w, y * w, w, closeness * w), x and y in pixels.
# Closeness is what a depth buffer holds: positive, larger when nearer, zero for nothing.
NEAR, WIDTH, HEIGHT, WINDING, SECTION, LIST_START, LIST_END, MAP_START, LENS = range(16, 25)

# A record is a triangle that was drawn (float32). It starts with three planes over the screen, for
# its normal. Where a scene has textures or vertex colours, records are longer and hold theirs too.
COLOR, ROUGHNESS, GLOW, OWNER, KIND, RECORD = 9, 12, 13, 14, 15, 16
UV_PLANES, CLOSENESS_SLOPE, COLOR_PLANES, LONG_RECORD = 16, 22, 24, 36

# What a frame's pixels share (float32): triples, then single numbers, then cascades, then lamps.
RAY, RAY_X, RAY_Y, SUN, SUN_RIGHT, SUN_UP, SUN_COLOR = range(0, 21, 3)
SKY, HORIZON, FOG, LIGHT_ABOVE, LIGHT_BELOW, LIGHT_SIDE, FILL = range(21, 42, 3)
FOG_DENSITY, HAZE, CASCADES, LAMPS, SHOW_NORMALS = range(42, 47)
OPEN_COLUMNS, OPEN_ROWS, OPEN_SCALE, OPEN_PITCH, OPEN_CENTRE, SCENE = 47, 48, 49, 50, 51, 53

# A cascade is the sun's shadow map for one range of depths. Its share of a pixel rises from 0 to 1
# after FADE_IN, and falls again after FADE_OUT.
FADE_IN, IN_RATE, FADE_OUT, OUT_RATE, SCALE, SHIFT_X, SHIFT_Y, SHIFT_Z = range(8)
COLUMNS, ROWS, CASCADE_START, CASCADE = range(8, 12)

# A lamp has six shadow maps, one after another. Map starts are in units of LANES.
LAMP_COLOR, LAMP_RANGE, LAMP_SIDE, LAMP_START, LAMP = 3, 6, 7, 8, 9
BORDER = 6
"""Texels round a shadow map that the filter may read."""

# Ambient occlusion takes STEPS looks in each of DIRECTIONS, a STRIP of rows at a time. Its depth
# picture has a MARGIN all round, for the longest step and a vector's overhang.
DIRECTIONS, STEPS, STRIP, MARGIN, BLUR = 6, 7, 32, 56, 3

CELL = 8
"""The side of the squares of pixels over which glow is added up."""

# A texture (int32) is its number of levels, then a row for each level, then the texels.
LEVEL_START, LEVEL_WIDTH, LEVEL_HEIGHT, LEVEL = range(4)

# What is seen of a draw (int32): pixels, and their box with left and top negated.
SEEN = 5

SETUP = 48 * LANES
"""Scratch numbers that a thread needs for one packet."""
