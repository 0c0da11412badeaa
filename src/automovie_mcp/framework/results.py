"""A tool's output: its schema, and the way from a Python value to JSON that satisfies it."""

import dataclasses
import math
import re
from collections import deque
from collections.abc import Callable, Iterator
from functools import cached_property
from itertools import islice
from typing import Any, Literal

from pydantic_core import SchemaSerializer, SchemaValidator, ValidationError, from_json, to_json

from automovie_mcp.framework.errors import Problem, Refusal
from automovie_mcp.framework.explain import PROBLEMS, explain, refusal_for, step
from automovie_mcp.framework.image import IMAGE_BYTES, Image
from automovie_mcp.framework.schema.adapt import Node
from automovie_mcp.framework.schema.checker import checker
from automovie_mcp.framework.schema.exact import link
from automovie_mcp.framework.schema.outline import outline
from automovie_mcp.framework.schema.publish import publish
from automovie_mcp.framework.schema.shapes import Shape, whole_schema

_OUTLINE_FROM_BYTES = 4096
_KINDS = {'"': "a string", "[": "an array", "{": "an object"}
_NOTHING = {"type": "object", "properties": {}}


class Results:
    """`shape` is None for a method that returns None, whose result is `{}`."""

    def __init__(self, tool: str, shape: Shape | None) -> None:
        self._tool = tool
        self.shape = shape
        self.exact: Node = shape.exact if shape else _NOTHING
        self.has_images = bool(shape and shape.has_images)

    @cached_property
    def schema(self) -> Node:
        return publish(self.exact, output=True)

    @cached_property
    def call_lists(self) -> list[str]:
        """The fields that are lists of calls to make next."""
        return [
            key
            for key, field in self.schema["properties"].items()
            if field.get("items", {}).get("properties", {}).keys() == {"tool", "arguments"}
        ]

    @cached_property
    def _codec(self) -> tuple[SchemaSerializer, SchemaValidator, bool]:
        assert self.shape
        schema = whole_schema(self.shape.root, self.shape.definitions)
        # NaN is written as itself, so that the check finds it; by default it would become null.
        serializer = SchemaSerializer(
            schema, {"ser_json_inf_nan": "constants"}, _use_prebuilt=False
        )
        return serializer, checker(self.schema), self.shape.is_open_ended

    @cached_property
    def _outline(self) -> Callable[[str], bool]:
        return outline(self.schema)

    def write(self, result: Any) -> tuple[str, dict[str, Any] | None]:
        """JSON text that satisfies the published schema, and its data if that is at hand."""
        if self.shape is None:
            if result is not None:
                hint = f"A {type(result).__name__} was returned."
                raise self._refusal(iter([Problem("", "None", hint=hint)]))
            return "{}", {}
        serializer, check, is_open_ended = self._codec
        # A dict in a class's place is written as it is, past whatever the class would keep back.
        mismatch: Literal["error", "none"] = "error" if self.shape.withholds else "none"
        try:
            data = serializer.to_json(result, by_alias=True, warnings=mismatch)
        except (ValueError, TypeError, AttributeError) as error:
            problems = _faults(result) or self._stray_image(result) or [_unreadable(error)]
            raise self._refusal(iter(problems)) from None
        if is_open_ended and b"null" in data and (problems := _nulled(serializer, result)):
            raise self._refusal(iter(problems))
        text = data.decode()
        if len(data) > _OUTLINE_FROM_BYTES and self._outline(text):
            return text, None
        try:
            value = check.validate_json(data)
        except ValidationError as error:
            raise self._refusal(self._explain(error, data)) from None
        suspect = is_open_ended and (b"NaN" in data or b"Infinity" in data)
        if suspect and (problems := _faults(value)):
            raise self._refusal(iter(problems))
        return text, value

    def images(self, result: Any) -> list[Image]:
        assert self.shape
        found = list(_images(result, self.shape.sent_fields))
        for image in found:
            if len(image.data) > IMAGE_BYTES:
                raise Refusal(
                    "image_too_large",
                    f"{self._tool} made an image of {len(image.data):,} bytes; the limit is "
                    f"{IMAGE_BYTES:,} (16 MiB). Ask for a smaller one.",
                )
        return found

    def _stray_image(self, result: Any) -> list[Problem]:
        hint = "An Image goes in a field of the result whose declared type is Image."
        return [Problem("", "JSON", hint=hint)] if any(_images(result, {})) else []

    def _explain(self, error: ValidationError, data: bytes) -> Iterator[Problem]:
        if error.errors()[0]["type"] == "json_invalid":
            return iter([Problem("", "JSON that a client can read", hint=error.errors()[0]["msg"])])
        return explain(error, link(publish(self.exact, output=True)), from_json(data))

    def _refusal(self, problems: Iterator[Problem]) -> Refusal:
        message = (
            f"{self._tool} ran, but its result does not fit its declared type. "
            "This is a fault in the server; whatever the call changed stays changed."
        )
        return refusal_for("invalid_result", message, map(_without_value, problems))


def _without_value(problem: Problem) -> Problem:
    """A value that was never meant to be sent may be a secret."""
    safe = problem.received in ("null", "NaN", "Infinity", "-Infinity", "true", "false")
    hint = problem.hint if not (problem.hint or "").startswith(("Send", "Leave")) else None
    if problem.received and not (safe or hint):
        hint = f"The result has {_KINDS.get(problem.received[0], 'a number')} here."
    return Problem(problem.path, problem.expected, problem.received if safe else None, hint)


def _unreadable(error: Exception) -> Problem:
    if missing := re.search(r"'(\w+)' object has no attribute '(\w+)'", str(error)):
        return Problem(missing[2], "a field", hint=f"A {missing[1]} was given, which lacks it.")
    if "PydanticSerializationUnexpectedValue" in str(error):
        hint = "This type has a secret or an excluded field, so a dict can't stand in for it."
        return Problem("", "exactly the declared types", hint=hint)
    raise error


def _faults(value: Any) -> list[Problem]:
    return list(islice(_unwritable(value, "", set()), PROBLEMS + 1))


def _nulled(serializer: SchemaSerializer, result: Any) -> list[Problem]:
    """A model that stands where any value may writes itself, and by default writes NaN as null."""
    plain = serializer.to_python(result, by_alias=True, warnings=False)
    data = to_json(plain, serialize_unknown=True, bytes_mode="hex")
    return _faults(from_json(data)) if b"NaN" in data or b"Infinity" in data else []


def _parts(value: Any) -> list[tuple[Any, Any]] | None:
    if isinstance(value, dict):
        return list(value.items())
    if isinstance(value, list | tuple | set | frozenset | deque):
        return list(enumerate(value))
    if dataclasses.is_dataclass(value) and not isinstance(value, type):
        return [(f.name, getattr(value, f.name, None)) for f in dataclasses.fields(value)]
    return list(value) if hasattr(value, "model_fields_set") else None


def _images(value: Any, sent_fields: dict[type | None, set[str]]) -> Iterator[Image]:
    """Not those in a field that is excluded, or that only a subclass has."""
    if isinstance(value, Image):
        yield value
    elif not isinstance(value, str | int | float):
        sent = next((sent_fields[cls] for cls in type(value).__mro__ if cls in sent_fields), None)
        for key, part in _parts(value) or ():
            if sent is None or key in sent:
                yield from _images(part, sent_fields)


def _unwritable(value: Any, path: str, above: set[int]) -> Iterator[Problem]:
    """Find what JSON can't carry."""
    if isinstance(value, Image):
        return
    if id(value) in above or len(above) > 200:
        yield Problem(path, "a finite value", hint="It holds itself, or nests too deeply.")
    elif (parts := _parts(value)) is not None:
        for key, part in parts:
            yield from _unwritable(key, path, set())
            yield from _unwritable(part, step(path, key), above | {id(value)})
    elif isinstance(value, float) and not math.isfinite(value):
        yield Problem(path, "a finite number", "NaN" if math.isnan(value) else "Infinity")
    else:
        try:
            _ANYTHING.to_json(value)
        except ValueError as error:
            text = "Unicode" in str(error) or isinstance(value, str | bytes)
            expected = "valid Unicode text" if text else "a JSON value"
            yield Problem(path, expected, hint=f"This {type(value).__name__} can't be written.")


_ANYTHING = SchemaSerializer({"type": "any"})
