"""Core schemas that accept each JSON value only as what it is: `true` is no 1, and 5 no date."""

from datetime import date, time, timedelta
from enum import Enum
from ipaddress import IPv4Address, IPv4Network, IPv6Address, IPv6Network
from numbers import Number
from typing import Any

from pydantic_core import core_schema as core

Node = dict[str, Any]

_STARTS = {"date": r"^\d{4}-", "datetime": r"^\d{4}-", "time": r"^\d\d:", "timedelta": ""}
_DAY_OR_MOMENT = {"date": "^.{10}$", "datetime": "^.{11}"}
# What one of pydantic's parsers may be handed by a default, or by the user's own validator.
_PARSED = (IPv4Address, IPv6Address, IPv4Network, IPv6Network)
_OBJECTS = {"model", "dataclass", "typed-dict", "tagged-union", "definition-ref"}
_INNER = {"schema", "items_schema", "values_schema"}


def tightened(node: Node, *, coerces: bool) -> Node:
    """`coerces` says that the user's own validator comes first, and may hand on text for 5."""
    kind = node["type"]
    if node.get("strict") and kind != "str":
        node["strict"] = False  # Python's strictness would want instances, which JSON lacks.
    if kind == "generator":  # It would be checked only as the tool consumed it.
        node["type"] = "list"
    if kind == "float":
        node["allow_inf_nan"] = False
    if kind in ("fraction", "complex") or (kind in ("int", "float") and coerces):
        return _guarded(node, _not_boolean())
    if kind in ("int", "float", "bool"):
        node["strict"] = not coerces
    elif kind in _STARTS:
        text = core.str_schema(pattern=_STARTS[kind])
        return _guarded(node, _one_of(text, core.is_instance_schema((date, time, timedelta))))
    elif kind == "function-plain" and _parses_addresses(node):
        return _guarded(node, core.is_instance_schema((str, *_PARSED)))
    elif kind in ("literal", "enum"):
        return _guard_choices(node)
    elif kind == "model" and node.get("custom_init") and not node.get("root_model"):
        return _through_init(node)
    return node


def days_apart(choice: Node, kind: str) -> Node:
    """In a union of a date and a datetime, either would take the other's text for a midnight."""
    if kind not in _DAY_OR_MOMENT:
        return choice
    text = core.str_schema(pattern=_DAY_OR_MOMENT[kind])
    return _guarded(choice, _one_of(text, core.is_instance_schema(date)))


def is_users(node: Node) -> bool:
    """Whether the function of a validator or a serializer is not one of pydantic's own."""
    module = getattr(_function(node), "__module__", None) or ""
    return module.partition(".")[0] != "pydantic"


def plain(value: Any) -> Any:
    return value.value if isinstance(value, Enum) else value


def validated_by(node: Node, validator: Any) -> Node:
    """Validate with `validator`, while the JSON Schema is still made from `node`."""
    return dict(core.json_or_python_schema(unnamed(node), validator, ref=node.get("ref")))


def unnamed(node: Node) -> Any:
    return {key: value for key, value in node.items() if key != "ref"}


def _function(node: Node) -> Any:
    function = node["function"]
    return function["function"] if isinstance(function, dict) else function


def _name(node: Node) -> str:
    return getattr(_function(node), "__qualname__", "")


def _parses_addresses(node: Node) -> bool:
    return not is_users(node) and _name(node)[:2].lower() == "ip"


def _one_of(*choices: Any) -> Any:
    return core.union_schema(
        list(choices),
        mode="left_to_right",
        custom_error_type="wire_type",
        custom_error_message="Input has the wrong type",
    )


def _not_boolean() -> Any:
    others = core.is_instance_schema((float, str, Enum, type(None)))
    numbers = core.no_info_plain_validator_function(_other_number)
    return _one_of(core.int_schema(strict=True), others, numbers)


def _other_number(value: object) -> object:
    if isinstance(value, bool) or not isinstance(value, Number):
        raise ValueError
    return value


def _guard_choices(node: Node) -> Node:
    options = node["expected" if node["type"] == "literal" else "members"]
    kinds = {type(plain(option)) for option in options}
    if node["type"] == "literal" and any(isinstance(option, Enum) for option in options):
        by_value = {plain(option): option for option in options}
        values = _guard_choices(dict(core.literal_schema(list(by_value))))
        member = core.no_info_after_validator_function(by_value.__getitem__, values)
        return validated_by(node, member)
    if kinds == {bool}:
        return _guarded(node, core.bool_schema(strict=True))
    return _guarded(node, _not_boolean()) if kinds & {int, float} and bool not in kinds else node


def _guarded(node: Node, guard: Any) -> Node:
    return validated_by(node, core.chain_schema([guard, unnamed(node)]))


def _through_init(node: Node) -> Node:
    """A model's own `__init__` would bypass the wire's rules, so it gets values that met them."""
    cls = node["cls"]

    def build(checked: Any) -> Any:
        aliases = {name: field.validation_alias for name, field in cls.model_fields.items()}
        given = {name: getattr(checked, name) for name in checked.model_fields_set}
        return cls(
            **{a if isinstance(a := aliases.get(n), str) else n: v for n, v in given.items()}
        )

    bare = unnamed(node) | {"custom_init": False, "schema": _fields_unconverted(node["schema"])}
    bare.pop("post_init", None)
    return validated_by(node, core.no_info_after_validator_function(build, bare))


def _fields_unconverted(node: Node) -> Node:
    if "fields" not in node:  # A validator of the whole model stands round them.
        return node | {"schema": _fields_unconverted(node["schema"])} if "schema" in node else node
    return node | {"fields": {name: _unconverted(f) for name, f in node["fields"].items()}}


def _unconverted(node: Node) -> Node:
    """Without the validators that `__init__` will run, which must not change a value twice."""
    kind = node["type"]
    if kind.startswith("function-") and (is_users(node) or _name(node).startswith("Encoded")):
        if kind == "function-after":
            return _unconverted(node["schema"])
        # An object has to be built here, where its keys have the wire's names.
        return node if _holds_object(node) else {"type": "any"}
    if kind == "json":
        return {"type": "any"}
    if kind == "union":
        return node | {"choices": [(_unconverted(c), label) for c, label in node["choices"]]}
    inner = () if kind in _OBJECTS else node.keys() & _INNER
    return node | {key: _unconverted(node[key]) for key in inner}


def _holds_object(node: Node) -> bool:
    inner = [node[key] for key in node.keys() & {*_INNER, "json_schema"}]
    inner += [choice for choice, _ in node["choices"]] if node["type"] == "union" else []
    return node["type"] in _OBJECTS or any(map(_holds_object, inner))
