"""A tool's input: its schema, and the way from a caller's JSON to Python values."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from inspect import Parameter
from itertools import chain
from typing import Annotated, Any, NotRequired, get_origin

from pydantic.fields import FieldInfo
from pydantic_core import (
    PydanticSerializationError,
    SchemaValidator,
    ValidationError,
    to_jsonable_python,
)
from pydantic_core import core_schema as core

from automovie_mcp.framework.errors import Problem, Refusal
from automovie_mcp.framework.explain import explain, refusal_for
from automovie_mcp.framework.repair import NESTING, measure, repair, repair_hastily
from automovie_mcp.framework.schema.adapt import Node, Style
from automovie_mcp.framework.schema.checker import checker
from automovie_mcp.framework.schema.exact import link
from automovie_mcp.framework.schema.publish import publish
from automovie_mcp.framework.schema.shapes import SLOT, Shape, shape_of, whole_schema
from automovie_mcp.framework.schema.words import describe, echo

EMPTY = Parameter.empty
_THOROUGH_UP_TO = 100_000
# Gemini CLI adds this to every call.
_CLIENTS_OWN = "wait_for_previous"


class Field:
    """One parameter."""

    def __init__(
        self, name: str, annotation: Any, style: Style, default: Any = EMPTY, note: str = ""
    ) -> None:
        if isinstance(default, FieldInfo):
            annotation, default = Annotated[annotation, default], EMPTY
        optional = get_origin(annotation) is NotRequired
        self.name = name
        self.shape = shape_of(annotation, style, slot=True)
        ((wire, exact),) = self.shape.exact["properties"].items()
        self.wire = style.name(name) if wire == SLOT else wire
        self.core: Any = {"validation_alias": self.wire} | self.shape.root["fields"][SLOT]
        self.exact: Node = dict(exact)
        from_field = "description" in self.core["metadata"].get("pydantic_js_updates", ())
        self.is_documented = bool(note or exact.get("description"))
        if note and not from_field:
            self.exact["description"] = note
        if default is not EMPTY:
            self.core["schema"] = core.with_default_schema(self.core["schema"], default=default)
            with suppress(PydanticSerializationError, UnicodeError):
                self.exact["default"] = to_jsonable_python(default)
        self.required = self.core["schema"]["type"] != "default" and not optional
        self.core["required"] = self.required


class Inputs:
    """The validator of one object, and its exact schema."""

    def __init__(self, root: Any, exact: Node, shapes: list[Shape]) -> None:
        self._root = root
        self.exact = exact
        self.shapes = shapes

    @classmethod
    def of_fields(cls, fields: list[Field], extras: Field | None = None) -> "Inputs":
        root = core.typed_dict_schema(
            {field.name: field.core for field in fields},
            extras_schema=extras.core["schema"] if extras else None,
            extra_behavior="allow" if extras else "forbid",
        )
        exact = {
            "type": "object",
            "properties": {field.wire: field.exact for field in fields},
            "required": [field.wire for field in fields if field.required],
            "additionalProperties": extras.exact if extras else False,
        }
        return cls(root, exact, [field.shape for field in (*fields, extras) if field])

    @cached_property
    def validator(self) -> SchemaValidator:
        """Stops at the first bad item of each list, so that failing is cheap."""
        # Without the flag, pydantic-core takes a model's own validator in place of its schema here.
        return SchemaValidator(_failing_fast(self._schema()), _use_prebuilt=False)

    @cached_property
    def thorough(self) -> SchemaValidator:
        return SchemaValidator(self._schema(), _use_prebuilt=False)

    def _schema(self) -> Any:
        shared = {ref: node for shape in self.shapes for ref, node in shape.definitions.items()}
        return whole_schema(self._root, shared)


def _failing_fast(node: Any) -> Any:
    if type(node) in (list, tuple):
        return type(node)(map(_failing_fast, node))
    if type(node) is not dict:
        return node
    kind = node.get("type")
    data = ("metadata", "default", "expected", "config") if isinstance(kind, str) else ()
    copy = {key: part if key in data else _failing_fast(part) for key, part in node.items()}
    return copy | {"fail_fast": True} if kind in ("list", "set", "frozenset", "dict") else copy


class Arguments:
    """What the method takes, and beside it what the framework adds (`guideReceipts` and so on)."""

    def __init__(
        self,
        tool: str,
        own: Inputs,
        before: list[Field],
        after: list[Field],
        *,
        unlisted: str | None = None,
        reserved: Iterable[str] = (),
    ) -> None:
        """`reserved` are the names in Python that `**rest` can't take as keys."""
        self._tool = tool
        self._unlisted = unlisted
        self.own = own
        self._added = Inputs.of_fields(before + after)
        self._added_keys = tuple(self._added.exact["properties"])
        properties = {field.wire: field.exact for field in before} | own.exact["properties"]
        properties |= {field.wire: field.exact for field in after}
        self._exact = own.exact | {"properties": properties}
        self._sees_raw_input = any(shape.sees_raw_input for shape in own.shapes)
        self._reserved = [name for name in reserved if name not in properties]
        self._special = (_CLIENTS_OWN, *self._reserved)

    @cached_property
    def schema(self) -> Node:
        schema = publish(self._exact, output=False)
        schema["properties"].pop(self._unlisted, None)
        return schema

    @cached_property
    def _is_open_ended(self) -> bool:
        return any(shape.is_open_ended for shape in self.own.shapes)

    def read(self, arguments: Any) -> tuple[Any, dict[str, Any]]:
        """The method's values and the added ones.

        Valid input never leaves pydantic-core, unless the user's own code is to see it raw: that
        could misread what has yet to be repaired, or change it for the second try.
        """
        is_plain = type(arguments) is dict and arguments.keys().isdisjoint(self._special)
        if is_plain and not self._sees_raw_input:
            if self._is_open_ended:
                self._limit(arguments)
            own, added = self._split(arguments)
            try:
                extra = self._added.validator.validate_python(added) if added else added
                return self.own.validator.validate_python(own), extra
            except ValidationError:
                pass
        return self._read_slowly({} if arguments is None else arguments)

    def added(self, arguments: Any) -> dict[str, Any] | None:
        """The added values alone, or None if they are at fault themselves."""
        arguments = repair({} if arguments is None else arguments, self._added.exact)
        with suppress(ValidationError):
            if isinstance(arguments, dict):
                return dict(self._added.validator.validate_python(self._split(arguments)[1]))
        return None

    def _split(self, arguments: dict[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
        if not self._added_keys:
            return arguments, {}
        own = dict(arguments)
        return own, {key: own.pop(key) for key in self._added_keys if key in own}

    def _read_slowly(self, given: Any, *, hasty: bool = True) -> tuple[Any, dict[str, Any]]:
        is_large = isinstance(given, dict | list) and self._limit(given) > _THOROUGH_UP_TO
        if is_large and hasty and not self._sees_raw_input:
            arguments, is_complete = repair_hastily(given, self._exact)
        else:
            arguments, is_complete = repair(given, self._exact), True
        if not isinstance(arguments, dict):
            hint = "The arguments are one complete JSON object."
            raise self._refusal(iter([Problem("", describe(self._exact), echo(given), hint)]))
        is_small = is_complete and self._limit(arguments) <= _THOROUGH_UP_TO
        if _CLIENTS_OWN not in self._exact["properties"]:
            arguments.pop(_CLIENTS_OWN, None)
        values, problems = [], []
        if taken := [key for key in self._reserved if key in arguments]:
            expected = "another key; the server keeps this name for itself"
            problems.append(iter([Problem(key, expected, echo(arguments[key])) for key in taken]))
        for inputs, part in zip((self.own, self._added), self._split(arguments), strict=True):
            validator = inputs.thorough if is_small else inputs.validator
            try:
                values.append(validator.validate_python(part))
            except ValidationError as error:
                problems.append(explain(error, self._exact, arguments))
            except (TypeError, AttributeError, LookupError):
                # The user's validator may rely on the published types, which it runs ahead of.
                if not (misfits := self._sees_raw_input and self._misfits(given)):
                    raise
                problems.append(misfits)
        if problems:
            raise self._refusal(chain(*problems), is_whole=is_small)
        # A type may take more than its schema says.
        return (values[0], values[1]) if is_complete else self._read_slowly(given, hasty=False)

    def _misfits(self, given: Any) -> Iterator[Problem] | None:
        """Where the arguments depart from the schema alone."""
        schema = publish(self._exact, output=True)
        arguments = repair(given, self._exact)
        arguments.pop(_CLIENTS_OWN, None)
        try:
            checker(schema).validate_python(arguments)
        except ValidationError as error:
            return explain(error, link(schema), arguments)
        return None

    def _limit(self, arguments: Any) -> int:
        depth, size = measure(arguments)
        if depth > NESTING:
            raise Refusal(
                "invalid_arguments",
                f"The arguments of {self._tool} nest more than {NESTING} levels deep. "
                "Flatten them, or split the call.",
                problems=[Problem("", f"at most {NESTING} levels of nesting")],
            )
        return size

    def _refusal(self, problems: Iterator[Problem], *, is_whole: bool = True) -> Refusal:
        message = f"{self._tool} did not run. Fix each of the problems, and call it again."
        if not is_whole:
            message += " In input this large, only the first bad item of each list is reported."
        return refusal_for("invalid_arguments", message, problems)
