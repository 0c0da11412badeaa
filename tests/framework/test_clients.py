"""What real clients do, and the faults that Python servers are known for."""

from __future__ import annotations

import asyncio
import dataclasses
import functools
import json
import threading
import time
from dataclasses import dataclass
from datetime import UTC, datetime
from typing import Annotated, Any, Generic, Literal, NotRequired, TypeVar

import pytest
from pydantic import AwareDatetime, BaseModel, Field, SecretStr, computed_field
from typing_extensions import TypedDict

from automovie_mcp import Client, Image, Refusal, Toolbox, UnknownTool, tool

T = TypeVar("T")


@dataclass
class Stop:
    city: str
    nights: Annotated[int, Field(ge=1, le=30)] = 1
    tags: list[str] = dataclasses.field(default_factory=list)
    note: str | None = None


class Trip(BaseModel):
    stops: list[Stop]
    budget: float | None = None


@dataclass
class Figure:
    value: float


@dataclass
class Picture:
    caption: str
    image: Image | None = None
    more: list[Image] = dataclasses.field(default_factory=list)


def subschemas(schema):
    yield schema
    inner = [*schema.get("properties", {}).values(), *schema.get("anyOf", ())]
    for part in [*inner, schema.get("items"), schema.get("additionalProperties")]:
        if isinstance(part, dict):
            yield from subschemas(part)


def test_a_result_is_structured_and_mirrored_as_compact_text(giving):
    assert giving(Figure, Figure(1.5)).client.send("run").as_mcp() == {
        "content": [{"type": "text", "text": '{"value":1.5}'}],
        "structuredContent": {"value": 1.5},
        "isError": False,
    }


def test_an_image_result_has_no_structured_content(giving):
    server = giving(Picture, Picture("a", Image(b"one"), [Image(b"two", "image/jpeg")]))
    assert server.output is None
    assert server.client.send("run").as_mcp() == {
        "content": [
            {"type": "text", "text": '{"caption":"a"}'},
            {"type": "image", "data": "b25l", "mimeType": "image/png"},
            {"type": "image", "data": "dHdv", "mimeType": "image/jpeg"},
        ],
        "isError": False,
    }
    assert giving(Picture, Picture("a")).client.send("run").structured is None


def test_an_image_is_refused_past_16_mib(giving):
    assert giving(Picture, Picture("a", Image(bytes(2**24)))).call() == {"caption": "a"}
    assert (
        giving(Picture, Picture("a", Image(bytes(2**24 + 1)))).error()["code"] == "image_too_large"
    )


def test_an_image_in_a_model_in_a_list_is_found(giving):
    class View(BaseModel):
        name: str
        image: Image

    views = dataclasses.make_dataclass("Views", [("views", list[View])])
    outcome = giving(views, views([View(name="a", image=Image(b"x"))])).client.send("run")
    assert (outcome.text, outcome.images) == ('{"views":[{"name":"a"}]}', [Image(b"x")])


def test_an_error_is_text_only(probe):
    def run(self) -> Figure:
        raise Refusal("no", "Not now.", guide="G", next=[{"tool": "run", "arguments": {}}])

    text = '{"error":{"code":"no","message":"Not now.","guide":"G",'
    text += '"next":[{"tool":"run","arguments":{}}]}}'
    assert probe(run).client.send("run").as_mcp() == {
        "content": [{"type": "text", "text": text}],
        "isError": True,
    }


def test_an_unknown_tool_is_not_a_refusal(taking):
    with pytest.raises(UnknownTool, match='Did you mean "run"'):
        taking(int).client.send("rnu")


def test_bounds_and_defaults_are_said_in_the_description(probe):
    def run(self, count: Annotated[int, Field(ge=1, le=9)] = 3) -> None:
        """Run.

        Args:
            count: How many.
        """

    assert probe(run).schema["properties"]["count"] == {
        "type": "integer",
        "minimum": 1,
        "maximum": 9,
        "default": 3,
        "description": "How many. (at least 1, at most 9; default 3)",
    }


def test_types_are_inlined_without_noise(probe):
    def run(self, trip: Trip, again: Trip, raw: list, free: dict, one: Literal["a"]) -> Trip: ...

    server = probe(run)
    for part in [*subschemas(server.schema), *subschemas(server.output)]:
        assert not part.keys() & {"$ref", "$defs", "title", "oneOf", "allOf", "const"}
        assert not any(key.startswith("x-") for key in part)
        assert part.get("type") != "array" or "items" in part
        assert part.get("type") != "object" or "properties" in part


def test_a_parameter_can_be_mirrored_in_a_header(taking):
    region = Annotated[str, Field(json_schema_extra={"x-mcp-header": "Region"})]
    assert taking(region).property == {"type": "string", "x-mcp-header": "Region"}


def test_a_tool_without_parameters_or_result_still_has_objects(giving):
    server = giving(None, None)
    assert server.schema == {"type": "object", "properties": {}, "additionalProperties": False}
    assert server.call() == {}


def test_an_optional_is_plain_and_still_takes_null(taking):
    server = taking(int | None, None)
    assert server.property == {"type": "integer"}
    assert server.got(None) is None
    assert server.got("null") is None
    assert taking(Literal["a", None], None).property == {"type": "string", "enum": ["a"]}


def test_null_stays_in_the_schema_where_it_means_something(taking):
    server = taking(int | None, 5)
    assert server.property["anyOf"] == [{"type": "integer"}, {"type": "null"}]
    assert server.got(None) is None


def test_null_for_an_optional_that_excludes_none_is_the_default(taking):
    assert taking(int, 5).got(None) == 5
    assert taking(Stop).got({"city": "a", "nights": None, "tags": "null"}) == Stop("a")
    assert taking(int).refused(None)["value"]["received"] == "null"


def test_strings_are_decoded_at_any_depth(taking):
    stop = json.dumps({"city": "7", "nights": "2", "tags": '["1"]', "note": "null"})
    trip = taking(Trip).got(json.dumps({"stops": [stop], "budget": "1.5"}))
    assert trip == Trip(stops=[Stop("7", 2, ["1"], "null")], budget=1.5)
    assert taking(bool).got("false") is False
    assert taking(int).got(2.0) == 2


@pytest.mark.parametrize("text", ["[1]", "007", "null", "true", '{"a": 1}', '"quoted"'])
def test_text_that_looks_like_json_is_unchanged(probe, text):
    def run(self, a: str, b: str | None, c: int | str, repaired: int) -> dict[str, Any]:
        return {"all": [a, b, c]}

    assert probe(run).call({"a": text, "b": text, "c": text, "repaired": "1"})["all"] == [text] * 3


def test_json_that_was_cut_off_is_refused(taking):
    problem = taking(list[int]).refused("[1, 2, 3")["value"]
    assert "not complete JSON" in problem["hint"]
    assert taking(int).problems('{"value": 1').keys() == {""}


def test_gemini_s_extra_key_is_ignored_and_no_other(taking, probe):
    def run(self, wait_for_previous: bool) -> dict[str, bool]:
        return {"got": wait_for_previous}

    server = taking(int)
    server.call({"value": 1, "wait_for_previous": True})
    assert server.problems({"value": 1, "wait": True}).keys() == {"wait"}
    assert probe(run).call({"wait_for_previous": True}) == {"got": True}


def test_every_problem_is_reported_at_once_with_the_nearest_name(probe):
    def run(self, trip: Trip, mode: Literal["rail", "road"]) -> None:
        raise AssertionError

    sent = {"trip": {"stops": [{"city": "a", "nigths": 2}, {"city": "b", "nights": 0}]}}
    problems = probe(run).problems(sent | {"mode": "Rail", "trp": 1})
    assert problems["trip.stops[1].nights"] == {
        "path": "trip.stops[1].nights",
        "expected": "integer (at least 1, at most 30)",
        "received": "0",
    }
    assert {path: problem["hint"] for path, problem in problems.items() if "hint" in problem} == {
        "trip.stops[0].nigths": 'Did you mean "nights"?',
        "mode": 'Did you mean "rail"?',
        "trp": 'Did you mean "trip"?',
    }


@pytest.mark.parametrize(
    "sent",
    [["x" * 100_000] * 50, ["x"] * 20_000, [{"k" * 100_000: 1}], [{"city": "\ud800", "\udc80": 1}]],
)
def test_an_error_is_small_whatever_came(taking, sent):
    outcome = taking(list[Stop]).client.send("run", value=sent)
    assert outcome.value["error"]["code"] == "invalid_arguments"
    assert len(outcome.text.encode()) < 8000


@pytest.mark.parametrize("annotation", [dict[str, Any], list, list[int]])
def test_nesting_is_limited(taking, annotation):
    deep = []
    for _ in range(5000):
        deep = [deep]
    toolbox = taking(annotation).client.toolbox
    for sent in (deep, "[" * 100 + "]" * 100):
        assert toolbox.call("run", {"value": sent}).value["error"]["code"] == "invalid_arguments"


def test_the_nesting_limit_is_64(taking):
    server = taking(list)
    assert server.got(json.loads("[" * 63 + "]" * 63))
    assert "64" in server.error({"value": json.loads("[" * 64 + "]" * 64)})["message"]


def test_a_datetime_with_no_zone_is_never_promised_to_have_one(giving):
    loose = dataclasses.make_dataclass("Loose", [("at", datetime)])
    aware = dataclasses.make_dataclass("Aware", [("at", AwareDatetime)])
    naive = datetime(2030, 1, 31)
    server = giving(loose, loose(naive))
    assert server.call() == {"at": "2030-01-31T00:00:00"}
    assert "format" not in server.output["properties"]["at"]
    assert giving(aware, aware(naive)).problems(code="invalid_result").keys() == {"at"}
    assert giving(aware, aware(naive.replace(tzinfo=UTC))).call() == {"at": "2030-01-31T00:00:00Z"}


@pytest.mark.parametrize(
    ("annotation", "result", "path"),
    [
        (Figure, Figure(float("nan")), "value"),
        (Figure, Figure(None), "value"),
        (Figure, Figure("secret"), "value"),
        (Figure, Figure(object()), "value"),
        (Figure, {"valeu": 1}, "value"),
        (Figure, None, ""),
        (Figure, [1], ""),
        (Figure, Stop("secret"), "value"),
        (None, "secret", ""),
        (Trip, Trip(stops=[], budget=float("inf")), "budget"),
        (Trip, Trip.model_construct(), "stops"),
        (Stop, Stop("a", nights=0), "nights"),
        (Stop, Stop("a", tags=["a", "\udcff"]), "tags[1]"),
        (dict[str, Any], {"a": [float("nan")]}, "a[0]"),
        (dict[str, list[Figure]], {"a": [Figure(1)] * 999 + [Figure(None)]}, "a[999].value"),
    ],
)
def test_a_bad_result_is_refused_naming_the_field(giving, annotation, result, path):
    server = giving(annotation, result)
    assert path in server.problems(code="invalid_result")
    assert "secret" not in json.dumps(server.error())


@pytest.mark.parametrize("bad", [None, float("nan"), "1", [1], {}])
def test_a_large_result_is_checked_too(giving, bad):
    many = dataclasses.make_dataclass("Many", [("rows", list[Figure])])
    rows = [Figure(0.5)] * 2000
    assert len(giving(many, many(rows)).call()["rows"]) == 2000
    problems = giving(many, many([*rows, Figure(bad)])).problems(code="invalid_result")
    assert problems.keys() == {"rows[2000].value"}


def test_aliases_computed_fields_and_omitted_keys_satisfy_the_schema(giving):
    class Partial(TypedDict):
        there: int
        absent: NotRequired[int]

    class Row(BaseModel):
        row_id: int = Field(alias="ID")
        shown: int = Field(serialization_alias="as")
        hidden: str = Field("secret", exclude=True)
        partial: Partial

        @computed_field
        @property
        def twice_over(self) -> int:
            return self.row_id * 2

    server = giving(Row, Row(ID=1, shown=2, partial={"there": 3}), camel_case=True)
    assert server.call() == {"ID": 1, "as": 2, "partial": {"there": 3}, "twiceOver": 2}


def test_none_can_be_left_out_of_results(giving):
    server = giving(Trip, Trip(stops=[Stop("a")]), omit_none=True)
    assert server.call() == {"stops": [{"city": "a", "nights": 1, "tags": []}]}
    assert server.output["properties"]["budget"] == {"type": "number"}


@pytest.mark.parametrize(
    "error", [ValueError("secret"), SystemExit("secret"), asyncio.CancelledError("secret")]
)
def test_a_crash_is_answered_and_its_detail_stays_in_the_log(probe, caplog, error):
    def run(self) -> None:
        raise error

    async def later(self) -> None:
        raise error

    for function in (run, later):
        caplog.clear()
        found = probe(function).error()
        assert found["code"] == "internal_error"
        assert "secret" not in json.dumps(found)
        assert "secret" in caplog.text


def test_a_refusal_may_quote_a_lone_surrogate(probe):
    def run(self) -> None:
        raise Refusal("missing", "No file \udcff.")

    assert probe(run).error()["message"] == "No file ?."


def test_awkward_parameter_names_are_listed_and_usable(probe):
    def run(
        self,
        title: int,
        type: int,
        schema: int,
        json: int,
        model_config: int,
        from_: int,
        properties: int,
        default: int,
        _x: int,
    ) -> dict[str, int]:
        return {key: value for key, value in locals().items() if key != "self"}

    server = probe(run)
    sent = {key: at for at, key in enumerate(server.schema["properties"])}
    assert len(sent) == 9
    assert "from_" in sent
    assert server.call(sent) == sent


def logged(method):
    @functools.wraps(method)
    def wrapper(*args, **kwargs):
        return method(*args, **kwargs)

    return wrapper


class Store(Generic[T]):
    """Keeps things; see `put`."""

    def put(self, things: list[T]) -> dict[str, T]:
        """Put things."""
        return {"last": things[-1]}

    def replaced(self) -> Figure:
        """Inherited text."""

    @tool(hidden=True)
    def internal(self): ...


class Stops(Store[Stop]):
    @dataclass
    class Nested:
        value: int

    limit = 3

    @property
    def size(self):
        raise AssertionError

    @classmethod
    def open(cls) -> Stops: ...

    def replaced(self) -> Figure:
        return Figure(2)

    def internal(self): ...

    @logged
    async def slow(self) -> Nested:
        """Wait."""
        await asyncio.sleep(0)
        return self.Nested(1)

    @staticmethod
    @functools.cache
    def list(count: int) -> dict[str, list[int]]:
        """List."""
        return {"all": [count]}


def test_postponed_inherited_generic_and_decorated_methods_work():
    client = Client(Stops())
    assert list(client.tools) == ["put", "replaced", "slow", "list"]
    assert client.instructions == "Keeps things; see `put`."
    assert client.tools["replaced"]["description"] == "Inherited text."
    assert client.call("put", things=[{"city": "a"}])["last"]["nights"] == 1
    assert client.call("replaced") == {"value": 2}
    assert client.toolbox.catalog.tools["slow"].is_async
    assert client.call("slow") == {"value": 1}
    assert client.call("list", count=1) == {"all": [1]}


def test_sync_tools_run_one_at_a_time_unless_they_opt_out():
    class Counter:
        """Use add."""

        count = 0
        meeting = threading.Barrier(4, timeout=30)

        def add(self) -> None:
            """Add one."""
            seen = self.count
            time.sleep(0.005)
            self.count = seen + 1

        @tool(concurrent=True)
        def meet(self) -> None:
            """Wait for the others."""
            self.meeting.wait()

    toolbox = Toolbox(Counter())
    for name in ("add", "meet"):
        threads = [threading.Thread(target=toolbox.call, args=(name,)) for _ in range(4)]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
    assert toolbox.controller.count == 4
    assert not Counter.meeting.broken


def test_nan_inside_a_model_under_an_open_field_is_not_sent_as_null():
    class Reading(BaseModel):
        level: float | None

    class Gauge:
        """Use `read`."""

        def read(self, broken: bool) -> dict[str, Any]:
            """Read it."""
            return {"note": "NaN", "last": Reading(level=float("nan") if broken else None)}

    client = Client(Gauge())
    assert client.call("read", broken=False) == {"note": "NaN", "last": {"level": None}}
    error = client.send("read", broken=True).value["error"]
    assert (error["code"], error["problems"][0]["path"]) == ("invalid_result", "last.level")


def test_a_dict_in_a_models_place_does_not_slip_past_its_secret():
    class Account(BaseModel):
        key: SecretStr
        balance: float

    class Bank:
        """Use `account`."""

        def account(self, raw: bool) -> Account:
            """Show it."""
            fields = {"key": "hunter2", "balance": 1}
            return fields if raw else Account(**fields)

    client = Client(Bank())
    assert client.call("account", raw=False) == {"key": "**********", "balance": 1}
    refused = client.send("account", raw=True)
    assert refused.value["error"]["code"] == "invalid_result"
    assert "hunter2" not in refused.text
