"""Things that float above their support, or sink into the ground."""

from collections.abc import Iterator

import numpy as np

from automovie_mcp.engine import affine
from automovie_mcp.engine.affine import Floats
from automovie_mcp.engine.compiled import Node, row
from automovie_mcp.framework.diagnostics import Diagnostic
from automovie_mcp.production.codes.measured import FLOATS, SINKS
from automovie_mcp.production.measure.rays import overlaps
from automovie_mcp.production.measure.staging import Staging

_SLACK = 0.03  # m


def unsupported(staging: Staging) -> Iterator[Diagnostic]:
    """Checked on the first and last frames and at review times; once for each node or crowd."""
    told: set[str] = set()
    for index in sorted({0, staging.take.frames - 1, *staging.review_frames}):
        moment = _Moment(staging, index)
        for node, finding in (*moment.sunk(), *moment.floating()):
            if (name := node.group or node.id) not in told:
                told.add(name)
                yield finding


class _Moment:
    def __init__(self, staging: Staging, index: int) -> None:
        self._staging, self._index = staging, index
        self._nodes = staging.solids
        boxes = np.array([[row(s, index) for s in staging.box_track(n)] for n in self._nodes])
        self._low, self._high = boxes.reshape(-1, 2, 3).transpose(1, 0, 2)
        self._parts: dict[int, tuple[Floats, Floats]] = {}

    def sunk(self) -> Iterator[tuple[Node, Diagnostic]]:
        if not self._staging.has_ground:
            return
        for number in np.flatnonzero(self._low[:, 1] < -_SLACK):
            node = self._nodes[number]
            low, high = node.model.bounds(node.world(self._index))
            depth, top = -low[1], high[1]
            # Roots and foundations lie below their model's origin on purpose; so does a floor.
            placed_low = node.model.figure or row(node.root, self._index)[1, 3] < -_SLACK
            if depth > _SLACK and abs(top) > 2 * _SLACK and (placed_low or depth > top / 3):
                message = (
                    f"{node.id} is {depth:.2f} m into the ground at "
                    f"{self._staging.clock(self._index)}; raise it by that much."
                )
                yield node, SINKS.at(self._staging.source(node.id, self._index), message)

    def floating(self) -> Iterator[tuple[Node, Diagnostic]]:
        floor = 0.0 if self._staging.has_ground else self._low[:, 1].min(initial=np.inf)
        held = self._low[:, 1] <= floor + _SLACK
        for number in np.flatnonzero(~held).tolist():
            held[number] = self._carried(self._nodes[number])
        # Support spreads from the ground through everything that touches.
        touching = {number: self._neighbours(number) for number in np.flatnonzero(~held).tolist()}
        reached = [number for number, others in touching.items() if held[others].any()]
        while reached:
            number = reached.pop()
            if not held[number]:
                held[number] = True
                reached += touching[number]
        for number in np.flatnonzero(~held).tolist():
            node = self._nodes[number]
            gap, below = self._drop(number, floor)
            if gap > _SLACK:
                message = (
                    f"{node.id} floats {gap:.2f} m above {below} at "
                    f"{self._staging.clock(self._index)}; lower it by that much, or attach it."
                )
                yield node, FLOATS.at(self._staging.source(node.id, self._index), message)

    def _carried(self, node: Node) -> bool:
        """Attached, or in flight."""
        nearby = node.root[max(self._index - 2, 0) : self._index + 3]
        return bool(self._staging.attached(node.id)[self._index] or (nearby != nearby[:1]).any())

    def _part_boxes(self, number: int) -> tuple[Floats, Floats]:
        if number not in self._parts:
            node = self._nodes[number]
            drawn, corners = node.model.part_boxes
            points = affine.apply(node.world(self._index)[drawn, None], corners)
            self._parts[number] = points.min(axis=1), points.max(axis=1)
        return self._parts[number]

    def _neighbours(self, number: int) -> list[int]:
        low, high = self._part_boxes(number)
        low, high = low[:, None] - _SLACK, high[:, None] + _SLACK
        near = overlaps(low.min(axis=0), high.max(axis=0), self._low, self._high)
        return [
            other
            for other in np.flatnonzero(near).tolist()
            if other != number and overlaps(low, high, *self._part_boxes(other)).any()
        ]

    def _drop(self, number: int, floor: float) -> tuple[float, str]:
        """How far a node would fall, and onto what."""
        low, high = self._low[number].copy(), self._high[number].copy()
        bottom = float(low[1])
        low[1], high[1] = -np.inf, bottom
        landings = [(floor, "the ground")]
        for other in np.flatnonzero(overlaps(low, high, self._low, self._high)).tolist():
            lows, highs = self._part_boxes(other)
            under = overlaps(low, high, lows, highs) & (highs[:, 1] <= bottom + _SLACK)
            if other != number and under.any():
                landings.append((float(highs[under, 1].max()), self._nodes[other].id))
        height, name = max(landings)
        return bottom - height, name
