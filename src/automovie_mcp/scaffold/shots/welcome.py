from models.people import KEEPER, SCOUT
from shots.common import harvesters, lantern, open_gate, sundown

from automovie_mcp.engine import Stage, shot


@shot(scene="the-light", seconds=5.5, subjects=["keeper", "scout", "lantern"], review=[2, 4])
def welcome(stage: Stage) -> None:
    """The keeper hands the lantern to the scout.

    @evidence script/001.md#the-light
    """
    sundown(stage)
    open_gate(stage)
    harvesters(stage, at=(0, 0, 1.4)).walk_to((0.2, 0, 6.4), ease="linear")
    keeper = stage.add("keeper", KEEPER, at=(-2.9, 0, 4), turn=65)
    scout = stage.add("scout", SCOUT, at=(-1.9, 0, 4), turn=-60)
    keeper.carry(lantern(stage), hand="left")
    keeper.reach((-2.38, 1.3, 4.05), hand="left", start=0.3, end=2.1)
    scout.pick_up("lantern", start=1.1, end=3.1)
    keeper.look_at(scout, blend=0)
    scout.look_at(keeper, start=2.2)
    scout.reach(scout.offset((-0.25, 1.35, 0.3)), start=3.1)
    keeper.nod(start=3.2)
    stage.camera.place(at=(-2.45, 1.4, 7.5), look_at=(-2.35, 1.27, 4), fov=25)
    stage.camera.orbit(8)

    given = stage.event("given", at=2.1)
    stage.claim.distance("scout.right_hand", "lantern.grip", when=given, at_most=0.02)
