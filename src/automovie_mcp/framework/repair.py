"""Undo what clients do to arguments on the way, where only one thing can have been meant."""

from itertools import chain, compress, repeat
from typing import Any

from pydantic_core import from_json

from automovie_mcp.framework.schema.adapt import Node
from automovie_mcp.framework.schema.exact import kind_of, kinds, member, options, tag_of, variants

NESTING = 64
_EXACT_FLOATS = 2**53
_ENOUGH_FAULTS = 1000
"""A hasty repair leaves out the rest of an object with this many bad members."""
_NEVER_JSON = ("date", "date-time", "time", "duration")
_PYTHONS = {"True": "true", "False": "false"}
_SCALARS = {"string": str, "integer": int, "number": float, "boolean": bool, "null": type(None)}


def measure(value: Any) -> tuple[int, int]:
    """How deep an object or array nests, up to one past the limit, and how many values it holds."""
    level, depth, size = [value], 0, 0
    while level and depth <= NESTING:
        depth += 1
        size += sum(map(len, level))
        parts = (parent.values() if isinstance(parent, dict) else parent for parent in level)
        members = list(chain.from_iterable(parts))
        level = list(compress(members, map(isinstance, members, repeat((dict, list)))))
    return depth, size


def repair(value: Any, schema: Node) -> Any:
    """A copy with strings decoded where no string fits, and misplaced nulls left out."""
    return _Repair(hasty=False).value(value, schema, NESTING)


def repair_hastily(value: Any, schema: Node) -> tuple[Any, bool]:
    """For large input: stop early where it can't be made to fit. Also says whether all was done."""
    mender = _Repair(hasty=True)
    return mender.value(value, schema, NESTING), not mender.faults


class _Repair:
    def __init__(self, *, hasty: bool) -> None:
        self._hasty = hasty
        self.faults = 0
        self._facts: dict[int, tuple[Node, set[str], list[Node]]] = {}

    def _about(self, schema: Node) -> tuple[Node, set[str], list[Node]]:
        if id(schema) not in self._facts:
            self._facts[id(schema)] = schema, kinds(schema), variants(schema)
        return self._facts[id(schema)]

    def value(self, value: Any, schema: Node, room: int) -> Any:
        _, admitted, choices = self._about(schema)
        if isinstance(value, str) and not _may_be_text(value, admitted, choices):
            value = _decoded(value, admitted)
        if isinstance(value, float) and "number" not in admitted and "integer" in admitted:
            return int(value) if value.is_integer() and abs(value) < _EXACT_FLOATS else value
        if self._hasty and value is not None and kind_of(value) not in admitted:
            self.faults += 1
        if not isinstance(value, dict | list) or not room:
            return value
        fitting = [choice for choice in choices if kind_of(value) in self._about(choice)[1]]
        if isinstance(value, dict) and len(fitting) > 1:
            fitting = self._meant(value, fitting)
        if len(fitting) == 1:
            return self._members(value, fitting[0], room - 1)
        faults, mended = self.faults, []
        for choice in fitting:
            attempt = self._members(value, choice, room - 1)
            mended += [attempt] if self.faults == faults else []
            self.faults = faults  # What one variant can't take, another may.
        self.faults += self._hasty and not mended
        # Where variants disagree, the value may be right as it is, or can't be told.
        return mended[0] if mended and all(other == mended[0] for other in mended[1:]) else value

    def _members(self, value: dict[str, Any] | list[Any], schema: Node, room: int) -> Any:
        if schema.get("type") not in ("array", "object"):
            return value
        if isinstance(value, list):
            return self._items(value, member(schema, 0) or {}, room)
        required = schema.get("required", ())
        optional = schema.get("properties", {}).keys() - required
        mended, faulty = {}, 0
        for key, item in value.items():
            faults = self.faults
            inner = member(schema, key)
            if inner:
                item = self.value(item, inner, room)
                if item is None and key in optional and "null" not in self._about(inner)[1]:
                    continue
            self.faults += self._hasty and inner is None
            mended[key] = item
            faulty += self.faults > faults
            if faulty > _ENOUGH_FAULTS:
                return {key: value[key] for key in required if key in value} | mended
        self.faults += self._hasty and not all(key in value for key in required)
        return mended

    def _items(self, items: list[Any], schema: Node, room: int) -> list[Any]:
        admitted = self._about(schema)[1]
        # Where a string is one of several things, it may yet stand for another of them.
        settled = admitted - {"string"} if len(admitted) > 1 else admitted
        if set(map(type, items)) <= {cls for kind, cls in _SCALARS.items() if kind in settled}:
            return list(items)
        mended, faults = [], self.faults
        for item in items:
            mended.append(self.value(item, schema, room))
            if self.faults > faults:
                return mended + items[len(mended) :]
        return mended

    def _meant(self, value: dict[str, Any], objects: list[Node]) -> list[Node]:
        if (tag := tag_of(objects)) and tag in value:
            tags = [choice["properties"][tag] for choice in objects]
            fits = [self.value(value[tag], schema, 0) in options(schema) for schema in tags]
            return [choice for choice, fit in zip(objects, fits, strict=True) if fit]
        return [
            choice
            for choice in objects
            if all(member(choice, key) is not None for key in value)
            and all(key in value for key in choice.get("required", ()))
        ]


def _may_be_text(text: str, admitted: set[str], choices: list[Node]) -> bool:
    """Not where the only strings are named ones, as for "5" in `Literal["auto"] | int`."""
    if len(admitted) == 1 or "string" not in admitted:
        return "string" in admitted
    for choice in choices:
        if named := options(choice):
            if text in named:
                return True
        elif "string" in kinds(choice) and choice.get("format") not in _NEVER_JSON:
            return True
    return False


def _decoded(text: str, admitted: set[str]) -> Any:
    try:
        value = from_json(_PYTHONS.get(text, text), allow_inf_nan=False)
    except (ValueError, TypeError):
        return text
    whole = isinstance(value, float) and value.is_integer()
    fits = value is None or ("integer" if whole else kind_of(value)) in admitted
    return value if fits and not isinstance(value, str) else text
