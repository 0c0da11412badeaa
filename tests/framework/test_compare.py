from dataclasses import make_dataclass
from functools import reduce
from operator import or_
from typing import Annotated, Literal

import pytest
from pydantic import BaseModel, Field, create_model

from automovie_mcp.framework.compare import breaking_changes
from automovie_mcp.framework.providers import anthropic_tools, openai_tools


def record(*fields):
    return make_dataclass("Record", fields)


class Tree(BaseModel):
    size: int
    under: "list[Tree]"


class Wider(BaseModel):
    size: float
    under: "list[Wider]"


CAT, DOG = (record(("kind", Literal[kind]), (kind, int)) for kind in ("cat", "dog"))
NARROW_THEN_WIDE = [
    (int, float),
    (int, int | None),
    (int, int | str),
    (Literal["a"], Literal["a", "b"]),
    (Literal["a", "b"], str),
    (Annotated[int, Field(ge=1)], Annotated[int, Field(ge=0)]),
    (Annotated[float, Field(lt=1)], Annotated[float, Field(le=1)]),
    (Annotated[str, Field(max_length=3)], str),
    (list[int], list[float]),
    (dict[str, int], dict[str, float]),
    (record(("a", int)), record(("a", int, 1))),
    (CAT, CAT | DOG),
    (Tree, Wider),
]


def changes(old, new):
    return breaking_changes({"tools": [old.definition]}, new.client.toolbox.catalog)


@pytest.mark.parametrize(("narrow", "wide"), NARROW_THEN_WIDE)
def test_input_may_widen_and_results_may_narrow(taking, giving, narrow, wide):
    assert changes(taking(narrow), taking(wide)) == []
    assert changes(taking(wide), taking(narrow))[0].startswith("run: input.value")
    narrow, wide = (giving(record(("value", each)), None) for each in (narrow, wide))
    assert changes(wide, narrow) == []
    assert changes(narrow, wide)[0].startswith("run: result.value")


def test_added_and_removed_properties(taking, giving):
    one, two, optional = (
        record(("a", int)),
        record(("a", int), ("b", int)),
        record(("a", int), ("b", int, 0)),
    )
    assert changes(taking(one), taking(optional)) == []
    assert changes(taking(one), taking(two)) == ["run: input.value.b is now required"]
    assert changes(taking(optional), taking(one)) == ["run: input.value.b was removed"]
    assert changes(giving(one, None), giving(two, None)) == []
    assert changes(giving(two, None), giving(one, None)) == ["run: result.b was removed"]


def test_a_changed_default_breaks_those_who_leave_it_out(taking):
    assert changes(taking(int, 1), taking(int, 2)) == [
        "run: input.value had the default 1, and now has 2"
    ]


@pytest.mark.parametrize("save", [openai_tools, anthropic_tools, lambda c: c.definitions()])
def test_every_saved_format_is_read(taking, save):
    old, new = (taking(each).client.toolbox.catalog for each in (int, str))
    assert breaking_changes(save(old), new) == ["run: input.value was integer, and is now string"]


def test_a_removed_tool_and_a_file_that_is_no_catalog(taking):
    catalog = taking(int).client.toolbox.catalog
    gone = [{"name": "gone", "inputSchema": {"type": "object"}}]
    assert breaking_changes(gone, catalog) == ["gone: the tool was removed"]
    for saved in ({}, "", 5, [1], {"tools": {}}, [{"name": "run"}]):
        with pytest.raises(ValueError, match="not a saved catalog"):
            breaking_changes(saved, catalog)


def test_a_default_in_place_of_none_is_another_default(taking):
    assert changes(taking(int | None, None), taking(int | None, 5)) == [
        "run: input.value had no default, and now has 5"
    ]
    assert changes(taking(int), taking(int, 5)) == []


def test_a_recursive_union_is_compared_once_and_not_along_every_path(taking):
    def expression(leaf):
        nodes = [
            create_model(f"Op{at}", op=Literal[f"op{at}"], left="Expression", right="Expression")
            for at in range(8)
        ]
        union = reduce(or_, nodes, create_model("Leaf", op=Literal["leaf"], number=leaf))
        for node in nodes:
            node.model_rebuild(_types_namespace={"Expression": union})
        return taking(union)

    whole, real = expression(int), expression(float)
    assert changes(whole, real) == []
    assert 0 < len(changes(real, whole)) < 50
