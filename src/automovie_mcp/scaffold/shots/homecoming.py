from models.people import KEEPER, SCOUT
from shots.common import harvesters, lantern, open_gate, sundown

from automovie_mcp.engine import Stage, shot


@shot(scene="home", seconds=5, subjects=["scout", "harvesters", "keeper"], review=[1, 4.5])
def homecoming(stage: Stage) -> None:
    """The camera rises as the scout leads the harvesters in.

    @evidence script/001.md#home
    """
    sundown(stage)
    open_gate(stage)
    keeper = stage.add("keeper", KEEPER, at=(-2.9, 0, 4), turn=65)
    keeper.carry(lantern(stage), hand="left")
    scout = stage.add("scout", SCOUT, at=(0, 0, -0.6))
    scout.walk_to((-1.9, 0, 4), via=[(-0.3, 0, 2)], face=-60, end=5, ease="out")
    keeper.look_at(scout, blend=0)
    crowd = harvesters(stage, at=(0, 0, -3.2))
    crowd.walk_to((0, 0, 1.4), ease="linear")
    stage.camera.place(at=(0.2, 1.7, 11), look_at=(-0.9, 1.6, 1), fov=36)
    stage.camera.move_to((1.6, 3.9, 12.5))

    inside = stage.event("inside", at=4.5)
    stage.claim.in_formation(crowd, when=inside)
    stage.claim.distance(scout, keeper, when="closing", equals=1)
