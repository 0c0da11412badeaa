"""A shot is built from an excerpt of its module: all but the other shots.

So an edit to one of them, or a mistake in it, is nothing to this one, wherever it moves its lines.
"""

import ast
import hashlib
import json
import re
from collections import Counter
from collections.abc import Collection
from dataclasses import dataclass, is_dataclass, replace
from typing import Any

from automovie_mcp.engine.record import Source
from automovie_mcp.framework.diagnostics import Diagnostic
from automovie_mcp.production.entries import Entry, Lines, plain

_REFLECTION = frozenset(["globals", "locals", "vars", "__dict__", "__globals__"])
_HARMLESS = frozenset("dict float int len list max min range round sorted str sum tuple".split())  # noqa: SIM905


@plain
@dataclass(frozen=True)
class Excerpt:
    digest: str
    """Of its text, and not of where that lies."""
    lines: Lines


def excerpts(
    data: bytes, tree: ast.Module, shots: list[ast.FunctionDef], mentions: Collection[str]
) -> dict[str, Excerpt]:
    """One for each shot that nothing else in the module can depend on, if it has several."""
    if len(shots) < 2 or not _REFLECTION.isdisjoint(mentions):
        return {}
    count = Counter(shot.name for shot in shots)
    apart = {s for s in shots if count[s.name] == 1 and s.name not in mentions and _is_inert(s)}
    text = data.splitlines()

    def stretch(first: int, last: int) -> list[tuple[int, int]]:
        filled = [number for number in range(first, last + 1) if text[number - 1].strip()]
        return [(filled[0], filled[-1])] if filled else []

    def digest(lines: list[tuple[int, int]]) -> str:
        stretches = [text[first - 1 : last] for first, last in lines]
        return hashlib.sha256(repr(stretches).encode()).hexdigest()

    shared: list[tuple[int, int]] = []
    own: dict[str, tuple[int, list[tuple[int, int]]]] = {}
    taken = above = 0
    for statement in tree.body:
        end = statement.end_lineno or 0
        if isinstance(statement, ast.FunctionDef) and statement in apart:
            shared += stretch(taken + 1, above)
            own[statement.name] = len(shared), stretch(above + 1, end)  # With the comments above.
            taken = end
        above = end
    shared += stretch(taken + 1, len(text))
    common = digest(shared)
    return {
        name: Excerpt(f"{common[:32]}{digest(lines)[:32]}{place}", tuple(sorted(shared + lines)))
        for name, (place, lines) in own.items()
    }


def cut_to(data: bytes, lines: Lines) -> bytes:
    """A module with all its other lines left blank, so that these keep their numbers."""
    text, kept, end = data.splitlines(), [], 0
    for first, last in lines:
        kept += [b""] * (first - 1 - end) + text[first - 1 : last]
        end = last
    return b"\n".join(kept) + b"\n"


def moved(entry: Entry, lines: Lines) -> Entry:
    """An entry whose excerpt now lies at `lines`, with each line number that it holds put right."""
    path = entry.source.path
    shifts = [(*old, new[0] - old[0]) for old, new in zip(entry.lines, lines, strict=True)]
    mention = re.compile(rf"(?<={re.escape(path)}:)\d+")

    def line(number: int) -> int:
        return number + next((by for first, last, by in shifts if first <= number <= last), 0)

    def walk(value: Any) -> Any:
        if isinstance(value, Diagnostic):
            text = mention.sub(lambda found: str(line(int(found[0]))), value.message)
            value = replace(value, message=text)
        if isinstance(value, Source | Diagnostic):
            return replace(value, line=line(value.line)) if value.path == path else value
        if isinstance(value, list) and value[:1] == [path]:  # A Source, as `edges` holds it.
            return [path, line(value[1])]
        if isinstance(value, list | tuple):
            return type(value)(map(walk, value))
        if isinstance(value, dict):
            return {key: walk(item) for key, item in value.items()}
        return type(value)(**walk(vars(value))) if is_dataclass(type(value)) else value

    shifted: Entry = walk(entry)
    return replace(shifted, lines=lines, edges=json.dumps(walk(json.loads(entry.edges))))


def _is_inert(shot: ast.FunctionDef) -> bool:
    """Whether defining it does nothing else, such as draw from a generator that others share."""
    mark, *others = shot.decorator_list
    heading = (node for part in (mark, shot.args) for node in ast.walk(part) if node is not mark)
    return not others and not any(
        isinstance(node, ast.NamedExpr)
        or (isinstance(node, ast.Call) and getattr(node.func, "id", None) not in _HARMLESS)
        for node in heading
    )
