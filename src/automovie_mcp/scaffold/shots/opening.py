from models.people import KEEPER, SCOUT
from shots.common import harvesters, lantern, sundown

from automovie_mcp.engine import Stage, shot


@shot(scene="gate-opens", seconds=6, subjects=["keeper", "gate"], review=[1, 5.5])
def opening(stage: Stage) -> None:
    """The keeper opens the gate, and holds up his lantern.

    @evidence script/001.md#gate-opens
    """
    sundown(stage)
    stage.add("scout", SCOUT, at=(2.5, 0, -18))
    harvesters(stage, at=(4, 0, -23))
    keeper = stage.add("keeper", KEEPER, at=(-5.6, 0, 6.4))
    keeper.carry(lantern(stage), hand="left")
    keeper.walk_to((-3.85, 0, 6.1), face=80, end=2.3, ease="out")
    keeper.reach("lever.grip", start=1.9, end=3.4)
    stage["lever"].move_joint("push", 16, start=2.7, end=3.4)
    stage["gate"].pose({"left": 85, "right": 85}, start=2.8, end=4.8)
    keeper.look_at("gate", start=3.2, end=4.2)
    keeper.reach(keeper.offset((0.15, 1.76, 0.4)), hand="left", start=4.2, blend=1)
    stage.camera.to_mark("wide")
    stage.camera.push_in(0.9)

    opened = stage.event("opened", at=4.8)
    stage.claim.distance("keeper.right_hand", "lever.grip", when=3, at_most=0.02)
    stage.claim.joint("gate", "left", when=opened, at_least=80)
