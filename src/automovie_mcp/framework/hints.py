"""A method's annotations as types."""

import inspect
import sys
from functools import lru_cache
from types import SimpleNamespace
from typing import Any, TypeVar, get_args, get_origin, get_type_hints


def type_hints(subject: Any, cls: type) -> tuple[dict[str, Any], dict[str, str]]:
    """The annotations that resolve, and for each of the others, why it doesn't.

    Names of classes nested in `cls` resolve, and so do type variables that `cls` binds.
    """
    subject = inspect.unwrap(subject)
    space = getattr(subject, "__globals__", None) or vars(sys.modules[subject.__module__])
    try:
        written = inspect.get_annotations(subject)
    except NameError as error:  # From Python 3.14, reading them evaluates them.
        return {}, dict.fromkeys([*inspect.signature(subject).parameters, "return"], str(error))
    hints, unresolved = {}, {}
    for name, annotation in written.items():
        try:
            hint = annotation if type(annotation) is type else _resolve(annotation, space, cls)
        except (NameError, AttributeError, SyntaxError, TypeError) as error:
            unresolved[name] = f"{error}; define or import it at the top of the module"
        else:
            hints[name] = _bind(hint, cls)
    return hints, unresolved


def _resolve(annotation: Any, space: dict[str, Any], cls: type) -> Any:
    holder = SimpleNamespace(__annotations__={"hint": annotation})
    return get_type_hints(holder, space, _class_names(cls), include_extras=True)["hint"]


@lru_cache(maxsize=8)
def _class_names(cls: type) -> dict[str, Any]:
    """Types only: a method named `list` must not hide the type."""
    names: dict[str, Any] = {}
    for base in reversed(cls.__mro__[:-1]):
        names |= {variable.__name__: variable for variable in getattr(base, "__type_params__", ())}
        names |= {name: value for name, value in vars(base).items() if isinstance(value, type)}
    return names


def _bind(hint: Any, cls: type) -> Any:
    generic = getattr(hint, "__pydantic_generic_metadata__", {}).get("parameters")
    variables = generic or (getattr(hint, "__parameters__", ()) if get_origin(hint) else ())
    if not variables and not isinstance(hint, TypeVar):
        return hint
    bound: dict[Any, Any] = {}
    for base in cls.__mro__:
        for parent in vars(base).get("__orig_bases__", ()):
            declared = getattr(get_origin(parent), "__parameters__", ())
            for variable, value in zip(declared, get_args(parent), strict=False):
                bound.setdefault(variable, bound.get(value, value))
    if isinstance(hint, TypeVar):
        return bound.get(hint, hint)
    return hint[tuple(bound.get(variable, variable) for variable in variables)]
