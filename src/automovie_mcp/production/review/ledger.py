"""Which reviews a production needs, and where each one stands.

`automovie compile` ends with `Ledger.owed`, so importing this loads neither numpy nor pydantic.
"""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from automovie_mcp import render
from automovie_mcp.framework.errors import Refusal, listing, shorten
from automovie_mcp.framework.files import write_atomic
from automovie_mcp.production.authored.config import FILM
from automovie_mcp.production.compiled.inputs import Inputs
from automovie_mcp.production.digests import fingerprint
from automovie_mcp.production.evidence import plain
from automovie_mcp.production.evidence.recipe import Recipe
from automovie_mcp.production.evidence.target import Target
from automovie_mcp.production.project import CONFIG, own_folder, refusing
from automovie_mcp.production.repaint.renditions import pointer_path
from automovie_mcp.production.review.scope import Scope, scope_of
from automovie_mcp.production.review.stored import Review, State, read_review, review_path
from automovie_mcp.production.store import Store

if TYPE_CHECKING:
    from automovie_mcp.render import Pixels, Renderer

_UNCOMPARED = "another renderer drew its frames; `automovie status` compares them"


@dataclass(frozen=True)
class Standing:
    target: Target
    state: State
    cause: str | None = None
    """Why it is stale or incomplete."""
    required: bool = True
    """Whether the film needs it. It doesn't need a subject, or what the cut leaves out."""

    def __str__(self) -> str:
        return f"{self.target} is {self.state}{f': {self.cause}' if self.cause else ''}"


class Ledger:
    """A live view, like the store under it. It never writes to a tracked file."""

    def __init__(self, store: Store, renderer: "Renderer | None" = None) -> None:
        self.store = store
        self._renderer = renderer
        self._version = renderer.version if renderer else render.VERSION
        self._files = Inputs(store.project)
        self._compile: object = None
        self._targets: dict[Target, bool] = {}
        self._glanced: dict[Target, tuple[object, Standing]] = {}
        self._paths: dict[Target, str] = {}

    def standings(self) -> list[Standing]:
        """Every review, in the order in which they can be done, checked against the source."""
        found = [replace(self.standing(t), required=need) for t, need in self.targets().items()]
        return [*found, *self._subjects()]

    def standing(self, target: Target, scope: Scope | None = None) -> Standing:
        """One review, checked against the source."""
        return self._stand(target, scope, thorough=True)

    def review(self, target: Target) -> Review | None:
        """The stored review, whatever its state. Refuses with `review-damaged`."""
        return read_review(self.store.root, review_path(target))

    def redraw(self, view: Recipe) -> "Pixels":
        """A cited frame, drawn again from what is compiled now. It writes nothing."""
        from automovie_mcp.production.evidence.frames import Frames

        with refusing():
            return Frames(self.store, self._renderer).redraw(view)

    def targets(self) -> dict[Target, bool]:
        """All that can be owed, and whether the film needs it."""
        key = self.store.token(), self._files.file(CONFIG)
        if key != self._compile:
            self._targets, self._glanced, self._paths = self._list_targets(), {}, {}
            self._compile = key
        return self._targets

    def before(self, target: Target) -> list[Target]:
        """The reviews that must be complete before this one is made."""
        if target.kind == "rendition":
            return [Target("shot", target.id)]
        if target.kind == "sequence":
            cues = (c for s in self.store.config.sequences if s.id == target.id for c in s.cues)
            return [*dict.fromkeys(Target("shot", cue.shot) for cue in cues)]
        if target.kind == "film":
            return [t for t, needed in self.targets().items() if needed and t.kind != "film"]
        return []

    def glance(self, targets: Iterable[Target]) -> list[Standing]:
        """As of the last compile, for saying what is owed: a stat each, once they are known."""
        self.targets()
        return [self._glance(target) for target in targets]

    def pending(self) -> list[Standing]:
        """The required reviews that aren't complete, at a glance."""
        found = self.glance(target for target, needed in self.targets().items() if needed)
        return [standing for standing in found if standing.state != "complete"]

    def owed(self, pending: list[Standing] | None = None) -> str:
        """What is owed next, in a sentence."""
        pending = self.pending() if pending is None else pending
        try:
            # Only an all-clear is worth a look at every source file.
            blockers = self.store.blockers(fresh=not pending)
        except Refusal as stale:
            return stale.message
        said = [counted(pending)] if pending else []
        if blockers:
            first, more = blockers[0], f" and {len(blockers) - 1} more" * (len(blockers) > 1)
            said.append(
                f"Delivery is blocked: fix {first.code} at {first.path}:{first.line}{more}."
            )
        if said:
            return " ".join(said)
        if Target("film", FILM) not in self.targets():
            return "There is nothing to review yet: write a shot, and compile."
        return "No review is owed. Run `automovie render`, then `automovie verify`."

    def _glance(self, target: Target) -> Standing:
        if target not in self._paths:
            self._paths[target] = review_path(target)
        stamp = self._files.file(self._paths[target])
        if stamp is None:
            return Standing(target, "missing")
        key = stamp, self._rolls(target)
        known = self._glanced.get(target)
        if known is None or known[0] != key or known[1].cause == _UNCOMPARED:
            known = self._glanced[target] = key, self._stand(target, None, thorough=False)
        return known[1]

    def _rolls(self, target: Target) -> list[str | None]:
        """Which renditions it depends on: a reroll is the one change that needs no compile."""
        painted = self._targets if target.kind == "film" else [target]
        pointers = (pointer_path(t.id) for t in painted if t.kind == "rendition")
        return [self._files.file(pointer) for pointer in pointers]

    def _stand(self, target: Target, scope: Scope | None, *, thorough: bool) -> Standing:
        try:
            review = self.review(target)
            if review is None:
                return Standing(target, "missing")
            scope = scope or scope_of(self.store, target, fresh=thorough)
            cause = _outdated(review, scope) or self._redrawn(review, thorough)
        except Refusal as refusal:
            cause = refusal.message
        if cause:
            return Standing(target, "stale", _one_line(cause))
        assert review is not None
        if review.complete:
            return Standing(target, "complete")
        problems = "; ".join(correction.problem for correction in review.corrections)
        return Standing(target, "incomplete", _one_line(shorten(problems, 300)))

    def _redrawn(self, review: Review, thorough: bool) -> str | None:
        """After an upgrade: the cause, if a cited frame no longer comes out the same."""
        if review.renderer == self._version:
            return None
        key = fingerprint(self._version, review.fingerprint, plain.dump(review.frames))
        memo = own_folder(self.store.root, ".automovie/compared") / key[:32]
        answer = None
        with suppress(OSError):
            answer = memo.read_bytes()
        if answer not in (b"same", b"different"):
            if not thorough:
                return _UNCOMPARED
            same = all(render.pixel_digest(self.redraw(f.view)) == f.digest for f in review.frames)
            answer = b"same" if same else b"different"
            with suppress(OSError):
                write_atomic(memo, answer, durable=False)
        if answer == b"same":
            return None
        return f"renderer {self._version} draws its frames unlike renderer {review.renderer} did"

    def _list_targets(self) -> dict[Target, bool]:
        summary, config = self.store.summary(fresh=False), self.store.config
        cut = {cue.shot for sequence in config.sequences for cue in sequence.cues}
        staged: set[str] = set()
        for name in cut:
            with suppress(Refusal):
                staged.update(self.store.shot(name, fresh=False).assets)
        found = {Target("asset", name): name in staged or not cut for name in summary.assets}
        found |= {Target("shot", name): name in cut for name in summary.shots}
        if config.visual_delivery == "repainted":
            found |= {Target("rendition", name): name in cut for name in summary.shots}
        found |= {Target("sequence", sequence.id): True for sequence in config.sequences}
        return found | ({Target("film", FILM): True} if cut else {})

    def _subjects(self) -> Iterator[Standing]:
        """Those that someone chose to review."""
        for path in self.store.project.files("reviews/subject", ".json"):
            try:
                if review := read_review(self.store.root, path):
                    yield replace(self.standing(review.target), required=False)
            except Refusal as damaged:
                # Its id can't be read, so its file's name stands in.
                yield Standing(Target("subject", path), "stale", damaged.message, required=False)


def counted(pending: list[Standing]) -> str:
    named = ", ".join(f"{found.target} ({found.state})" for found in pending[:3])
    count = "1 review is" if len(pending) == 1 else f"{len(pending)} reviews are"
    return f"{count} owed: {named}{f' and {len(pending) - 3} more' * (len(pending) > 3)}."


def _one_line(text: str) -> str:
    """A cause may quote a reviewer, whose text must not steer the terminal that shows it."""
    return "".join(letter if letter.isprintable() else " " for letter in text)


def _outdated(review: Review, scope: Scope) -> str | None:
    if review.fingerprint != scope.fingerprint:
        now = scope.covers.items()
        changed = [name for name, digest in now if digest[:8] != review.covers.get(name)]
        named = listing(changed[:3]) + " and more" * (len(changed) > 3)
        rest = "its contract, its claims or its scene's title"
        return f"{named or rest} changed since it was reviewed"
    path = review_path(review.target)
    if sorted(check.criterion for check in review.checks) != sorted(c.id for c in scope.criteria):
        return f"{path} doesn't answer each criterion once"
    if not {need.view for need in scope.needs} <= {frame.view for frame in review.frames}:
        return f"{path} doesn't cite every required frame"
    return None
