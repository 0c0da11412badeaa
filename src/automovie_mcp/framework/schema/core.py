"""pydantic's core schema for an annotation."""

import dataclasses
import types
import typing
from contextlib import suppress
from typing import Any, Generic, NotRequired, Required, get_args, get_origin, get_type_hints

from pydantic import PydanticUserError, TypeAdapter
from typing_extensions import TypedDict

_ORIGINAL = "__automovie_original__"


def users_class(cls: type) -> type:
    """The class as the user wrote it, where a core schema has its twin."""
    original: type = vars(cls).get(_ORIGINAL, cls)
    return original


def core_schema_of(annotation: Any) -> Any:
    try:
        adapter = TypeAdapter(annotation)
    except PydanticUserError as error:
        if error.code != "typed-dict-version":
            raise
        _admit_typed_dicts(annotation, set())
        adapter = TypeAdapter(annotation)
    if not adapter.pydantic_complete:
        adapter.rebuild()  # Raises, naming what is undefined.
    return adapter.core_schema


def _admit_typed_dicts(annotation: Any, seen: set[int]) -> None:
    """On Python 3.11 pydantic refuses `typing.TypedDict`. Give each a twin that it accepts."""
    if id(annotation) in seen:
        return
    inner = [*get_args(annotation), getattr(annotation, "__value__", None)]
    cls = get_origin(annotation) or annotation
    if isinstance(cls, type) and (issubclass(cls, dict) or dataclasses.is_dataclass(cls)):
        if id(cls) not in seen:
            seen.add(id(cls))
            with suppress(NameError):
                hints = get_type_hints(cls, localns={cls.__name__: cls}, include_extras=True)
                inner += hints.values()
                if typing.is_typeddict(cls):
                    _give_twin(cls, hints)
    elif hasattr(annotation, "__value__"):
        seen.add(id(annotation))
    for part in filter(None, inner):
        _admit_typed_dicts(part, seen)


def _give_twin(cls: Any, hints: dict[str, Any]) -> None:
    fields = {
        key: hint
        if get_origin(hint) in (Required, NotRequired) or key in cls.__required_keys__
        else NotRequired[hint]
        for key, hint in hints.items()
    }
    variables = getattr(cls, "__parameters__", ())
    bases = (TypedDict, Generic[variables]) if variables else (TypedDict,)  # type: ignore[index]
    body = {"__annotations__": fields, "__module__": cls.__module__}
    twin: Any = types.new_class(cls.__name__, bases, exec_body=lambda space: space.update(body))
    setattr(twin, _ORIGINAL, cls)
    if config := getattr(cls, "__pydantic_config__", None):
        twin.__pydantic_config__ = config

    def schema(source: Any, handler: Any) -> Any:
        return handler.generate_schema(twin[get_args(source)] if get_args(source) else twin)

    cls.__get_pydantic_core_schema__ = staticmethod(schema)
