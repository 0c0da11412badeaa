"""What every shot of this evening shares."""

from automovie_mcp.engine import Stage
from models.palette import GRASS


def sundown(stage: Stage) -> None:
    stage.load_set("yard")
    stage.ground(GRASS)
    stage.light.sun(angle=58, elevation=15, color="#ffc489", strength=1.6)
    stage.light.sky("#5584b8", horizon="#f8cfa0")
    stage.light.fog(170)
