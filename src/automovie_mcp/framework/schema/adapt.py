"""Rewrite a pydantic core schema so that pydantic-core alone enforces the wire's rules.

The user's classes and their own validators are left as they are: this works on a copy.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass, fields, is_dataclass, replace
from typing import Any

from pydantic_core import core_schema as core

from automovie_mcp.framework.hints import field_hints
from automovie_mcp.framework.image import Image
from automovie_mcp.framework.schema.core import core_schema_of, users_class
from automovie_mcp.framework.schema.guards import (
    days_apart,
    is_users,
    plain,
    tightened,
    unnamed,
    validated_by,
)
from automovie_mcp.framework.source import field_notes

Node = dict[str, Any]

VARIANT = "\0"
"""Starts the label of a union's variant, so that it can't be taken for a key in an error's path."""
NOTE = "automovie.note"
OMITTED = "automovie.omitted"

_CHILDREN: tuple[str, ...] = (
    "schema",
    "items_schema",
    "values_schema",
    "extras_schema",
    "return_schema",
)
_CHILDREN += ("lax_schema", "strict_schema", "json_schema", "python_schema")
_CHILDREN += ("json_schema_input_schema",)
_OBJECTS = {"model", "dataclass", "typed-dict"}
_NEVER_OBJECTS = {"str", "int", "float", "bool", "none", "literal", "enum", "list", "set"}


@dataclass(frozen=True)
class Style:
    camel_case: bool = False
    omit_none: bool = False

    def name(self, python_name: str) -> str:
        if not self.camel_case:
            return python_name
        return re.sub(r"(?<=[^_])_+([^_])", lambda m: m[1].upper(), python_name.rstrip("_"))


@dataclass(frozen=True)
class _Place:
    owner: type | None = None
    field: str = ""
    extras: bool = False
    coerces: bool = False
    """Under the user's own before-validator, which may hand on text for a number."""


class Adapted:
    """A core schema, for arguments or for results, and what was seen on the way through it."""

    def __init__(self, schema: Any, style: Style, *, output: bool) -> None:
        self._style = style
        self._output = output
        self.tuples: set[str] = set()
        self.clashes: list[str] = []
        self.has_images = False
        self.sent_fields: dict[type | None, set[str]] = {}
        """Of each class in a result, those that are not excluded."""
        self.withholds = False
        """Whether a class in a result keeps something back: a secret, or an excluded field."""
        self.sees_raw_input = False
        """Whether a function of the user's is given values before they are validated."""
        self._shared: dict[str, Node] = {}
        self.root = self._node(self._share(schema), _Place())
        self.definitions: dict[str, Node] = {}
        while waiting := [ref for ref in self._shared if ref not in self.definitions]:
            self.definitions |= {ref: self._node(self._shared[ref], _Place()) for ref in waiting}

    def _share(self, schema: Node) -> Node:
        if schema["type"] != "definitions":
            return schema
        self._shared |= {node["ref"]: node for node in schema["definitions"]}
        return dict(schema["schema"])

    def _node(self, original: Node, place: _Place) -> Node:
        node, kind = dict(original), original["type"]
        if kind in ("tuple", "named-tuple", "call"):
            self.tuples.add(place.field)
            return node
        if kind in _OBJECTS and "cls" in node:
            extras = node.get("config", {}).get("extra_fields_behavior") == "allow"
            place = _Place(users_class(node["cls"]), place.field, extras)
        if "config" in node:
            node["config"] = node["config"] | self._config()
        if kind in ("function-before", "function-wrap"):
            place = replace(place, coerces=True)
        if kind in ("function-before", "function-wrap", "function-plain") and is_users(node):
            self.sees_raw_input = True
        for key in _CHILDREN:
            if key in node:
                node[key] = self._node(node[key], place)
        if "serialization" in node:
            node["serialization"] = self._serializer(node)
        if kind == "chain":
            node["steps"] = [self._node(step, place) for step in node["steps"]]
        elif kind == "union":
            node["choices"] = [
                (self._node(choice, place), f"{VARIANT}{at}")
                for at, choice in enumerate(_choices(node))
            ]
        elif kind == "tagged-union":
            node["choices"] = {tag: self._node(v, place) for tag, v in node["choices"].items()}
        elif kind in ("model-fields", "dataclass-args", "typed-dict"):
            self._fields(node, place)
        return node if self._output else self._tighten(node, original, place)

    def _serializer(self, node: Node) -> Node:
        own = dict(node["serialization"])
        if not self._output:
            return own
        self.withholds |= "secret" in getattr(own.get("function"), "__name__", "")
        if own["type"] == "function-plain" and "return_schema" not in own and is_users(own):
            # It may write anything, whatever the type of what it is given.
            is_object = node["type"] in _OBJECTS and not node.get("root_model")
            return own | {"return_schema": core.dict_schema() if is_object else core.any_schema()}
        return self._node(own, _Place())

    def _config(self) -> Node:
        config: Node = {"strict": False, "loc_by_alias": True, "ser_json_inf_nan": "constants"}
        return config | ({"validate_by_alias": True} if self._style.camel_case else {})

    def _fields(self, node: Node, place: _Place) -> None:
        owner = place.owner.__name__ if place.owner else ""
        notes = field_notes(place.owner) if place.owner and owner else {}
        taken: set[str] = set()
        sent = self.sent_fields.setdefault(place.owner, set())

        def adapt(name: str, original: Node, alias: str) -> Node:
            field = original | {"metadata": original.get("metadata", {}) | {NOTE: notes.get(name)}}
            if self._output and self._hides(field, name, sent):
                return field | {"serialization_exclude": True}
            wire = field.get(alias, self._style.name(name))
            if wire != name:
                field[alias] = wire
            if str(wire) in taken:
                self.clashes.append(f"{owner}.{wire}")
            taken.add(str(wire))
            if self._output and self._style.omit_none and self._is_nullable(field):
                field.setdefault("serialization_exclude_if", _is_none)
                field["metadata"][OMITTED] = field["serialization_exclude_if"] is _is_none
            return self._node(field, _Place(field=f"{owner}.{name}"))

        alias = "serialization_alias" if self._output else "validation_alias"
        if isinstance(node["fields"], list):
            node["fields"] = [adapt(field["name"], field, alias) for field in node["fields"]]
        else:
            node["fields"] = {name: adapt(name, f, alias) for name, f in node["fields"].items()}
        if self._output:
            computed = [*node.get("computed_fields", ()), *self._derived(node, place.owner)]
            node["computed_fields"] = [adapt(f["property_name"], f, "alias") for f in computed]
        elif not place.extras and node.get("extra_behavior") != "allow":
            node["extra_behavior"] = "forbid"

    def _derived(self, node: Node, cls: type | None) -> Iterator[Node]:
        """pydantic leaves out a dataclass's `field(init=False)` that has no default."""
        if node["type"] == "dataclass-args" and cls and is_dataclass(cls):
            known = {field["name"] for field in node["fields"]}
            for name in (f.name for f in fields(cls) if f.name not in known and f.name[0] != "_"):
                hint = field_hints(cls).get(name, Any)
                yield dict(core.computed_field(name, self._share(core_schema_of(hint))))

    def _hides(self, field: Node, name: str, sent: set[str]) -> bool:
        if field.get("serialization_exclude") or field.get("init_only"):
            self.withholds = True
            return True
        sent.add(name)
        pictured = "schema" in field and _holds_image(field["schema"])
        self.has_images |= pictured
        return pictured

    def _is_nullable(self, field: Node) -> bool:
        return "schema" in field and self._inside(field["schema"])["type"] == "nullable"

    def _inside(self, node: Node) -> Node:
        """Past references, defaults and wrappers that leave the input as it is."""
        while True:
            if node["type"] == "definition-ref":
                node = self._shared[node["schema_ref"]]
            elif node["type"] in ("default", "function-after", "model", "dataclass"):
                node = node["schema"]
            else:
                return node

    def _tighten(self, node: Node, original: Node, place: _Place) -> Node:
        if node["type"] == "union":
            kinds = [choice["type"] for choice in _choices(original)]
            if "date" in kinds and "datetime" in kinds:
                pairs = zip(node["choices"], kinds, strict=True)
                node["choices"] = [(days_apart(c, kind), label) for (c, label), kind in pairs]
            return self._by_tag(node, original)
        if node["type"] == "tagged-union" and isinstance(node["discriminator"], str):
            node["discriminator"] = self._style.name(node["discriminator"])
        return tightened(node, coerces=place.coerces)

    def _by_tag(self, node: Node, original: Node) -> Node:
        """Go straight to the variant that a literal field names; trying each is exponential."""
        variants = {
            at: self._literals(choice)
            for at, choice in enumerate(_choices(original))
            if self._inside(choice)["type"] not in _NEVER_OBJECTS
        }
        for key in next(iter(variants.values())) if len(variants) > 1 else ():
            tags = [(t, at) for at, literals in variants.items() for t in literals.get(key, ())]
            labels = {tag: f"{VARIANT}{at}" for tag, at in tags}
            if all(key in literals for literals in variants.values()) and len(labels) == len(tags):
                break
        else:
            return node

        def label(value: Any) -> str | None:
            tag = value.get(key) if isinstance(value, dict) else None
            return labels.get(tag) if isinstance(tag, str) else VARIANT

        choices = {name: choice for choice, name in node["choices"]} | {VARIANT: unnamed(node)}
        return validated_by(node, core.tagged_union_schema(choices, label))

    def _literals(self, variant: Node) -> dict[str, list[str]]:
        own = self._inside(variant).get("fields", {})
        found = {}
        for name, field in own.items() if isinstance(own, dict) else [(f["name"], f) for f in own]:
            tags = [plain(tag) for tag in self._inside(field["schema"]).get("expected", ())]
            key = field.get("validation_alias", self._style.name(name))
            if tags and all(isinstance(part, str) for part in (key, *tags)):
                found[key] = tags
        return found


def _choices(union: Node) -> list[Node]:
    return [choice[0] if isinstance(choice, tuple) else choice for choice in union["choices"]]


def _is_none(value: object) -> bool:
    return value is None


def _holds_image(node: Node) -> bool:
    if node["type"] in (*_OBJECTS, "tuple"):
        return False
    inner = [node[key] for key in _CHILDREN if key in node]
    return node.get("cls") is Image or any(map(_holds_image, inner))
