"""Running the SDK's server over one connection, in the protocol era that its client opens with.

`Server.run` does the same, but relays every message through one more task, and under the
stateless protocol rebuilds its view of the client for every request.
"""

from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from mcp import MCPError, types
from mcp.server import Server
from mcp.server.connection import Connection
from mcp.server.runner import ServerRunner, serve_loop
from mcp.shared.dispatcher import DispatchContext
from mcp.shared.inbound import InboundLadderRejection, classify_inbound_request
from mcp.shared.jsonrpc_dispatcher import JSONRPCDispatcher
from mcp.types.version import MODERN_PROTOCOL_VERSIONS

if TYPE_CHECKING:
    from automovie_mcp.framework.serving.stdio import Wire

Params = Mapping[str, Any] | None


async def converse(server: Server[Any], wire: "Wire", *, plain: bool) -> None:
    """Serve until the wire ends. `plain` says that the server has nothing but our tools."""
    first = await wire.peek()
    match first.message if first and plain else None:
        case types.JSONRPCRequest(method="initialize"):
            await serve_loop(server, wire, wire, lifespan_state={})
        case types.JSONRPCRequest(params={"_meta": {types.PROTOCOL_VERSION_META_KEY: _}}):
            await JSONRPCDispatcher(wire, wire).run(_Stateless(server).on_request, _ignore)
        case _:
            await server.run(wire, wire, server.create_initialization_options())


class _Stateless:
    def __init__(self, server: Server[Any]) -> None:
        self._server = server
        self._last: tuple[object, ServerRunner[Any]] | None = None

    async def on_request(
        self, dctx: DispatchContext[Any], method: str, params: Params
    ) -> dict[str, Any]:
        if method == "initialize":
            versions = {
                "supported": list(MODERN_PROTOCOL_VERSIONS),
                "requested": str((params or {}).get("protocolVersion")),
            }
            message = "This connection speaks the stateless protocol, which has no handshake."
            raise MCPError(types.UNSUPPORTED_PROTOCOL_VERSION, message, versions)
        route = classify_inbound_request({"method": method, "params": params})
        if isinstance(route, InboundLadderRejection):
            raise MCPError(route.code, route.message, route.data)
        envelope = (route.protocol_version, route.client_info, route.client_capabilities)
        if self._last is None or self._last[0] != envelope:
            self._last = (
                envelope,
                ServerRunner(self._server, Connection.from_envelope(*envelope), {}),
            )
        return await self._last[1].on_request(dctx, method, params)


async def _ignore(dctx: DispatchContext[Any], method: str, params: Params) -> None:
    """The dispatcher has already acted on a cancellation, and we handle no other notification."""
