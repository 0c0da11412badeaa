from automovie_mcp.engine import Stage, shot
from models.people import SCOUT
from shots.common import sundown


@shot(scene="the-answer", seconds=4, subjects=["scout"], review=[1, 3.5])
def answer(stage: Stage) -> None:
    """The scout waves back, and points the way home.

    @evidence script/001.md#the-answer
    """
    sundown(stage)
    scout = stage.add("scout", SCOUT, at=(0, 0, -14))
    scout.wave(start=0.2, end=2)
    scout.point("gate", start=2)
    stage.camera.frame(scout, "full")

    waves = stage.event("waves", at=1)
    stage.claim.visibility(scout, when=waves, at_least=0.9)
