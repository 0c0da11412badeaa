"""Listening for HTTP."""

import asyncio
import os
import socket
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress

import uvicorn
from starlette.routing import Route, Router
from starlette.types import ASGIApp, Receive, Scope, Send

from automovie_mcp.framework.errors import Refusal
from automovie_mcp.framework.serving.asgi import Endpoint
from automovie_mcp.framework.serving.guard import (
    TOKEN_VARIABLE,
    OriginGuard,
    TokenGuard,
    configured_token,
    is_loopback,
    new_token,
)
from automovie_mcp.framework.serving.host import Host
from automovie_mcp.framework.serving.process import Process
from automovie_mcp.framework.serving.protocol import Configure


def serve_http(
    host: Host,
    address: str,
    port: int,
    auth: bool,
    hosts: Iterable[str],
    origins: Iterable[str],
    configure: Configure | None,
) -> None:
    if not auth and not is_loopback(address):
        raise Refusal(
            "auth_required",
            f"Only loopback may be served without a token, and {address} is not loopback.",
        )
    chosen = configured_token()
    token = chosen or new_token()
    listener = Listener(host, address, port, configure)
    endpoint = TokenGuard(listener.endpoint, lambda: token) if auth else listener.endpoint

    def announce() -> None:
        print(f"Serving {host.catalog.name} at {listener.url}", file=sys.stderr)
        if auth and not chosen:
            print(f"Token (set {TOKEN_VARIABLE} to choose your own): {token}", file=sys.stderr)

    named = [hosts] if isinstance(hosts, str) else hosts
    app = OriginGuard(Router([Route("/mcp", endpoint)]), [*named, address], origins)
    listener.run(app, announce)


class Listener:
    """A port that is bound at once, and served by `run`."""

    def __init__(self, host: Host, address: str, port: int, configure: Configure | None) -> None:
        self._host = host
        self._socket = _bind(address, port)
        self._requests: set[asyncio.Task[None]] = set()
        name = f"[{address}]" if ":" in address else address
        self.origin = f"http://{name}:{self._socket.getsockname()[1]}"
        self.url = f"{self.origin}/mcp"
        self.endpoint = Endpoint(host, configure)
        self.process = Process(host)

    def run(self, app: ASGIApp, ready: Callable[[], object]) -> None:
        """Serve until stopped. `ready` is called on the event loop, after the set-up."""

        async def tracked(scope: Scope, receive: Receive, send: Send) -> None:
            if (task := asyncio.current_task()) is not None:
                self._requests.add(task)
                task.add_done_callback(self._requests.discard)
            with suppress(asyncio.CancelledError):
                await app(scope, receive, send)

        config = uvicorn.Config(
            tracked,
            lifespan="off",
            log_config=None,
            access_log=False,  # A page may carry its token in the query.
            proxy_headers=False,
            server_header=False,
            timeout_keep_alive=75,
        )
        server = _Server(config)

        async def main() -> None:
            async with self._host.entered():
                ready()  # Whoever connects at once waits in the socket's backlog.
                async with self.endpoint.manager.run():
                    serving = asyncio.create_task(server.serve([self._socket]))
                    serving.add_done_callback(lambda _: self.process.stop())
                    await self.process.stopping.wait()
                    self.process.last_act()
                    await self._hang_up(server, serving)

        with self._socket:
            self.process.run(main)

    async def _hang_up(self, server: uvicorn.Server, serving: asyncio.Task[None]) -> None:
        """Event streams never end by themselves, so nothing is waited for."""
        server.should_exit = server.force_exit = True
        while not serving.done():
            for connection in list(server.server_state.connections):
                connection.transport.abort()
            await asyncio.wait([serving], timeout=0.05)
        for request in self._requests:
            request.cancel()
        serving.result()


class _Server(uvicorn.Server):
    @contextmanager
    def capture_signals(self) -> Iterator[None]:
        """Signals are the `Process`'s to handle."""
        yield


def _bind(address: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in address else socket.AF_INET
    try:
        bound = socket.create_server((address, port), family=family)
    except (OSError, OverflowError) as error:
        number = getattr(error, "errno", None) or 0
        reason = os.strerror(number) if number > 0 else error
        raise Refusal(
            "cannot_listen",
            f"Can't listen on {address} port {port}: {reason}. Port 0 picks a free one.",
        ) from None
    # Connections inherit it. asyncio sets it only on sockets that were made naming TCP.
    bound.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return bound
