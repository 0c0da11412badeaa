"""What one review judges, and the frames that it must cite."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass, field, replace

from automovie_mcp.framework.diagnostics import Diagnostic
from automovie_mcp.framework.errors import Refusal
from automovie_mcp.production.authored.config import FILM
from automovie_mcp.production.authored.timeline import EMPTY, Clip
from automovie_mcp.production.compiled.entries import Shot
from automovie_mcp.production.digests import fingerprint
from automovie_mcp.production.evidence import recipe
from automovie_mcp.production.evidence.recipe import Recipe
from automovie_mcp.production.evidence.sitter import (
    Sitter,
    rendition_sitter,
    review_indices,
    seconds,
    shot_id,
    shot_view,
    staged,
)
from automovie_mcp.production.evidence.target import Target
from automovie_mcp.production.guides import REPAINT, REVIEW
from automovie_mcp.production.review.criteria import Criterion, criteria
from automovie_mcp.production.store import Store


@dataclass(frozen=True)
class Need:
    label: str
    view: Recipe


@dataclass(frozen=True)
class Scope:
    target: Target
    fingerprint: str
    covers: dict[str, str]
    """A digest of each thing under the fingerprint, by its name in a sentence."""
    criteria: list[Criterion]
    needs: list[Need]
    shows: dict[Target, Sitter]
    """The targets whose frames are evidence here."""
    shots: dict[str, Shot] = field(default_factory=dict)
    findings: Sequence[Diagnostic] = ()

    @property
    def errors(self) -> list[Diagnostic]:
        return [finding for finding in self.findings if finding.severity == "error"]


def scope_of(store: Store, target: Target, *, fresh: bool = True) -> Scope:
    """Refuses as the store does, and when the target isn't one that can be reviewed now."""
    match target.kind:
        case "asset":
            return _asset(store, target, fresh)
        case "shot":
            return _shot(target, store.shot(target.id, fresh=fresh))
        case "subject":
            return _subject(target, store.shot(shot_id(target), fresh=fresh))
        case "rendition":
            require_repainted(store)
            return _rendition(store, target, store.shot(target.id, fresh=fresh))
        case "sequence":
            return _sequence(store, target, fresh)
        case "film":
            return _film(store, target, fresh)
    message = f"The compiler settles {target.kind}: prepareReview gives its outcomes, and no more."
    raise Refusal("review-not-needed", message, guide=REVIEW)


def require_repainted(store: Store) -> None:
    if store.config.visual_delivery != "repainted":
        raise Refusal(
            "repaint-undeclared",
            "This production is delivered as it is rendered, so it has no renditions. To repaint"
            ' it, set visual_delivery = "repainted" in automovie.toml and compile.',
            guide=REPAINT,
        )


def _asset(store: Store, target: Target, fresh: bool) -> Scope:
    asset = store.asset(target.id, fresh=fresh)
    needs = [Need(*named) for named in recipe.turntable(asset.id, asset.rigged).items()]
    shows = {target: Sitter(target, asset.digest, asset)}
    questions, covers = criteria("asset", asset.rigged), {"its model": asset.digest}
    return Scope(target, asset.digest, covers, questions, needs, shows, {}, asset.findings)


def _shot(target: Target, shot: Shot) -> Scope:
    needs = [Need(_at(shot, index), shot_view(shot, index)) for index in review_indices(shot)]
    return _of_shot(staged(target, shot), shot, shot.fingerprint, needs)


def _subject(target: Target, shot: Shot) -> Scope:
    views = recipe.inspection(target.id, review_indices(shot)[0])
    needs = [Need(*named) for named in views.items()]
    return _of_shot(staged(target, shot), shot, fingerprint(shot.fingerprint, target.id), needs)


def _rendition(store: Store, target: Target, shot: Shot) -> Scope:
    painted, middle = rendition_sitter(store, shot), shot.frames // 2
    # Flicker shows only between neighbours, so two frames in a row are always among them.
    indices = sorted({0, max(middle - 1, 0), middle, shot.frames - 1, *review_indices(shot)})
    needs = [Need(_at(shot, n), replace(shot_view(shot, n), kind="rendition")) for n in indices]
    scope = _of_shot(painted, shot, fingerprint(shot.fingerprint, painted.content), needs)
    covers = {"its rendition": painted.content, "its shot": shot.fingerprint}
    return replace(scope, covers=covers)


def _of_shot(sitter: Sitter, shot: Shot, digest: str, needs: list[Need]) -> Scope:
    target, prose = sitter.target, shot.scene and shot.scene.prose
    covers = {"what it draws": sitter.content, "its scene's prose": fingerprint(prose)}
    shots, questions = {shot.id: shot}, criteria(target.kind)
    return Scope(target, digest, covers, questions, needs, {target: sitter}, shots, shot.findings)


def _sequence(store: Store, target: Target, fresh: bool) -> Scope:
    clips = store.timeline(target.id, fresh=fresh).clips
    shots = {clip.shot: store.shot(clip.shot, fresh=fresh) for clip in clips}
    needs = [need for clip in clips for need in _edges(shots[clip.shot], clip)]
    return _of_cut(target, clips, shots, needs, [], {})


def _film(store: Store, target: Target, fresh: bool) -> Scope:
    if target.id != FILM:
        raise Refusal.unknown("target-unknown", "film", target.id, [FILM], guide=REVIEW)
    clips, config = store.timeline(fresh=fresh).clips, store.config
    if not clips:
        raise Refusal("review-not-ready", EMPTY, guide=REVIEW)
    shots = {clip.shot: store.shot(clip.shot, fresh=fresh) for clip in clips}
    repainted = config.visual_delivery == "repainted"
    painted = [rendition_sitter(store, shot) for shot in shots.values() if repainted]
    needs = _story(clips, shots)
    if repainted:
        needs = [Need(need.label, replace(need.view, kind="rendition")) for need in needs]
    summary = store.summary(fresh=fresh)
    scenes = [(scene.id, scene.title, scene.prose) for scene in summary.scenes]
    covers = {"the screenplay": fingerprint(scenes)}
    covers |= {f"the {sitter.target}": sitter.content for sitter in painted}
    covers["its title or delivery"] = fingerprint(config.title, config.visual_delivery)
    return replace(_of_cut(target, clips, shots, needs, painted, covers), findings=summary.findings)


def _story(clips: Sequence[Clip], shots: dict[str, Shot]) -> list[Need]:
    """A frame of each clip, and both sides of the cuts that no sequence's review sees."""
    needs = []
    for before, clip in zip([clips[0], *clips], clips, strict=False):
        shot, middle = shots[clip.shot], (clip.first + clip.last) // 2
        if before.sequence != clip.sequence:
            needs += [_edges(shots[before.shot], before)[1], _edges(shot, clip)[0]]
        inside = [index for index in review_indices(shot) if clip.first <= index <= clip.last]
        view = shot_view(shot, inside[len(inside) // 2] if inside else middle)
        needs.append(Need(f"{shot.id}, {clip.frames / shot.fps:.3g} s long", view))
    return needs


def _edges(shot: Shot, clip: Clip) -> list[Need]:
    """Where the cut enters a shot, and where it leaves."""
    way_in = "in" if clip.transition == "cut" else f"{clip.transition} in"
    return [
        Need(f"{shot.id}, {side} at {seconds(index, shot.fps):.2f} s", shot_view(shot, index))
        for side, index in ((way_in, clip.first), ("out", clip.last))
    ]


def _of_cut(
    target: Target,
    clips: Sequence[Clip],
    shots: dict[str, Shot],
    needs: list[Need],
    painted: list[Sitter],
    more: dict[str, str],
) -> Scope:
    covers = {"the cut": fingerprint([astuple(clip) for clip in clips])}
    covers |= {f"shot {name}": shot.fingerprint for name, shot in shots.items()} | more
    sitters = [*(staged(Target("shot", name), shot) for name, shot in shots.items()), *painted]
    shows = {sitter.target: sitter for sitter in sitters}
    findings = [*dict.fromkeys(finding for shot in shots.values() for finding in shot.findings)]
    digest = fingerprint(target.kind, covers)
    return Scope(target, digest, covers, criteria(target.kind), needs, shows, shots, findings)


def _at(shot: Shot, index: int) -> str:
    return f"{seconds(index, shot.fps):.2f} s, frame {index}"
