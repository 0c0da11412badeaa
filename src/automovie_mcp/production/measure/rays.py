"""Segments against a mesh's triangles, in the mesh's own space."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from automovie_mcp.engine.affine import Floats, dot
from automovie_mcp.engine.compiled import Mesh

_BLOCK = 1 << 17  # segment-triangle pairs tested at once
# Slightly off the axes, so that no ray runs along a primitive's edges.
_STAR = np.array([[1, 0.013, 0.029], [0.031, 1, 0.017], [0.019, 0.023, 1]])
_STAR = np.concatenate([_STAR, -_STAR])


def overlaps(low: Floats, high: Floats, other_low: Floats, other_high: Floats) -> NDArray[np.bool_]:
    """Which boxes touch. Leading axes broadcast."""
    touching: NDArray[np.bool_] = ((low <= other_high) & (other_low <= high)).all(axis=-1)  # type: ignore[assignment]
    return touching


class Solid:
    """A mesh, ready for many queries."""

    def __init__(self, mesh: Mesh) -> None:
        self._mesh = mesh
        self.low: Floats = mesh.vertices.min(axis=0)
        self.high: Floats = mesh.vertices.max(axis=0)

    @cached_property
    def _boxes(self) -> tuple[Floats, Floats]:
        a, b, c = (self._mesh.vertices[corner] for corner in self._mesh.triangles.T)
        return np.minimum(np.minimum(a, b), c), np.maximum(np.maximum(a, b), c)

    def hits(self, starts: Floats, ends: Floats) -> tuple[Floats, NDArray[np.bool_]]:
        """For each segment: how far along it first meets a triangle (inf for never), and whether
        that is the triangle's back."""
        along = np.full(len(starts), np.inf)
        back = np.zeros(len(starts), bool)
        low, high = np.minimum(starts, ends), np.maximum(starts, ends)
        near = np.flatnonzero(overlaps(low, high, self.low, self.high))
        pending = [(near, np.arange(len(self._mesh.triangles)))] if len(near) else []
        while pending:
            segments, triangles = pending.pop()
            boxes = (side[triangles] for side in self._boxes)
            triangles = triangles[overlaps(*boxes, low[segments].min(0), high[segments].max(0))]  # type: ignore[call-arg]
            if len(segments) > 1 and len(segments) * len(triangles) > _BLOCK:
                # Halve the segments along their widest spread; each half meets fewer triangles.
                axis = np.ptp(low[segments], axis=0).argmax()
                ordered = segments[low[segments, axis].argsort()]
                pending += [(half, triangles) for half in np.array_split(ordered, 2)]
            elif len(triangles):
                corners = self._mesh.vertices[self._mesh.triangles[triangles]]
                along[segments], back[segments] = _first(starts[segments], ends[segments], corners)
        return along, back

    def contains(self, point: Floats, within: float = np.inf) -> bool:
        """Whether, in every direction, the nearest triangle is seen from behind."""
        if not overlaps(point, point, self.low, self.high):
            return False
        reach = min(within, 2 * float((self.high - self.low).max()))
        return bool(self.hits(np.tile(point, (6, 1)), point + _STAR * reach)[1].all())


def _first(starts: Floats, ends: Floats, corners: Floats) -> tuple[Floats, NDArray[np.bool_]]:
    origin = corners[:, 0].astype(np.float64)
    u, v = corners[:, 1] - origin, corners[:, 2] - origin
    normal = np.cross(u, v)
    direction, offset = (ends - starts)[:, None], starts[:, None] - origin
    facing = dot(direction, normal)
    swing = np.cross(direction, offset)
    with np.errstate(divide="ignore", invalid="ignore"):
        along, s, t = -dot(offset, normal) / facing, dot(swing, v) / facing, -dot(swing, u) / facing
        met = (along >= 0) & (along <= 1) & (s >= 0) & (t >= 0) & (s + t <= 1)
    along = np.where(met, along, np.inf)
    nearest = (np.arange(len(starts)), along.argmin(axis=1))
    return along[nearest], met[nearest] & (facing[nearest] > 0)
