"""A host as the SDK's low-level server."""

import asyncio
import weakref
from collections.abc import Callable, Mapping
from typing import Any

from mcp import MCPError, types
from mcp.server import CallNext, HandlerResult, Server, ServerRequestContext
from mcp.types.methods import validate_client_request
from mcp.types.version import MODERN_PROTOCOL_VERSIONS

from automovie_mcp.framework.context import Context
from automovie_mcp.framework.errors import UnknownTool
from automovie_mcp.framework.outcome import Outcome
from automovie_mcp.framework.serving import splice
from automovie_mcp.framework.serving.host import Host
from automovie_mcp.framework.serving.progress import ProgressRelay

Configure = Callable[[Server[Any]], object]
Request = ServerRequestContext[Any]


class JsonText(str):
    """JSON that is already written, for a transport that can send it as it is."""


def build_server(
    host: Host, configure: Configure | None = None, *, splices: bool = False
) -> Server[Any]:
    """The SDK's server for a host.

    Args:
        host: Whose tools to serve.
        configure: Changes the server before it runs. Whatever it adds must see every call as the
            SDK would show it, so such a server takes none of the short cuts.
        splices: The transport writes a `JsonText` in `structuredContent` as JSON.
    """
    tools = _Tools(host, splices and configure is None)
    server = tools.server
    if configure is None:
        server.middleware[:] = [tools.short_cut]
    else:
        configure(server)
    return server


class _Tools:
    def __init__(self, host: Host, splices: bool) -> None:
        self._host = host
        self._splices = splices
        self._sessions: dict[int, dict[str, Any]] = {}
        self._valid_rest: object = None
        catalog = host.catalog
        self._listed = {tool["name"]: tool for tool in catalog.definitions()}
        self.server: Server[Any] = Server(
            catalog.name,
            version=catalog.version or "0",
            instructions=catalog.instructions,
            get_tool_input_schema=lambda name: self._listed.get(name, {}).get("inputSchema"),
            on_list_tools=self._list,
            on_call_tool=self._call,
        )
        self._stamp = {types.SERVER_INFO_META_KEY: self.server.server_info_stamp}

    async def short_cut(self, ctx: Request, call_next: CallNext) -> HandlerResult:
        """Answer a plainly well-formed call, whose result the toolbox has already checked.

        The SDK would validate that result and copy it twice more. Everything else, and every
        fault in a request, is left to the SDK.
        """
        params = ctx.params
        if ctx.method != "tools/call" or ctx.request_id is None or params is None:
            return await call_next(ctx)
        name, arguments = params.get("name"), params.get("arguments")
        modern = ctx.protocol_version in MODERN_PROTOCOL_VERSIONS
        if not (type(name) is str and (arguments is None or type(arguments) is dict)):
            return await call_next(ctx)
        if not modern and ctx.session.client_params is None:
            return await call_next(ctx)
        if len(params) > 1 + ("arguments" in params):
            rest = (ctx.protocol_version, {**params, "name": "", "arguments": {}})
            if rest != self._valid_rest:  # A stateless client repeats its envelope on every call.
                validate_client_request("tools/call", *rest)
                self._valid_rest = rest
        outcome = await self._run(ctx, name, arguments)
        large = outcome.is_structured and len(outcome.text) > splice.FROM_CHARACTERS
        if large and ctx.request and (splicing := ctx.request.scope.get(splice.KEY)):
            result: dict[str, Any] = splicing.stand_in(outcome)
        else:
            result = outcome.as_mcp(JsonText if self._splices else None)
        if modern:
            result["resultType"] = "complete"
            result["_meta"] = self._stamp
        return result

    async def _list(self, ctx: Request, params: object) -> types.ListToolsResult:
        # A timer, so that the answer is on its way before any set-up competes with it.
        asyncio.get_running_loop().call_later(0.002, self._host.wanted.set)
        tools = list(self._listed.values())
        return types.ListToolsResult.model_validate({"tools": tools})

    async def _call(
        self, ctx: Request, params: types.CallToolRequestParams
    ) -> types.CallToolResult:
        outcome = await self._run(ctx, params.name, params.arguments)
        return types.CallToolResult.model_validate(outcome.as_mcp())

    async def _run(self, ctx: Request, name: str, arguments: Mapping[str, Any] | None) -> Outcome:
        hello = ctx.session.client_params
        client = hello.client_info.name if hello else None
        has_session = hello and ctx.protocol_version not in MODERN_PROTOCOL_VERSIONS
        session = self._memory(hello) if has_session else None
        try:
            if not ctx.meta or ctx.meta.get("progress_token") is None:
                return await self._host.call(name, arguments, context=Context(client, session))
            relay = ProgressRelay(ctx.session.report_progress)
            try:
                context = Context(client, session, relay.report)
                outcome = await self._host.call(name, arguments, context=context)
                await relay.flush()
                return outcome
            finally:
                relay.close()
        except UnknownTool as error:
            raise MCPError(types.INVALID_PARAMS, str(error)) from None

    def _memory(self, hello: object) -> dict[str, Any]:
        """A session's memory lives as long as its handshake, which the SDK holds until it ends."""
        memory = self._sessions.get(id(hello))
        if memory is None:
            memory = self._sessions[id(hello)] = {}
            weakref.finalize(hello, self._sessions.pop, id(hello))
        return memory
