"""Streamable HTTP as ASGI."""

import asyncio
from collections.abc import AsyncIterator, Iterable
from contextlib import asynccontextmanager

from mcp.server.streamable_http_manager import StreamableHTTPSessionManager
from starlette.datastructures import Headers
from starlette.responses import PlainTextResponse
from starlette.routing import Router
from starlette.types import ASGIApp, Receive, Scope, Send

from automovie_mcp.framework.serving import splice
from automovie_mcp.framework.serving.guard import OriginGuard, TokenGuard
from automovie_mcp.framework.serving.host import Host
from automovie_mcp.framework.serving.limits import MAX_REQUEST_BYTES, TOO_LARGE
from automovie_mcp.framework.serving.protocol import Configure, build_server


class Endpoint:
    """The SDK's endpoint for a host, unguarded. It answers while `manager.run()` is entered."""

    def __init__(self, host: Host, configure: Configure | None = None) -> None:
        self.manager = StreamableHTTPSessionManager(
            build_server(host, configure), max_request_body_size=MAX_REQUEST_BYTES
        )

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        # The SDK enforces the limit, on chunked bodies too, but its refusal doesn't state it.
        declared = Headers(scope=scope).get("content-length", "")
        if declared.isdecimal() and float(declared) > MAX_REQUEST_BYTES:
            await PlainTextResponse(TOO_LARGE, 413)(scope, receive, send)
        else:
            splicing = splice.Splice(send)
            await self.manager.handle_request({**scope, splice.KEY: splicing}, receive, splicing)


class MountedApp:
    """A guarded endpoint, to run alone or inside another app.

    A mounted app is never told of start-up or shutdown. So give `lifespan` to the app round it;
    without that, this one starts at its first request and stops when the event loop does.
    """

    def __init__(
        self,
        host: Host,
        token: str | None,
        hosts: Iterable[str],
        origins: Iterable[str],
        configure: Configure | None,
    ) -> None:
        self._host = host
        self._endpoint = Endpoint(host, configure)
        inner: ASGIApp = self._answer if token is None else TokenGuard(self._answer, lambda: token)
        self._guarded = OriginGuard(inner, hosts, origins)
        self._started = asyncio.Event()
        self._stop = asyncio.Event()
        self._life: asyncio.Task[None] | None = None

    @asynccontextmanager
    async def lifespan(self, app: object = None) -> AsyncIterator[None]:
        life = await self._start()
        try:
            yield
        finally:
            self._stop.set()
            await life

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app = Router(lifespan=self.lifespan) if scope["type"] == "lifespan" else self._guarded
        await app(scope, receive, send)

    async def _answer(self, scope: Scope, receive: Receive, send: Send) -> None:
        await self._start()
        await self._endpoint(scope, receive, send)

    async def _start(self) -> asyncio.Task[None]:
        if self._life is None:
            self._life = asyncio.create_task(self._live())
            self._life.add_done_callback(lambda _: self._started.set())
        await self._started.wait()
        if self._life.done():
            self._life.result()
            raise RuntimeError("This app has already shut down. Make a new one.")
        return self._life

    async def _live(self) -> None:
        async with self._host.lifetime(), self._endpoint.manager.run():
            self._started.set()
            await self._stop.wait()
