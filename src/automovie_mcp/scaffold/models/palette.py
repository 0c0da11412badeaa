"""The film's colours: warm stone and earth, against teal paint."""

STONES = ("#cfbfa6", "#bfae96", "#dbcdb6", "#ae9c88")
PLASTER = "#f0e8da"
TILES = ("#9c5542", "#aa6249", "#8d4b3e")
TIMBER = "#64452f"
TEAL = "#267c8a"
IRON = "#33302f"
STRAW = "#dcb964"
RED = "#b93a30"
FLAME = "#e8952e"
EARTH = "#c4a684"
GRASS = "#7f9456"
LEAVES = ("#587a45", "#73904c", "#3f6145")
HILLS = ("#7f9a58", "#4c7a78", "#4a62a0")
CLOUD = "#ffd2b8"
