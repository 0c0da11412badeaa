"""Bodies, and the camera, that pass through something.

A body is stood for by *probes*: points well inside its larger parts. So a touch or a brush of the
arm raises nothing, and a probe that crosses another node's surface is a real overlap.
"""

from collections.abc import Iterator

import numpy as np

from automovie_mcp.engine import affine
from automovie_mcp.engine.affine import Floats
from automovie_mcp.engine.compiled import Node
from automovie_mcp.framework.diagnostics import Diagnostic
from automovie_mcp.production.codes.measured import BODIES_INTERSECT, CAMERA_INSIDE
from automovie_mcp.production.measure.rays import overlaps
from automovie_mcp.production.measure.staging import Staging

_SPOKES = np.concatenate([np.zeros((1, 3)), np.eye(3), -np.eye(3)]) / 4
_MOST_PARTS = 8
_SHOULDERS = 0.14  # the least room between two figures' centres, as a share of their height
_FLATTEN = np.array([1, 0.25, 1], np.float32)  # so that a child still collides with an adult
_ROOM = 1.0  # m: an open mesh whose walls are further off than this is a room, not a solid
_CONTACT_VERBS = frozenset({"attach", "sit", "pick_up", "put_down", "carry", "reach"})


def camera_inside(staging: Staging) -> Iterator[Diagnostic]:
    eye = staging.take.camera[:, :, 3].astype(np.float64)
    if staging.has_ground and eye[:, 1].min() < 0:
        index = int(eye[:, 1].argmin())
        yield CAMERA_INSIDE.at(
            staging.source("camera", index),
            f"The camera is {-eye[index, 1]:.2f} m underground at {staging.clock(index)}; "
            "raise it.",
        )
    for node in staging.near(eye.min(axis=0), eye.max(axis=0)):
        if entry := _entry(staging, eye[:, None, None], node):
            index, part = entry
            x, y, z = eye[min(index, len(eye) - 1)]
            yield CAMERA_INSIDE.at(
                staging.source("camera", index),
                f"The camera is inside {node.id}.{part} at {staging.clock(index)}, at ({x:.2f}, "
                f"{y:.2f}, {z:.2f}); move the camera or {node.id}.",
            )
            return


def bodies_intersect(staging: Staging) -> Iterator[Diagnostic]:
    record = staging.record
    meant = {
        frozenset((action.node, action.target.partition(".")[0]))
        for action in record.actions
        if action.target and action.verb in _CONTACT_VERBS
    }
    for node, other, index, fact in (*_crowded(staging), *_pierced(staging)):
        pair = frozenset((node.group or node.id, other.group or other.id))
        if pair not in meant and frozenset((node.id, other.id)) not in meant:
            meant.add(pair)
            yield BODIES_INTERSECT.at(
                staging.source(node.id, index),
                f"{node.id} {fact} at {staging.clock(index)}; move one of them, or go round.",
            )


def _crowded(staging: Staging) -> Iterator[tuple[Node, Node, int, str]]:
    """Figures against figures, by their trunks alone, which stays quick for a crowd."""
    figures = [node for node in staging.solids if node.model.figure]
    if len(figures) < 2:
        return
    shape = (staging.take.frames, 3)
    trunks = np.array([np.broadcast_to(_probes(n, 1)[:, 0, 0], shape) for n in figures], np.float32)
    heights = np.array([np.ptp(np.array(staging.box_track(n))[:, 0, 1]) for n in figures])
    room = _SHOULDERS * heights
    low, high = trunks.min(axis=1) - room[:, None], trunks.max(axis=1) + room[:, None]
    for number, node in enumerate(figures):
        others = np.flatnonzero(overlaps(low[number], high[number], low[:number], high[:number]))
        gaps = affine.length((trunks[others] - trunks[number]) * _FLATTEN)
        close = gaps.min(axis=1) < (room[others] + room[number]) / 2
        for other, gap in zip(others[close], gaps[close], strict=True):
            fact = f"passes through {figures[other].id} (their centres are {gap.min():.2f} m apart)"
            yield node, figures[other], int(gap.argmin()), fact
            break


def _pierced(staging: Staging) -> Iterator[tuple[Node, Node, int, str]]:
    subjects = staging.record.contract.subjects
    for nodes in staging.groups.values():
        for node in staging.sample(nodes):
            # Still scenery overlaps on purpose, as walls do at a corner.
            active = node.model.figure or len(node.root) > 1 or len(node.pose) > 1
            if not active and node.id not in subjects:
                continue
            probes = _probes(node, _MOST_PARTS)
            if active and not node.model.figure:
                probes = probes[:, (probes != probes[:1]).any(axis=(0, 2, 3))]
            if not probes.size:
                continue
            for other in staging.near(probes.min(axis=(0, 1, 2)), probes.max(axis=(0, 1, 2))):
                if other is node or (node.model.figure and other.model.figure):
                    continue
                if (active or other.id in subjects) and (entry := _entry(staging, probes, other)):
                    yield node, other, entry[0], f"passes through {other.id}.{entry[1]}"


def _probes(node: Node, most: int) -> Floats:
    """Track (F, parts, 7, 3): each large part's centre, then six points halfway to its faces."""
    drawn, corners = node.model.part_boxes
    sizes = corners[:, 7] - corners[:, 0]
    volumes = sizes.prod(axis=1)
    large = np.argsort(-volumes, kind="stable")[:most]
    large = large[volumes[large] >= volumes.max() / 10]
    points = corners[large].mean(axis=1)[:, None] + _SPOKES * sizes[large, None]
    parts = affine.compose(node.root[:, None].astype(np.float64), node.pose[:, drawn[large]])
    return affine.apply(parts[:, :, None], points)


def _entry(staging: Staging, probes: Floats, node: Node) -> tuple[int, str] | None:
    """The first frame on which a probe is in a node, and the part that it is in."""
    low, high = staging.box_track(node)
    reach = probes.min(axis=(1, 2)), probes.max(axis=(1, 2))
    # Widened by one frame's travel, so that nothing fast skips over something thin.
    travel = sum(np.abs(np.diff(track, axis=0)).max(initial=0) for track in (low, reach[0]))
    if not overlaps(reach[0] - travel, reach[1] + travel, low, high).any():
        return None
    entries = []
    for part, to_part, surfaces in staging.parts_near(node, reach[0].min(0), reach[1].max(0)):
        local = affine.apply(to_part[:, None, None], probes)
        # On the first frame, spokes from each centre; after it, each probe's step.
        starts = np.concatenate([np.broadcast_to(local[:1, :, :1], local[:1].shape), local[:-1]])
        for solid, two_sided in surfaces:
            along, _ = solid.hits(starts.reshape(-1, 3), local.reshape(-1, 3))
            frames = np.flatnonzero(np.isfinite(along)) // (along.size // len(local))
            if solid.contains(local[0, 0, 0], _ROOM if two_sided else np.inf):
                entries.append((0, node.model.parts[part]))
            elif len(frames):
                entries.append((int(frames[0]), node.model.parts[part]))
    return min(entries, default=None)
