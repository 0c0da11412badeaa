"""Which frame of which shot is showing. While it plays, that is a function of the clock."""

import time
from collections.abc import Mapping
from dataclasses import dataclass

from automovie_mcp.production.entries import Shot
from automovie_mcp.studio.errors import refuse


@dataclass(frozen=True)
class Moment:
    shot: str
    index: int


@dataclass(frozen=True)
class Playhead:
    start: Moment
    since: float | None = None
    """When it began to play, by `time.monotonic`."""

    def now(self, shots: Mapping[str, Shot | None]) -> Moment | None:
        """Play runs on through every shot, and round again. None if the shot is no more."""
        if self.start.shot not in shots:
            return None
        shot = shots[self.start.shot]
        if shot is None:
            return Moment(self.start.shot, 0)
        index = min(self.start.index, shot.frames - 1)
        if self.since is None:
            return Moment(shot.id, index)
        built = [each for each in shots.values() if each]
        first = next(place for place, each in enumerate(built) if each.id == shot.id)
        index += int((time.monotonic() - self.since) * shot.fps)
        index %= sum(each.frames for each in built)
        for shot in built[first:] + built[:first]:
            if index < shot.frames:
                break
            index -= shot.frames
        return Moment(shot.id, index)


def frame_at(shot: Shot, seconds: float) -> int:
    from automovie_mcp.engine.compiled import frame_index

    if not 0 <= seconds <= shot.contract.seconds:
        message = f"{seconds:g} s is outside {shot.id}, which lasts {shot.contract.seconds:g} s."
        raise refuse("time_out_of_range", message)
    return frame_index(seconds, shot.fps, shot.frames)
