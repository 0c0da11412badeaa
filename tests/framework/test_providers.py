import asyncio
import json
from dataclasses import dataclass

from automovie_mcp import Image, Toolbox
from automovie_mcp.framework.providers import answer, answer_async, anthropic_tools, openai_tools


@dataclass
class Drawn:
    size: int
    image: Image


class Painter:
    """Use draw."""

    def draw(self, size: int) -> Drawn:
        """Draw."""
        return Drawn(size, Image(b"png"))


TOOLBOX = Toolbox(Painter())


def test_definitions_carry_the_same_schema():
    schema = TOOLBOX.catalog.tools["draw"].input_schema
    named = {"name": "draw", "description": "Draw."}
    function = named | {"parameters": schema}
    assert anthropic_tools(TOOLBOX.catalog) == [named | {"input_schema": schema}]
    assert openai_tools(TOOLBOX.catalog) == [{"type": "function", "function": function}]
    assert openai_tools(TOOLBOX.catalog, responses=True) == [
        function | {"type": "function", "strict": False}
    ]


def test_an_openai_call_is_repaired_validated_and_answered():
    def ask(name, arguments):
        reply = answer(TOOLBOX, {"id": "1", "function": {"name": name, "arguments": arguments}})
        assert (reply["role"], reply["tool_call_id"]) == ("tool", "1")
        return json.loads(reply["content"])

    assert ask("draw", '{"size": "2"}') == {"size": 2}
    assert ask("draw", '{"size": 2')["error"]["code"] == "invalid_arguments"
    assert ask("drew", "")["error"]["code"] == "unknown_tool"


def test_images_reach_the_apis_that_take_them():
    item = {"type": "function_call", "call_id": "1", "name": "draw", "arguments": '{"size":2}'}
    assert answer(TOOLBOX, item)["output"][1]["image_url"] == "data:image/png;base64,cG5n"
    block = {"type": "tool_use", "id": "1", "name": "draw", "input": {"size": 2}}
    reply = asyncio.run(answer_async(TOOLBOX, block))
    assert (reply["content"][1]["source"]["data"], reply["is_error"]) == ("cG5n", False)
    assert answer(TOOLBOX, block | {"input": {}})["is_error"]
