"""The one shape in which a call fails."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from typing import Any

LISTED_NAMES = 30
ECHOED_CHARACTERS = 120


@dataclass(frozen=True)
class NextCall:
    """A call that is ready to send."""

    tool: str
    arguments: dict[str, Any]


@dataclass(frozen=True)
class Problem:
    """One thing that is wrong, at a path such as `trip.stops[0].nights`."""

    path: str
    expected: str
    received: str | None = None
    hint: str | None = None


class Refusal(Exception):
    """An expected failure, told to the caller. Any other exception is a crash, and stays private.

    `next` and `problems` also take plain mappings with the same keys.
    """

    def __init__(
        self,
        code: str,
        message: str,
        *,
        guide: str | None = None,
        next: Iterable[NextCall | Mapping[str, Any]] = (),
        problems: Iterable[Problem | Mapping[str, Any]] = (),
    ) -> None:
        super().__init__(code, message)
        self.code = code
        self.message = message
        self.guide = guide
        self.next = [c if isinstance(c, NextCall) else NextCall(**c) for c in next]
        self.problems = [p if isinstance(p, Problem) else Problem(**p) for p in problems]

    def __str__(self) -> str:
        return self.message

    def as_dict(self) -> dict[str, Any]:
        """The value of `error` on the wire."""
        extras = {
            "guide": self.guide,
            "next": [dict(vars(call)) for call in self.next],
            "problems": [
                {key: value for key, value in vars(problem).items() if value is not None}
                for problem in self.problems
            ],
        }
        return {"code": self.code, "message": self.message} | {k: v for k, v in extras.items() if v}

    @staticmethod
    def unknown(
        code: str,
        kind: str,
        name: str,
        valid: Iterable[str],
        *,
        guide: str | None = None,
        next: Iterable[NextCall | Mapping[str, Any]] = (),
    ) -> "Refusal":
        """Refuse a name that doesn't exist, giving the nearest and the valid ones."""
        return Refusal(code, unknown(kind, name, valid), guide=guide, next=next)


class UnknownTool(LookupError):
    """No tool has that name. Over MCP this is JSON-RPC error -32602, not a refusal."""


def unknown(kind: str, name: str, valid: Iterable[str]) -> str:
    """`Unknown shot "openng". Did you mean "opening"? Valid: answer, opening.`"""
    names = list(valid)
    near = nearest(name, names)
    guess = f' Did you mean "{near}"?' if near else ""
    options = f"Valid: {listing(names)}." if names else "There are none."
    return f'Unknown {kind} "{shorten(name)}".{guess} {options}'


def nearest(name: str, valid: Iterable[str]) -> str | None:
    """The valid name that was probably meant, whatever its case and separators."""
    from difflib import get_close_matches

    folded = {_fold(option): option for option in valid}
    wanted = _fold(name[:ECHOED_CHARACTERS])
    matches = get_close_matches(wanted, folded, n=1)
    if not matches and len(wanted) > 2:
        matches = sorted((option for option in folded if wanted in option), key=len)
    return folded[matches[0]] if matches else None


def listing(names: Iterable[str]) -> str:
    """Names joined by commas, and a count in place of the tail of a long list."""
    everything = list(names)
    shown = ", ".join(shorten(name) for name in everything[:LISTED_NAMES])
    hidden = len(everything) - LISTED_NAMES
    return f"{shown} and {hidden} more" if hidden > 0 else shown


def shorten(text: str, limit: int = ECHOED_CHARACTERS) -> str:
    return text if len(text) <= limit else text[: limit - 1] + "…"


def _fold(name: str) -> str:
    return name.casefold().replace("_", "").replace("-", "").replace(" ", "")


def as_refusal(error: BaseException, doing: str) -> Refusal:
    """A refusal as it is. A crash is logged, and the caller learns only that it happened."""
    while isinstance(error, BaseExceptionGroup) and len(error.exceptions) == 1:
        error = error.exceptions[0]
    if isinstance(error, Refusal):
        return error
    import logging

    logging.getLogger("automovie_mcp").error("%s crashed", doing, exc_info=error)
    return Refusal(
        "internal_error", f"{doing} failed unexpectedly. The server's stderr has the details."
    )
