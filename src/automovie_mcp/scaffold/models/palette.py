"""The film's colours: warm stone and earth, against teal paint."""

STONES = ("#d8bc96", "#cdae88", "#e0c8a4", "#c2a17e")
PLASTER = "#f2e2c4"
TILES = ("#b9573a", "#c66644", "#a94d36")
TIMBER = "#6b4630"
TEAL = "#2c7a7b"
IRON = "#33302f"
STRAW = "#e2b95c"
RED = "#c2412d"
FLAME = "#ffc266"
EARTH = "#cfa878"
GRASS = "#8d9a4c"
LEAVES = ("#5f7f3c", "#7c9442", "#4a6d3e")
