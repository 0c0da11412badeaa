"""`automovie verify`: take nothing on trust that can be drawn, or hashed, again."""

import json
from dataclasses import dataclass, field
from functools import cache

from automovie_mcp import render
from automovie_mcp.framework.errors import Refusal
from automovie_mcp.production.delivery.film import FINAL
from automovie_mcp.production.delivery.footage import Footage
from automovie_mcp.production.delivery.readiness import obstacles
from automovie_mcp.production.delivery.receipt import describe, receipt_path
from automovie_mcp.production.digests import file_digest
from automovie_mcp.production.evidence.recipe import Recipe
from automovie_mcp.production.repaint.renditions import Renditions
from automovie_mcp.production.review.ledger import Ledger
from automovie_mcp.production.review.stored import Review, review_path
from automovie_mcp.production.store import Store


@dataclass
class Verdict:
    faults: list[str]
    notes: list[str] = field(default_factory=list)
    reviews: int = 0
    frames: int = 0
    """Cited frames that were drawn again."""
    renditions: int = 0


def verify(store: Store) -> Verdict:
    ledger = Ledger(store)
    standings = ledger.standings()
    verdict = Verdict(obstacles(store, standings))

    @cache
    def digest_of(view: Recipe) -> str:
        verdict.frames += 1
        return render.pixel_digest(ledger.redraw(view))

    def check(review: Review) -> None:
        verdict.reviews += 1
        verdict.faults += [
            f"{review_path(review.target)} cites {frame.id}, which is not what is drawn now; "
            f"review {review.target} again"
            for frame in review.frames
            if digest_of(frame.view) != frame.digest
        ]
        if review.target.kind == "rendition":
            rendition = Renditions(store.root).current(review.target.id)
            assert rendition is not None, "Its review is complete."
            for index in range(len(rendition.frames)):
                rendition.pixels(index)
            verdict.renditions += 1

    for standing in standings:
        try:
            if standing.state == "complete" and (review := ledger.review(standing.target)):
                check(review)
            elif not standing.required and standing.state != "missing":
                verdict.notes.append(
                    f"The optional review of {standing.target} is {standing.state}."
                )
        except Refusal as refusal:
            verdict.faults.append(f"{standing.target}: {refusal.message}")
    if not verdict.faults and (store.root / FINAL).exists():
        _check_video(store, verdict)
    return verdict


def _check_video(store: Store, verdict: Verdict) -> None:
    video, timeline = store.root / FINAL, store.timeline()
    try:
        receipt = json.loads(receipt_path(video).read_bytes())
        whole = receipt["video"]["sha256"] == file_digest(video)
        cut, renderer = receipt["cut"], receipt["renderer"]
    except (FileNotFoundError, ValueError, KeyError, TypeError):
        whole = False
    if not whole:
        verdict.faults.append(f"{FINAL} does not match its receipt; run `automovie render` again")
    elif renderer != render.VERSION:
        verdict.notes.append(f"{FINAL} is by renderer {renderer}; run `automovie render` again.")
    elif cut == describe(timeline, Footage(store, (clip.shot for clip in timeline.clips))):
        verdict.notes.append(f"{FINAL} matches its receipt, and is of this cut.")
    else:
        verdict.notes.append(f"{FINAL} is of an earlier cut; run `automovie render` again.")
