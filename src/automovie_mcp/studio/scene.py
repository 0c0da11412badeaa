"""From the document in memory to something that can be drawn, with no production code run.

The set alone is the document laid over an empty stage. A shot is the document's edits laid over
what was compiled, so they show at once, though nobody in the shot reacts to them until it is built.
"""

import math
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache

import numpy as np

from automovie_mcp import render
from automovie_mcp.engine import affine, limits, rotations
from automovie_mcp.engine.affine import Floats, Vec3
from automovie_mcp.engine.build import build_set
from automovie_mcp.engine.compiled import CompiledModel, Node, Snapshot, Take, View, row
from automovie_mcp.engine.sets import Placement, SetDocument
from automovie_mcp.framework.errors import listing
from automovie_mcp.production.entries import Shot
from automovie_mcp.studio import changes
from automovie_mcp.studio.camera import HOME, Camera
from automovie_mcp.studio.document import Document
from automovie_mcp.studio.library import Library
from automovie_mcp.studio.playhead import Moment


@dataclass(frozen=True, eq=False)
class Scene:
    take: Take
    index: int
    camera: Camera
    shot: str | None = None
    note: str | None = None
    """Why the picture is not quite what the film would show."""
    own_view: bool = False
    """Drawn through the take's camera, which `camera` then only describes."""

    @cached_property
    def snapshot(self) -> Snapshot:
        snapshot = self.take.snapshot(self.index)
        if self.own_view:
            return snapshot
        camera = self.camera
        return replace(snapshot, view=View.looking(camera.at, camera.look_at, camera.fov))

    @property
    def staged(self) -> list[str]:
        return [node.id for node in self.take.nodes if not node.model.backdrop]

    def through_shot(self) -> "Scene":
        view = self.take.view(self.index)
        eye, ahead = view.transform[:, 3], -view.transform[:, 2]
        # What a person who orbits away from here turns about: the nearest figure, if one is ahead.
        figures = (row(n.root, self.index)[:, 3] for n in self.take.nodes if n.model.figure)
        depths = (float(affine.dot(place - eye, ahead)) for place in figures)
        depth = min((depth for depth in depths if depth > 1), default=8.0)
        fov = math.degrees(2 * math.atan(view.tan_half_fov))
        camera = Camera(affine.vec3(eye), affine.vec3(eye + ahead * depth), fov)
        return replace(self, camera=camera, own_view=True)

    def framed(self, aspect: float, like: Camera, nodes: list[str], room: float = 1) -> Camera:
        """A camera that looks the way `like` does, and holds these nodes."""
        if not nodes:
            return like
        low, high = render.scene_bounds(self.snapshot, nodes)
        view = render.frame_bounds(low, high, aspect, like.yaw, like.pitch, HOME.fov)
        camera = Camera(affine.vec3(view.transform[:, 3]), affine.vec3((low + high) / 2), HOME.fov)
        return camera.orbited(distance=camera.distance * room)

    def dressing(self, share: float = 1) -> list[str]:
        """The nodes worth framing: not the terrain, and only the `share` nearest to the middle."""
        if not (names := self.staged):
            return []
        places = np.array([self.origin(name) for name in names])
        away = affine.length(places - np.median(places, axis=0))
        vast = max(4 * float(away.max()), 30)
        nearest = (names[index] for index in np.argsort(away))
        inner = [name for name in nearest if min(self.footprint(name)) < vast]
        return inner[: max(math.ceil(share * len(inner)), 8)] or names

    def footprint(self, name: str) -> tuple[float, float]:
        """A node's own width and depth."""
        node = self.take.by_id[name]
        parts, boxes = node.model.part_boxes
        points = affine.apply(row(node.pose, self.index)[parts, None], boxes).reshape(-1, 3)
        scale = affine.length(row(node.root, self.index)[:, :3].T)
        width, _, depth = (np.ptp(points, axis=0) * scale).tolist() if len(points) else (0, 0, 0)
        return width, depth

    def origin(self, name: str) -> Vec3:
        return affine.vec3(row(self.take.by_id[name].root, self.index)[:, 3])

    def pick(self, aspect: float, x: float, y: float) -> "render.Hit | None":
        hit = render.pick(self.snapshot, aspect, x, y)
        return None if hit is None or self.take.by_id[hit.node].model.backdrop else hit


class Scenery:
    """Makes scenes, and keeps the last take, which holds while only the view or the time moves."""

    def __init__(self, library: Library) -> None:
        self._library = library
        self._empty = build_set(SetDocument(), {})
        self._last: tuple[tuple[object, ...], Take, str | None] | None = None

    def scene(self, document: Document, moment: Moment | None, camera: Camera) -> Scene:
        edition = self._library.edition
        name = moment.shot if moment else None
        key = (edition.token, name, document.file, document.content)
        if self._last is None or self._last[0] != key:
            self._last = (key, *self._take(document, name))
        _, take, note = self._last
        return Scene(take, min(moment.index, take.frames - 1) if moment else 0, camera, name, note)

    def portrait(self, prefab: str) -> Scene:
        """One model alone on the ground."""
        model = self._library.model(self._library.asset(prefab))
        take = replace(
            self._empty, nodes=(*self._empty.nodes, _standing(Placement("_", prefab), model))
        )
        scene = Scene(take, 0, Camera((3, 3, 6), (0, 0, 0)))
        return replace(scene, camera=scene.framed(1, scene.camera, scene.staged))

    def _take(self, document: Document, name: str | None) -> tuple[Take, str | None]:
        shot = self._library.edition.shots[name] if name else None
        path = document.file.relative_to(self._library.project.root).as_posix()
        if shot is None:
            take, note = self._lay_over(self._bare(path), SetDocument(), document.content)
            return take, f"{name} has never built, so this is the set alone." if name else note
        take, note = self._library.store.take(shot), None
        if path not in shot.sets:
            note = f"{name} does not load {document.path}."
        elif (built_with := self._set_in(shot, path, document)).nodes != document.content.nodes:
            take, note = self._lay_over(take, built_with, document.content)
            note = (
                note or "Edits are laid over this shot. Nobody reacts to them until it is rebuilt."
            )
        if shot.id in self._library.edition.failed:
            note = f"{name} no longer builds. This is its last good picture."
        return take, note

    def _bare(self, path: str) -> Take:
        """An empty stage in daylight, with the ground of the first shot that loads the set."""
        for shot in self._library.edition.shots.values():
            if shot and path in shot.sets:
                nodes = self._library.store.take(shot).nodes
                return replace(self._empty, nodes=tuple(n for n in nodes if n.id == "ground"))
        return self._empty

    def _set_in(self, shot: Shot, path: str, document: Document) -> SetDocument:
        """The version of the set that a shot was compiled with."""
        stamp = self._library.store.entry(shot.id).inputs.get(path)
        return document.versions.get(stamp, document.saved)

    def _lay_over(self, take: Take, old: SetDocument, new: SetDocument) -> tuple[Take, str | None]:
        nodes, before = dict(take.by_id), changes.entries(old)
        assets, missing = self._library.assets, []
        for name, entry in changes.between(SetDocument(old.nodes), SetDocument(new.nodes)).items():
            was = before.get(name)
            if not isinstance(entry, Placement):
                nodes.pop(name, None)
            elif isinstance(was, Placement) and was.model == entry.model and name in nodes:
                shift = affine.compose(_root(entry), affine.invert(_root(was)))
                nodes[name] = replace(
                    nodes[name], root=affine.snap(affine.compose(shift, nodes[name].root))
                )
            elif entry.model in assets:
                nodes[name] = _standing(entry, self._library.model(assets[entry.model]))
            else:
                missing.append(entry.model)
        note = f"Not drawn, as no such model is compiled: {listing(dict.fromkeys(missing))}."
        return replace(take, nodes=tuple(nodes.values())), note if missing else None


@lru_cache(limits.NODES)
def _root(node: Placement) -> Floats:
    return affine.snap(rotations.transform(node.at, (0, node.turn, 0), node.scale))[None]


def _standing(node: Placement, model: CompiledModel) -> Node:
    joints = np.zeros((1, len(model.joints)), np.float32)
    return Node(node.id, model, _root(node), model.poses["rest"][None], joints)
