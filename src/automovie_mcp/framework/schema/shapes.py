"""One annotation's schemas, made once however many tools use it."""

import dataclasses
import types
import typing
from contextlib import suppress
from functools import cached_property, lru_cache
from typing import Any, Generic, NotRequired, Required, get_args, get_origin, get_type_hints

from pydantic import PydanticUserError, TypeAdapter
from pydantic_core import core_schema as core
from typing_extensions import TypedDict

from automovie_mcp.framework.schema.adapt import ORIGINAL, Adapted, Node, Style
from automovie_mcp.framework.schema.exact import RECURSIVE, exact_schema, kinds, member, walk

SLOT = "value"


class Shape(Adapted):
    """Making one raises if pydantic has no schema for the annotation."""

    def __init__(self, annotation: Any, style: Style, *, output: bool) -> None:
        super().__init__(_core_schema(annotation), style, output=output)
        self.exact = exact_schema(self, output=output)

    @cached_property
    def is_open_ended(self) -> bool:
        """Whether a valid value can nest to any depth."""
        return any(map(_is_open_ended, walk(self.exact)))


def shape_of(annotation: Any, style: Style, *, output: bool = False, slot: bool = False) -> Shape:
    """With `slot`, the shape of an object whose one field has this type, so that `Field` applies."""
    # Its text is part of the key because equal unions and literals can differ in order.
    key = annotation, repr(annotation), style, output, slot
    try:
        hash(key)
    except TypeError:
        return _shape.__wrapped__(*key)
    return _shape(*key)


def whole_schema(root: Any, definitions: dict[str, Node]) -> Any:
    return core.definitions_schema(root, list(definitions.values()))


@lru_cache(maxsize=1024)
def _shape(annotation: Any, _text: str, style: Style, output: bool, slot: bool) -> Shape:
    if slot:
        annotation = TypedDict("", {SLOT: annotation})  # type: ignore[operator]
    return Shape(annotation, style, output=output)


def _is_open_ended(node: Node) -> bool:
    untyped_members = node.get("type") in ("array", "object") and member(node, "\0") == {}
    if node.get("type") == "array":
        untyped_members = not member(node, 0)
    return RECURSIVE in node or untyped_members or len(kinds(node)) == 7


def _core_schema(annotation: Any) -> Any:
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
    setattr(twin, ORIGINAL, cls)
    if config := getattr(cls, "__pydantic_config__", None):
        twin.__pydantic_config__ = config

    def schema(source: Any, handler: Any) -> Any:
        return handler.generate_schema(twin[get_args(source)] if get_args(source) else twin)

    cls.__get_pydantic_core_schema__ = staticmethod(schema)
