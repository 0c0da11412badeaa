"""Build and measure a shot in this process."""

from automovie_mcp.engine import Model, box, shot
from automovie_mcp.engine.build import build
from automovie_mcp.production.measure.shot import measure_shot

CRATE = Model("crate", box("body", size=(1, 1, 1)))
WALL = Model("wall", box("slab", size=(4, 3, 0.05)))


def measure(staging, name="test", *, camera=(0, 1.6, 8), aim=(0, 1, 0), fov=40, **contract):
    def function(stage):
        stage.camera.place(at=camera, look_at=aim, fov=fov)
        staging(stage)

    function.__name__ = name
    built = build(shot(**{"scene": "scene", "seconds": 2, **contract})(function))
    assert built.record.faults == []
    return measure_shot(built.take, built.record, 16 / 9)


def codes(measured):
    return [finding.code for finding in getattr(measured, "findings", measured)]
