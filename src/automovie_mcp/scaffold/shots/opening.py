from automovie_mcp.engine import Stage, shot
from models.people import KEEPER
from models.props import LANTERN
from shots.common import sundown


@shot(scene="gate-opens", seconds=6, subjects=["keeper", "gate"], review=[1, 5])
def opening(stage: Stage) -> None:
    """The keeper crosses the yard and opens the gate.

    @evidence script/001.md#gate-opens
    """
    sundown(stage)
    keeper = stage.add("keeper", KEEPER, at=(-4.4, 0, 5.2), turn=90)
    keeper.carry(stage.add("lantern", LANTERN))
    keeper.walk_to((-2.3, 0, 5.2), end=2.2, ease="out")
    keeper.reach("lever.grip", hand="left", start=1.9, end=3.8)
    stage["lever"].move_joint("pull", 15, start=2.7, end=3.6)
    stage["gate"].pose({"left": 95, "right": 95}, start=3, end=5)
    stage.camera.to_mark("wide")
    stage.camera.push_in(0.8)

    opened = stage.event("opened", at=5)
    stage.claim.distance("keeper.left_hand", "lever.grip", when=3, at_most=0.02)
    stage.claim.joint("gate", "left", when=opened, at_least=90)
