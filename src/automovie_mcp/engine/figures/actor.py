"""A figure on the stage: what its head and hands can be told to do."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from automovie_mcp.engine import affine, codes, rotations, values
from automovie_mcp.engine.actor import Actor
from automovie_mcp.engine.affine import Floats
from automovie_mcp.engine.errors import EngineError, unknown
from automovie_mcp.engine.figures import limbs, props
from automovie_mcp.engine.figures.holding import Drop, Hold, Load
from automovie_mcp.engine.figures.layers import Aim, Gesture, Look, Point, Reach, Wave
from automovie_mcp.engine.figures.puppet import Puppet
from automovie_mcp.engine.figures.skeleton import SIDES, SIGN, Side
from automovie_mcp.engine.record import Action
from automovie_mcp.engine.targets import Spot, Target, resolve

Hand = Literal["left", "right", "both"]

_HANDS: dict[str, tuple[Side, ...]] = {"left": ("left",), "right": ("right",), "both": SIDES}


class Figure(Puppet):
    """A person. Every action gives the time that it ends, so the next can start there.

    Looking and gestures take over during their first `blend` seconds, hold until `end`, and then
    relax. They layer over walking, sitting and each other.
    """

    def look_at(
        self, target: Target, *, start: float = 0, end: float | None = None, blend: float = 0.5
    ) -> float:
        """Follow a target with the head, and with the shoulders if it is far round."""
        spot = self._other(target, "look_at")
        action, full = self._begin("look_at", start, end, blend, ["head"], spot)
        self._looks.append(Look(action, full, self._aim(spot), self._rough_aim(spot)))
        return action.end

    def reach(
        self,
        target: Target,
        *,
        start: float = 0,
        end: float | None = None,
        hand: Hand = "right",
        blend: float = 0.8,
    ) -> float:
        """Put a hand on a target and keep it there, bending or crouching as far as it must."""
        spot, hands = self._other(target, "reach"), _hands(hand)
        action, full = self._begin("reach", start, end, blend, _arms(hands), spot)
        return self._gesture(Reach(action, full, hands, self._aim(spot)), self._aim(spot))

    def point(
        self,
        target: Target,
        *,
        start: float = 0,
        end: float | None = None,
        hand: Hand = "right",
        blend: float = 0.6,
    ) -> float:
        """Point at a target with a straight arm."""
        spot, hands = self._other(target, "point"), _hands(hand)
        action, full = self._begin("point", start, end, blend, _arms(hands), spot)
        return self._gesture(Point(action, full, hands, self._aim(spot)), self._aim(spot))

    def wave(
        self,
        *,
        start: float = 0,
        end: float | None = None,
        hand: Hand = "right",
        blend: float = 0.6,
    ) -> float:
        """Wave, for 2 s unless `end` says otherwise."""
        hands = _hands(hand)
        action, full = self._begin("wave", start, self._until(start, end, 2), blend, _arms(hands))
        return self._gesture(Wave(action, full, hands))

    def nod(self, *, start: float = 0, end: float | None = None, count: int = 2) -> float:
        """Nod, while still looking at whatever it looks at."""
        return self._bob("nod", start, end, count)

    def shake_head(self, *, start: float = 0, end: float | None = None, count: int = 2) -> float:
        """Say no."""
        return self._bob("shake_head", start, end, count)

    def relax(self, *joints: str, start: float = 0, end: float | None = None) -> float:
        """Let go of hand-keyed joints: those named, or all that have been keyed so far."""
        names = joints or [name for name, channel in self._keyed.items() if channel.steps]
        rest = {name: self.model.joints[self.model.joint_index(name)].rest for name in names}
        self._drive("relax", rest, start, self._until(start, end, 0.6), "smooth")
        action = self._done[-1][0]
        self._relaxed |= {(name, action.start, action.end) for name in names}
        return action.end

    def pick_up(
        self,
        prop: Actor | str,
        *,
        start: float = 0,
        end: float | None = None,
        hand: Hand | None = None,
    ) -> float:
        """Take hold of a prop half way through, and carry it until `put_down`.

        A wide prop takes both hands, unless it has a part or landmark named `grip` or `handle`.
        """
        held, hands = self._prop(prop, hand)
        end = self._until(start, end, 2.2)
        start, stop = self._act("pick_up", start, end, _arms(hands), Spot(held))
        taken = (start + stop) / 2
        hold = self._hold(held, hands, taken, stop, placed=False)
        self._glance(hold.action, taken, lambda: hold.load().grip)
        return stop

    def carry(self, prop: Actor | str, *, start: float = 0, hand: Hand | None = None) -> float:
        """Have a prop in hand from `start`, wherever it was: for a shot that opens that way."""
        held, hands = self._prop(prop, hand)
        start, _ = self._act("carry", start, start, _arms(hands), Spot(held))
        self._hold(held, hands, start, start, placed=True)
        return start

    def put_down(
        self,
        prop: Actor | str,
        on: Target | None = None,
        *,
        start: float = 0,
        end: float | None = None,
    ) -> float:
        """Set a carried prop on a point, on top of a node or a part, or on the ground in front."""
        held, _ = self._prop(prop, None)
        start = values.number(start, "start")
        holds = [g for g in self._gestures if isinstance(g, Hold) and g.prop is held]
        hold = next((h for h in holds if h.full <= start and h.until == np.inf), None)
        if hold is None:
            raise EngineError(
                f"{self.id} is not holding {held.id} at {start:g} s; pick_up or carry it earlier "
                "in the shot, and on an earlier line.",
                codes.CONFLICT,
            )
        spot = None if on is None else resolve(self.stage, on)
        end = self._until(start, end, 2.2)
        start, stop = self._act("put_down", start, end, _arms(hold.hands), Spot(held))
        landed = (start + stop) / 2

        def grip() -> Floats:
            load, when = hold.load(), np.array([landed])
            across = 0 if len(hold.hands) == 2 else SIGN[hold.hands[0]] * 0.27
            place = np.array([across, 0, 0.36 + load.half[2]])
            if spot is not None:
                near = affine.apply(self.root_track(when)[0], place * (1, 1, 0) * self._size)
                inset = (load.half[::2].max() + 0.04) * self._stature
                place = self._local(props.shelf(spot, near, landed, inset)[None], when)[0]
            if spot is None or spot.point is None:
                place[1] += load.origin[1] - load.bottom
            hands: Floats = place + load.grip - load.origin
            return hands

        hold.drop = Drop(self._done[-1][0], landed, lambda: self._planned(grip))
        self._glance(hold.drop.action, landed, hold.drop.grip)
        held.release(start=landed)
        return stop

    def _begin(
        self,
        verb: str,
        start: float,
        end: float | None,
        blend: float,
        uses: list[str],
        spot: Spot | None = None,
    ) -> tuple[Action, float]:
        """Record an action, and say when it is in full force."""
        blend = values.number(blend, "blend", 0)
        start, stop = self._act(verb, start, end, uses, spot)
        return self._done[-1][0], min(start + blend, stop)

    def _gesture(self, gesture: Gesture, aim: Aim | None = None) -> float:
        self._gestures.append(gesture)
        if aim is not None:
            action = gesture.action
            self._glances.append(Look(action, min(gesture.full, action.start + 0.5), aim))
        return gesture.action.end

    def _glance(self, action: Action, until: float, at: Callable[[], Floats]) -> None:
        """Watch the hands' work until it is done."""
        brief = replace(action, end=until)
        full = min(until, action.start + 0.5)
        self._glances.append(Look(brief, full, lambda times: np.tile(at(), (len(times), 1))))

    def _bob(self, verb: str, start: float, end: float | None, count: int) -> float:
        count = values.whole(count, "count", 1, 100)
        _, stop = self._act(verb, start, self._until(start, end, 0.2 + 0.45 * count), ["neck"])
        self._bobs.append((self._done[-1][0], count))
        return stop

    def _other(self, target: Target, verb: str) -> Spot:
        spot = resolve(self.stage, target)
        if spot.actor is self and spot.part is None and spot.point is None:
            raise EngineError(
                f"{self.id} can't {verb} itself; for a point in front of it, use "
                f"{self.id}.offset((0, 1.2, 0.5))."
            )
        return spot

    def _prop(self, prop: Actor | str, hand: Hand | None) -> tuple[Actor, tuple[Side, ...]]:
        held = resolve(self.stage, prop).actor
        if held is None or held is self:
            raise EngineError(f"{self.id} can only hold another node, not {values.shown(prop)}.")
        hand = hand or ("both" if props.needs_both_hands(held, self._stature) else "right")
        return held, _hands(hand)

    def _hold(
        self, prop: Actor, hands: tuple[Side, ...], taken: float, lifted: float, *, placed: bool
    ) -> Hold:
        """Close the hands on a prop. One that is `placed` jumps into them, square to the body."""
        grip = props.grip_of(prop, len(hands) == 2, self._stature)
        scale = prop._scale.initial

        def load() -> Load:
            if placed:
                frame = rotations.transform((0, 0, 0), scale=scale / self._stature)
            else:
                # A moment earlier, since from then on it is wherever the hands are.
                before = prop.root_track(np.array([taken - 1e-6]))[0]
                root = self.root_track(np.array([taken]))[0]
                frame = affine.compose(affine.invert(root), before) / self._size
            low, high = prop.model.bounds
            corners = affine.apply(frame, affine.corners(low, high))
            half = np.ptp(corners, axis=0) / 2
            across = np.abs(affine.invert(frame)[:, 0]) / np.maximum((high - low) / 2, 1e-6)
            half[0] = 1 / across.max()
            return Load(affine.apply(frame, grip), frame[:, 3], float(corners[:, 1].min()), half)

        action = self._done[-1][0]
        hold = Hold(action, taken, hands, prop, lambda: self._planned(load), lifted)
        at = (-grip * scale).tolist() if placed else None
        prop.attach(_Grip(self, hands=hands), start=taken, at=at)
        self._gestures.append(hold)
        return hold


@dataclass(frozen=True)
class _Grip(Spot):
    """Between the hands that hold something, and always upright."""

    hands: tuple[Side, ...] = ()

    def frame(self, times: Floats) -> Floats:
        assert isinstance(self.actor, Figure)
        root, pose = self.actor.root_track(times), self.actor._body_pose(times)
        middle = np.mean([limbs.hand_position(pose, side) for side in self.hands], axis=0)
        frame = rotations.rigid(root)
        frame[..., 3] = affine.apply(root, limbs.torso_frame(pose).place(middle) * self.actor._size)
        return frame


def _hands(hand: str) -> tuple[Side, ...]:
    if not isinstance(hand, str) or hand not in _HANDS:
        raise unknown("hand", hand, _HANDS)
    return _HANDS[hand]


def _arms(hands: tuple[Side, ...]) -> list[str]:
    return [f"{side} arm" for side in hands]
