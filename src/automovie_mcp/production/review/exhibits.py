"""Which captured frames stand as evidence for a review, and how its required frames are named."""

import math
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

from automovie_mcp.framework.errors import NextCall
from automovie_mcp.production.evidence.cache import Altered, Receipt
from automovie_mcp.production.evidence.frames import Frames
from automovie_mcp.production.evidence.recipe import SUBJECT_SEPARATOR
from automovie_mcp.production.evidence.sitter import seconds
from automovie_mcp.production.review.scope import Need, Scope

PAGE = 16
"""A review that needs more frames than this sees and cites them by the page."""
PAGES = 12
"""Past this many, pages grow instead, so that a worksheet stays small for a film of any length."""


class Inadmissible(Exception):
    """Why a frame is no evidence here."""

    def __init__(self, fault: str, reason: str) -> None:
        super().__init__(fault, reason)
        self.fault = fault
        self.reason = reason


@dataclass(frozen=True)
class Required:
    """One id that the review must cite: a frame, or a page of them."""

    id: str
    label: str
    needs: list[Need]
    call: NextCall
    """Draws it."""


class Exhibits:
    def __init__(self, frames: Frames, scope: Scope) -> None:
        self.frames = frames
        self.scope = scope
        self.paged = len(scope.needs) > PAGE

    @cached_property
    def required(self) -> dict[str, Required]:
        found = self._pages() if self.paged else map(self._single, self.scope.needs)
        return {each.id: each for each in found}

    def uncaptured(self) -> list[Required]:
        """At a glance: a damaged frame is found out when it is shown or cited."""
        return [each for each in self.required.values() if not self.frames.cache.has(each.id)]

    def admit(self, frame_id: str) -> Receipt:
        """A frame that this review may cite, with its file checked. Raises Inadmissible."""
        try:
            receipt = self._current(frame_id)
            self.frames.cache.check(receipt)
        except Altered as altered:
            raise Inadmissible("evidence-altered", f"{altered}; draw it again") from None
        return receipt

    def _current(self, frame_id: str) -> Receipt:
        receipt, target = self.frames.cache.receipt(frame_id), self.scope.target
        if receipt is None:
            reason = "no captured frame has this id; prepareReview lists those that do"
            raise Inadmissible("evidence-unknown", reason)
        if receipt.target != target and receipt.target not in self.scope.shows:
            raise Inadmissible("evidence-foreign", f"it shows {receipt.target}, not {target}")
        if not receipt.cites:
            reason = "a strip, a part view or a smaller raster is only a look"
            raise Inadmissible("evidence-look", reason)
        shown = self.scope.shows.get(receipt.target)
        same = shown and (shown.content, self.frames.version) == (receipt.content, receipt.renderer)
        if not same and frame_id not in self.required:
            reason = f"{receipt.target} or the renderer has changed since; capture it again"
            raise Inadmissible("evidence-stale", reason)
        return receipt

    def _id(self, need: Need) -> str:
        return self.frames.id(self.scope.shows[need.view.target], need.view)

    def _single(self, need: Need) -> Required:
        target = self.scope.target
        call = NextCall("prepareReview", {"target": target.as_dict()})
        if target.kind == "shot":
            time = seconds(need.view.index, self.scope.shows[target].fps)
            call = NextCall("captureFrame", {"target": target.as_dict(), "time": time})
        elif target.kind == "asset":
            call = NextCall("captureTurntable", {"asset": target.id})
        elif target.kind == "subject":
            shot, _, subject = target.id.partition(SUBJECT_SEPARATOR)
            call = NextCall("inspectSubject", {"shot": shot, "subject": subject})
        return Required(self._id(need), need.label, [need], call)

    def _pages(self) -> Iterable[Required]:
        target, needs = self.scope.target, self.scope.needs
        size = max(PAGE, 2 * math.ceil(len(needs) / PAGES / 2))
        for number, start in enumerate(range(0, len(needs), size), 1):
            page = needs[start : start + size]
            identity = [(need.label, self._id(need)) for need in page]
            call = NextCall("prepareReview", {"target": target.as_dict(), "page": number})
            label = f"page {number} of {math.ceil(len(needs) / size)}"
            yield Required(self.frames.name(target, f"page{number}", identity), label, page, call)


def calls(wanted: Iterable[Required]) -> list[NextCall]:
    """The calls that draw these, each once."""
    found: list[NextCall] = []
    for each in wanted:
        if each.call not in found:
            found.append(each.call)
    return found
