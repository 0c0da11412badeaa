"""One shot as the checks see it: its frames, its record, and the geometry that they share."""

from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from automovie_mcp.engine import affine
from automovie_mcp.engine.affine import Floats
from automovie_mcp.engine.compiled import Node, Take
from automovie_mcp.engine.record import Action, Record, Source
from automovie_mcp.production.measure.rays import Solid, overlaps

_CROWD_SAMPLE = 24


class Staging:
    def __init__(self, take: Take, record: Record, aspect: float) -> None:
        self.take, self.record, self.aspect = take, record, aspect
        self.has_ground = any(node.model.backdrop for node in take.nodes)
        self.solids = [n for n in take.nodes if n.model.surfaces and not n.model.backdrop]
        self.groups: dict[str, list[Node]] = {}
        """Each crowd's members, and each other node alone."""
        for node in self.solids:
            self.groups.setdefault(node.group or node.id, []).append(node)
        self.review_frames = [take.index_at(time) for time in record.contract.review]
        self._actions: dict[str, list[Action]] = {}
        for action in record.actions:
            self._actions.setdefault(action.node, []).append(action)
        self._pose_boxes: dict[tuple[int, int], Floats] = {}
        self._boxes: dict[str, tuple[Floats, Floats]] = {}
        self._meshes: dict[int, Solid] = {}

    def clock(self, index: int) -> str:
        return f"{round(index / self.take.fps, 2)} s"

    def source(self, name: str, index: int | None = None) -> Source:
        """The line behind what a node is doing on a frame: its latest action, or its placing."""
        node = self.take.by_id.get(name)
        owner = node.group if node and node.group else name
        if index is not None:
            now = index / self.take.fps
            begun = [action for action in self._actions.get(owner, ()) if action.start <= now]
            if begun:
                return min(begun, key=lambda a: (max(now - a.end, 0), a.start - a.end)).source
        return self.record.placed.get(owner, self.record.contract.source)

    def attached(self, name: str) -> NDArray[np.bool_]:
        """On which frames a node rides on another."""
        riding = np.zeros(self.take.frames, bool)
        for action in self._actions.get(name, ()):
            if action.verb == "attach":
                riding[self.take.index_at(action.start) : self.take.index_at(action.end) + 1] = True
        return riding

    @staticmethod
    def sample(nodes: Sequence[Node]) -> Sequence[Node]:
        """Members spread over a large crowd, for checks that are too slow for all of it."""
        return nodes[:: -(-len(nodes) // _CROWD_SAMPLE)]

    def box_track(self, node: Node) -> tuple[Floats, Floats]:
        """Tracks (F, 3) of the low and high corners of a box that holds a node."""
        if node.id not in self._boxes:
            key = id(node.model), id(node.pose)
            if key not in self._pose_boxes:
                drawn, corners = node.model.part_boxes
                points = affine.apply(node.pose[:, drawn, None], corners.astype(np.float32))
                points = points if len(drawn) else np.zeros((1, 1, 1, 3), np.float32)
                self._pose_boxes[key] = np.array([points.min(axis=(1, 2)), points.max(axis=(1, 2))])
            low, high = self._pose_boxes[key]
            centre = affine.apply(node.root, (low + high) / 2)
            half = affine.turn(np.abs(node.root), (high - low) / 2)
            self._boxes[node.id] = centre - half, centre + half
        return self._boxes[node.id]

    @cached_property
    def _swept(self) -> Floats:
        tracks = map(self.box_track, self.solids)
        return np.array([(low.min(0), high.max(0)) for low, high in tracks]).reshape(-1, 2, 3)

    def near(self, low: Floats, high: Floats) -> list[Node]:
        """The nodes that enter a box at any time."""
        found = overlaps(low, high, self._swept[:, 0], self._swept[:, 1])
        return [self.solids[number] for number in np.flatnonzero(found)]

    def parts_near(
        self, node: Node, low: Floats, high: Floats
    ) -> Iterator[tuple[int, Floats, list[tuple[Solid, bool]]]]:
        """Each part that enters a box: its world-to-part track, and its meshes with whether each
        is two-sided."""
        surfaces: dict[int, list[tuple[Solid, bool]]] = {}
        drawn, corners = node.model.part_boxes
        tracks = affine.compose(node.root[:, None].astype(np.float64), node.pose[:, drawn])
        points = affine.apply(tracks[:, :, None], corners)
        inside = overlaps(low, high, points.min(axis=(0, 2)), points.max(axis=(0, 2)))
        wanted = dict(zip(drawn[inside].tolist(), np.flatnonzero(inside), strict=True))
        for surface in node.model.surfaces:
            if surface.part in wanted:
                if id(surface.mesh) not in self._meshes:
                    self._meshes[id(surface.mesh)] = Solid(surface.mesh)
                solid = self._meshes[id(surface.mesh)]
                surfaces.setdefault(surface.part, []).append((solid, surface.material.two_sided))
        for part, solids in surfaces.items():
            # A part that is scaled flat has no inside; its NaNs meet nothing.
            with np.errstate(divide="ignore", invalid="ignore"):
                to_part = affine.invert(tracks[:, wanted[part]])
            yield part, np.where(np.isfinite(to_part), to_part, np.nan), solids
