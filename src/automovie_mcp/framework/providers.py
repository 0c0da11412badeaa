"""The catalog as OpenAI and Anthropic tool definitions, with the same call path behind them."""

from base64 import b64encode
from typing import Any

from automovie_mcp.framework.catalog import Catalog
from automovie_mcp.framework.context import Context
from automovie_mcp.framework.errors import Refusal, UnknownTool
from automovie_mcp.framework.outcome import Outcome
from automovie_mcp.framework.toolbox import Toolbox

Json = dict[str, Any]


def openai_tools(catalog: Catalog, *, responses: bool = False) -> list[Json]:
    """`tools` for Chat Completions, or with `responses`, for the Responses API."""
    functions = [
        {"name": tool.name, "description": tool.description, "parameters": tool.input_schema}
        for tool in catalog.tools.values()
    ]
    if responses:
        # Strict mode would need every optional property to be required.
        return [{"type": "function", **function, "strict": False} for function in functions]
    return [{"type": "function", "function": function} for function in functions]


def anthropic_tools(catalog: Catalog) -> list[Json]:
    """`tools` for the Messages API."""
    return [
        {"name": tool.name, "description": tool.description, "input_schema": tool.input_schema}
        for tool in catalog.tools.values()
    ]


def answer(toolbox: Toolbox, request: Any, context: Context | None = None) -> Json:
    """Run a model's request, and give what to send back, in the form of the API that it came from.

    Args:
        request: An OpenAI tool call or `function_call` item, or an Anthropic `tool_use` block,
            as a dict or as the provider's own object.
    """
    asked = _as_json(request)
    try:
        return _reply(asked, toolbox.call(*_call_in(asked), context))
    except UnknownTool as error:
        return _reply(asked, _unknown(error))


async def answer_async(toolbox: Toolbox, request: Any, context: Context | None = None) -> Json:
    """`answer`, inside an event loop."""
    asked = _as_json(request)
    try:
        return _reply(asked, await toolbox.acall(*_call_in(asked), context))
    except UnknownTool as error:
        return _reply(asked, _unknown(error))


def _as_json(request: Any) -> Json:
    asked: Json = request if isinstance(request, dict) else request.model_dump()
    if "function" not in asked and asked.get("type") not in ("function_call", "tool_use"):
        raise ValueError(f"Expected a tool call, not an item of type {asked.get('type')!r}.")
    return asked


def _call_in(asked: Json) -> tuple[str, Any]:
    call = asked.get("function", asked)
    return call["name"], call.get("input", call.get("arguments")) or None


def _unknown(error: UnknownTool) -> Outcome:
    return Outcome.refused(Refusal("unknown_tool", str(error)))


def _reply(asked: Json, outcome: Outcome) -> Json:
    if "function" in asked:  # A Chat Completions tool message can't hold an image.
        return {"role": "tool", "tool_call_id": asked["id"], "content": outcome.text}
    images = [(image.mime_type, b64encode(image.data).decode()) for image in outcome.images]
    if asked["type"] == "function_call":
        parts = [{"type": "input_text", "text": outcome.text}]
        parts += [{"type": "input_image", "image_url": f"data:{m};base64,{d}"} for m, d in images]
        output = parts if images else outcome.text
        return {"type": "function_call_output", "call_id": asked["call_id"], "output": output}
    content: list[Json] = [{"type": "text", "text": outcome.text}]
    for mime_type, data in images:
        source = {"type": "base64", "media_type": mime_type, "data": data}
        content.append({"type": "image", "source": source})
    reply = {"type": "tool_result", "tool_use_id": asked["id"], "content": content}
    return reply | {"is_error": outcome.is_error}
