"""Receipts and reviews as JSON, with the wire's names.

pydantic could do this, but `automovie compile` reads reviews and cannot wait for it to load.
"""

import dataclasses
import json
import re
from functools import cache
from types import NoneType, UnionType
from typing import Any, Literal, TypeVar, Union, cast, get_args, get_origin, get_type_hints

T = TypeVar("T")


def dump(value: object) -> Any:
    """Dataclasses as objects, without their fields that are None."""
    cls: type = type(value)
    if dataclasses.is_dataclass(value):
        found = {key: getattr(value, name) for key, (name, _) in _fields(cls).items()}
        return {key: dump(entry) for key, entry in found.items() if entry is not None}
    return [dump(entry) for entry in value] if isinstance(value, list) else value


def readable(data: object, *, indent: int) -> bytes:
    """A JSON file for people and diffs, with every script as it is written."""
    text = json.dumps(data, indent=indent, ensure_ascii=False)
    # Half of an emoji, which a client may send, is spelled as its JSON escape.
    return f"{text}\n".encode(errors="backslashreplace")


def load(cls: type[T], data: object) -> T:
    """What `dump` was given. A ValueError names the key that is wrong."""
    return cast(T, _load(cls, data, "the top level"))


def _load(hint: Any, data: object, key: str) -> object:
    origin = get_origin(hint)
    if origin in (Union, UnionType):
        (inner,) = set(get_args(hint)) - {NoneType}
        return None if data is None else _load(inner, data, key)
    if origin is Literal and data in get_args(hint):
        return data
    if origin is list and isinstance(data, list):
        return [_load(get_args(hint)[0], entry, key) for entry in data]
    if origin is dict and isinstance(data, dict):
        return {name: _load(get_args(hint)[1], entry, key) for name, entry in data.items()}
    if isinstance(hint, type) and dataclasses.is_dataclass(hint) and isinstance(data, dict):
        fields = _fields(hint).items()
        return hint(**{name: _load(inner, data.get(key), key) for key, (name, inner) in fields})
    if type(data) is hint or (hint is float and type(data) is int):
        return data
    raise ValueError(f"{key} is {'missing' if data is None else 'not what it should be'}")


@cache
def _fields(cls: type) -> dict[str, tuple[str, Any]]:
    """Each field's name and type, by its key."""
    return {
        re.sub(r"_(.?)", lambda match: match[1].upper(), name): (name, hint)
        for name, hint in get_type_hints(cls).items()
    }
