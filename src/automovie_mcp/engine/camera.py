"""The camera: where it stands, what it aims at, and its lens. It is always level."""

from collections.abc import Callable, Sequence
from numbers import Real
from typing import TYPE_CHECKING

import numpy as np

from automovie_mcp.engine import affine, codes, easing, framing, rotations, values
from automovie_mcp.engine.affine import Floats, Vec3
from automovie_mcp.engine.errors import EngineError, unknown
from automovie_mcp.engine.framing import OVER, SIZES, UP
from automovie_mcp.engine.paths import Route
from automovie_mcp.engine.performer import Performer
from automovie_mcp.engine.source import here
from automovie_mcp.engine.targets import Spot, Target, resolve
from automovie_mcp.engine.timeline import Change

if TYPE_CHECKING:
    from automovie_mcp.engine.stage import Stage

ALWAYS = 1e12
SETTLE = 0.2
"""The seconds over which an operator evens out a subject's bob and sway."""

Solver = Callable[[], tuple[Floats, Floats]]


class Camera(Performer):
    """`stage.camera`. Until it is placed, it takes in the shot's subjects from the front."""

    def __init__(self, stage: "Stage") -> None:
        super().__init__(stage, "camera")
        self._eye, self._aim, self._fov = (self._channel(v) for v in ((0, 0, 0), (0, 0, 0), 40))
        self._placed = False
        self._stand(*self._solved(self._establish), 40)

    def place(self, at: Target, look_at: Target, fov: float = 40) -> None:
        """Stand at a place and aim at another; a node given for either is followed."""
        eye, aim = resolve(self.stage, at), resolve(self.stage, look_at)
        self._open(
            lambda times, _: eye.origin(times),
            lambda times, _: self._steady(aim, aim.focus, times),
            values.field_of_view(fov),
        )

    def frame(
        self,
        subject: Target | Sequence[Target],
        size: str = "full",
        *,
        angle: float | None = None,
        elevation: float | None = None,
        fov: float | None = None,
        over: Target | None = None,
        side: str | None = None,
        when: float | None = None,
        start: float | None = None,
        end: float | None = None,
        ease: str = "smooth",
    ) -> None:
        """Solve for a shot size, as things are at `when`. Given times, move there."""
        size = OVER if over is not None and size == "full" else size
        if not isinstance(size, str) or size not in SIZES:
            raise unknown("shot size", size, SIZES)
        if (size == OVER) != (over is not None):
            raise EngineError(f"The size {OVER!r} and over= (whose shoulder) go together.")
        if side not in (None, "left", "right"):
            raise unknown("side", side, ["left", "right"])
        spots = self._subjects(subject)
        near = None if over is None else resolve(self.stage, over)
        lens = values.field_of_view(SIZES[size].fov if fov is None else fov)
        swing = values.number(25 * (len(spots) == 1) if angle is None else angle, "angle")
        rise = None if elevation is None else values.number(elevation, "elevation", -89, 89)
        arrival = 0 if start is None else self.stage.seconds
        time = values.number(next(t for t in (when, end, arrival) if t is not None), "when")
        aspect = self.stage.aspect

        def solve() -> tuple[Floats, Floats]:
            if near is not None:
                return framing.over_shoulder(
                    spots[0], near, time, side=side, fov=lens, aspect=aspect
                )
            turn, drawn = framing.front(spots, time) + swing, self._opened(spots)
            return framing.solve(
                drawn, SIZES[size], time, turn=turn, elevation=rise, fov=lens, aspect=aspect
            )

        self._go("frame", solve, lens, start, end, ease, spots[0])

    def to_mark(
        self,
        mark: str,
        *,
        start: float | None = None,
        end: float | None = None,
        ease: str = "smooth",
    ) -> None:
        """Stand on a camera mark of a loaded set. Given times, move there."""
        if not isinstance(mark, str) or mark not in self.stage.marks:
            raise unknown("camera mark in the loaded sets called", mark, self.stage.marks)
        found = self.stage.marks[mark]
        view = np.array(found.at), np.array(found.look_at)
        self._go("to_mark", lambda: view, found.fov, start, end, ease)

    def move_to(
        self,
        to: Target,
        *,
        start: float = 0,
        end: float | None = None,
        via: Sequence[Target] = (),
        ease: str = "smooth",
    ) -> None:
        """Travel to a place, on a curve through `via`, keeping the aim."""
        spots = [
            resolve(self.stage, each) for each in (*values.listed(via, "via", "[(1, 2, 3)]"), to)
        ]
        start, stop, shares = self._timed("move_to", start, end, ease, ["position"])

        def change(times: Floats, found: Floats) -> Floats:
            points = [spot.origin(np.array([stop])) for spot in spots]
            return Route(np.vstack([found, *points])).at(shares(times)[:, 0])

        self._eye.add(start, stop, change)

    def look_at(
        self, target: Target, *, start: float = 0, end: float | None = None, ease: str = "smooth"
    ) -> None:
        """Pan and tilt to a target, then stay on it."""
        spot = resolve(self.stage, target)
        start, stop, shares = self._timed("look_at", start, end, ease, ["aim"], spot)

        def change(times: Floats, found: Floats) -> Floats:
            # In angles, not along a line, so that a wide pan does not whip past the lens.
            eye = self._eye.before(start)
            goals = self._steady(spot, spot.focus, np.append(times, stop))
            first, last = _bearing(found - eye), _bearing(goals - eye)
            swing = rotations.shortest(last[-1, 1] - first[1])
            last[:, 1] = first[1] + swing + rotations.shortest(last[:, 1] - last[-1, 1])
            now = first + (last[:-1] - first) * shares(times)
            return eye + rotations.transform((0, 0, 0), now * (1, 1, 0))[..., 2] * now[:, 2:]

        self._aim.add(start, ALWAYS, change)

    def follow(self, subject: Target, *, start: float = 0, end: float | None = None) -> None:
        """Travel with a subject, keeping the distance and the composition."""
        spot = resolve(self.stage, subject)
        start, stop = self._act("follow", start, end, ["position", "aim"], spot)

        def change(times: Floats, found: Floats) -> Floats:
            path = self._steady(spot, spot.origin, np.append(times, start))
            moved: Floats = found + path[:-1] - path[-1]
            return moved

        self._eye.add(start, stop, change)
        self._aim.add(start, stop, change)

    def orbit(
        self, degrees: float, *, start: float = 0, end: float | None = None, ease: str = "smooth"
    ) -> None:
        """Circle what it aims at; positive degrees go to the camera's right."""
        degrees = values.number(degrees, "degrees")
        start, stop, shares = self._timed("orbit", start, end, ease, ["position"])

        def change(times: Floats, found: Floats) -> Floats:
            swing = rotations.about(UP, degrees * shares(times)[:, 0])
            return self._aim(times, start) + affine.turn(swing, found - self._aim.before(start))

        self._eye.add(start, stop, change)

    def push_in(
        self, metres: float, *, start: float = 0, end: float | None = None, ease: str = "smooth"
    ) -> None:
        """Move towards what it aims at; negative metres pull out."""
        metres, source = values.number(metres, "metres"), here()
        start, stop, shares = self._timed("push_in", start, end, ease, ["position"])

        def change(times: Floats, found: Floats) -> Floats:
            way = self._aim.before(start) - found
            if metres > (room := float(affine.length(way))) - 0.05:
                message = f"push_in goes {metres:g} m, but the aim is {room:.2f} m away; push less."
                raise EngineError(message, codes.RANGE, source)
            return found + affine.unit(way) * metres * shares(times)

        self._eye.add(start, stop, change)

    def truck(
        self, metres: float, *, start: float = 0, end: float | None = None, ease: str = "smooth"
    ) -> None:
        """Slide sideways without turning; positive metres go to the camera's right."""
        metres = values.number(metres, "metres")
        start, stop, shares = self._timed("truck", start, end, ease, ["position", "aim"])

        def change(times: Floats, found: Floats) -> Floats:
            right = affine.aim(self._eye.before(start), self._aim.before(start))[:, 0]
            return found + right * metres * shares(times)

        self._eye.add(start, stop, change)
        self._aim.add(start, stop, change)

    def crane(
        self, metres: float, *, start: float = 0, end: float | None = None, ease: str = "smooth"
    ) -> None:
        """Rise, or with negative metres sink, keeping the aim."""
        rise = UP * values.number(metres, "metres")
        times = self._act("crane", start, end, ["position"])
        self._eye.glide(*times, ease, lambda _, found: found + rise)

    def zoom(
        self, fov: float, *, start: float = 0, end: float | None = None, ease: str = "smooth"
    ) -> None:
        """Change the vertical field of view."""
        self._fov.glide(*self._act("zoom", start, end, ["lens"]), ease, values.field_of_view(fov))

    def position_at(self, time: float) -> Vec3:
        """Where it is, by the actions given so far."""
        x, y, z = self._eye.at(values.number(time, "time")).tolist()
        return x, y, z

    def _tracks(self, times: Floats) -> tuple[Floats, Floats]:
        """Camera-to-world transforms (T, 3, 4), and the tangent of half the field of view (T,)."""
        eye, aim = self._eye(times), self._aim(times)
        for time in times[affine.length(aim - eye) < 1e-3][:1]:
            raise EngineError(
                f"At {time:.2f} s the camera stands on the very point that it aims at; move one.",
                codes.RANGE,
                self.stage.record.placed.get("camera"),
            )
        return affine.aim(eye, aim), np.tan(np.radians(self._fov(times)[:, 0]) / 2)

    def _timed(
        self,
        verb: str,
        start: float,
        end: float | None,
        ease: str,
        uses: list[str],
        target: Spot | None = None,
    ) -> tuple[float, float, Callable[[Floats], Floats]]:
        """Record an action; give its times, and its eased progress (T, 1)."""
        curve = easing.ease(ease)
        start, stop = self._act(verb, start, end, uses, target)
        return start, stop, lambda times: curve(easing.progress(times, start, stop))[:, None]

    def _go(
        self,
        verb: str,
        solve: Solver,
        fov: float,
        start: float | None,
        end: float | None,
        ease: str,
        target: Spot | None = None,
    ) -> None:
        eye, aim = self._solved(solve)
        if start is None and end is None:
            self._open(eye, aim, fov)
            return
        times = self._act(verb, start or 0, end, ["position", "aim", "lens"], target)
        self._eye.glide(*times, ease, eye)
        self._aim.glide(*times, ease, aim)
        self._fov.glide(*times, ease, fov)

    def _solved(self, solve: Solver) -> tuple[Change, Change]:
        def row(index: int) -> Change:
            def change(times: Floats, _: Floats) -> Floats:
                view = self.stage.memory.recall((solve,), lambda: np.array(solve()))
                return np.tile(view[index], (len(times), 1))

            return change

        return row(0), row(1)

    def _open(self, eye: Change, aim: Change, fov: float) -> None:
        """Set where it starts. Done again, as in another angle on a shot, it drops its moves."""
        record = self.stage.record
        for channel in self._eye, self._aim, self._fov:
            channel.steps = [s for s in channel.steps if s.start > -ALWAYS and not self._placed]
        if self._placed:
            record.actions[:] = [action for action in record.actions if action.node != self.id]
            self._done.clear()
        self._placed, record.placed[self.id] = True, here()
        self._stand(eye, aim, fov)

    def _stand(self, eye: Change, aim: Change, fov: float) -> None:
        self._eye.add(-ALWAYS, ALWAYS, eye)
        self._aim.add(-ALWAYS, ALWAYS, aim)
        self._fov.initial = np.array([fov], np.float64)

    def _establish(self) -> tuple[Floats, Floats]:
        stage = self.stage
        named = [n for n in stage.record.contract.subjects if n in stage.nodes or n in stage.crowds]
        if not (ids := named or list(stage.nodes)):
            return np.array([0.0, 1.6, 8.0]), UP
        spots, size = self._opened(self._subjects(ids)), framing.Size(40, elevation=10, fill=0.6)
        return framing.solve(spots, size, 0, turn=0, elevation=None, fov=40, aspect=stage.aspect)

    def _subjects(self, given: object) -> list[Spot]:
        """One target, or a list of several."""
        if isinstance(given, list | tuple) and given and not isinstance(given[0], Real):
            return [resolve(self.stage, each) for each in given]
        return [resolve(self.stage, given)]

    def _opened(self, spots: list[Spot]) -> list[Spot]:
        """With each crowd's members in its place."""
        crowds = [self.stage.crowds.get(spot.node or "") for spot in spots]
        groups = [map(Spot, c) if c else [spot] for spot, c in zip(spots, crowds, strict=True)]
        return [spot for group in groups for spot in group]

    def _steady(self, spot: Spot, track: Callable[[Floats], Floats], times: Floats) -> Floats:
        """A moving place with its jitter evened out, and no lag."""
        if spot.actor is None:
            return track(times)
        fps = self.stage.fps
        clock = np.arange(len(self.stage.times) + 1) / fps
        reach = round(3 * SETTLE * fps)
        weights = np.exp(-0.5 * (np.arange(-reach, reach + 1) / (SETTLE * fps)) ** 2)
        path = track(clock)
        padded = np.pad(path - path[0], ((reach, reach), (0, 0)), "reflect", reflect_type="odd")
        even = (np.convolve(axis, weights / weights.sum(), "valid") for axis in padded.T)
        steady: Floats = path[0] + np.stack([np.interp(times, clock, a) for a in even], axis=-1)
        return steady


def _bearing(ways: Floats) -> Floats:
    """Pitch and turn in degrees, then length."""
    pitch = np.degrees(np.arctan2(-ways[..., 1], np.hypot(ways[..., 0], ways[..., 2])))
    return np.stack([pitch, rotations.heading(ways), affine.length(ways)], axis=-1)
