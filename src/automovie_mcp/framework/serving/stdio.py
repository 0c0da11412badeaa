"""The stdio transport: the SDK's two streams, read and written from the event loop itself."""

import asyncio
import select
import sys
import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Self

from mcp import types
from mcp.shared.message import ServerMessageMetadata, SessionMessage
from pydantic import ValidationError
from pydantic_core import to_json

from automovie_mcp.framework.serving.eras import converse
from automovie_mcp.framework.serving.host import Host
from automovie_mcp.framework.serving.limits import END_OF_INPUT_SECONDS, GAVE_UP
from automovie_mcp.framework.serving.messages import (
    CONNECTION_CLOSED,
    INVALID_REQUEST,
    Unreadable,
    decode,
)
from automovie_mcp.framework.serving.pipes import LineReader, LineWriter, claim_stdin, claim_stdout
from automovie_mcp.framework.serving.process import PATIENCE, Process
from automovie_mcp.framework.serving.protocol import Configure, JsonText, build_server

SET_UP_DELAY = 0.25
"""How long the controller's set-up waits for a handshake to be over."""


def serve_stdio(host: Host, configure: Configure | None = None) -> None:
    server = build_server(host, configure, splices=True)
    process = Process(host)
    writer = LineWriter(claim_stdout(), on_broken=process.stop)

    async def main() -> None:
        wire = Wire(claim_stdin(), writer, host.is_at_work, process.stop)
        serving = asyncio.create_task(converse(server, wire, plain=configure is None))
        stopping = asyncio.create_task(process.stopping.wait())
        stopping.add_done_callback(lambda _: wire.close())
        wanted = asyncio.create_task(host.wanted.wait())
        try:
            await asyncio.wait(
                [serving, wanted], timeout=SET_UP_DELAY, return_when=asyncio.FIRST_COMPLETED
            )
            async with host.entered():
                try:
                    await serving
                finally:
                    process.stop()
        finally:
            wire.close()
            await asyncio.wait([serving])

    try:
        process.run(main)
    finally:
        writer.flush(PATIENCE if process.signalled else None)


class Wire:
    """Both streams. They end once input has ended and every request has been answered."""

    def __init__(
        self,
        stdin: int,
        writer: LineWriter,
        is_at_work: Callable[[float], bool],
        give_up: Callable[[], None],
    ) -> None:
        self._loop = asyncio.get_running_loop()
        self._stdin = stdin
        self._is_at_work = is_at_work
        self._give_up = give_up
        self._reader = LineReader(stdin)
        self._writer = writer
        self._inbox: deque[SessionMessage] = deque()
        self._waiter: asyncio.Future[None] | None = None
        self._metadata = ServerMessageMetadata(on_request_unanswered=self._unanswered)
        self._asked = self._settled = 0
        self._ended = self._closed = self._gave_up = False
        try:
            self._loop.add_reader(stdin, self._on_readable)
        except (NotImplementedError, OSError):  # Windows, or a plain file.
            _in_background(self._read_blocking)
        else:
            _in_background(self._await_hang_up)

    async def peek(self) -> SessionMessage | None:
        while not self._inbox:
            if self._closed or (self._ended and self._settled >= self._asked):
                return None
            self._waiter = self._loop.create_future()
            await self._waiter
        return self._inbox[0]

    async def __anext__(self) -> SessionMessage:
        if await self.peek() is None:
            raise StopAsyncIteration
        return self._inbox.popleft()

    receive = __anext__

    async def send(self, item: SessionMessage, /) -> None:
        message = item.message
        if (
            self._gave_up
            and type(message) is types.JSONRPCError
            and message.error.code == CONNECTION_CLOSED
        ):
            message.error = types.ErrorData(code=CONNECTION_CLOSED, message=GAVE_UP)
        self._writer.write(_encode(message))
        if type(message) is types.JSONRPCResponse or type(message) is types.JSONRPCError:
            self._settle()

    def close(self) -> None:
        self._closed = True
        self._wake()

    def __aiter__(self) -> Self:
        return self

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, exc_type: object, exc_val: object, exc_tb: object) -> None:
        pass

    async def aclose(self) -> None:
        pass

    def _on_readable(self) -> None:
        lines = self._reader.read()
        if self._reader.ended:
            self._loop.remove_reader(self._stdin)
        self._take(lines, self._reader.ended)

    def _read_blocking(self) -> None:
        with suppress(RuntimeError):  # The loop has closed.
            while not self._reader.ended:
                lines = self._reader.read()
                self._loop.call_soon_threadsafe(self._take, lines, self._reader.ended)

    def _take(self, lines: list[bytes], ended: bool) -> None:
        for line in lines:
            if not line or line.isspace():
                continue
            try:
                self._inbox.append(self._parse(line))
            except Unreadable as error:
                self._writer.write(error.reply)
        if ended:
            self._ended = True
            _in_background(self._give_up_when_stalled)
        self._wake()

    def _parse(self, line: bytes) -> SessionMessage:
        value = decode(line)
        try:
            if "method" not in value or _is_notification(value):
                return SessionMessage(types.jsonrpc_message_adapter.validate_python(value))
            request = types.JSONRPCRequest.model_validate(value)
        except ValidationError:
            raise Unreadable(line, INVALID_REQUEST, "This is not a JSON-RPC 2.0 request.") from None
        self._asked += 1
        return SessionMessage(request, self._metadata)

    async def _unanswered(self) -> None:
        self._settle()

    def _settle(self) -> None:
        self._settled += 1
        if self._ended:
            self._wake()

    def _wake(self) -> None:
        if self._waiter is not None and not self._waiter.done():
            self._waiter.set_result(None)

    def _await_hang_up(self) -> None:
        """See the end of input even while an async tool is blocking the loop."""
        if sys.platform != "win32":
            poll = select.poll()
            poll.register(self._stdin, select.POLLHUP | getattr(select, "POLLRDHUP", 0))
            if not poll.poll()[0][1] & select.POLLNVAL:
                self._give_up_when_stalled()

    def _give_up_when_stalled(self) -> None:
        settled, since = self._settled, time.monotonic()
        while time.monotonic() - since < END_OF_INPUT_SECONDS:
            time.sleep(0.25)
            if self._settled != settled or (
                self._is_at_work(since) and not self._writer.is_unread()
            ):
                settled, since = self._settled, time.monotonic()
        self._gave_up = True
        self._give_up()


def _is_notification(value: dict[str, Any]) -> bool:
    """Some clients write a notification's absent id as null."""
    if "id" not in value:
        return True
    return value["id"] is None and str(value["method"]).startswith("notifications/")


def _encode(message: types.JSONRPCMessage) -> bytes:
    if type(message) is types.JSONRPCResponse:
        result = dict(message.result)
        if type(text := result.pop("structuredContent", None)) is JsonText:
            return b'{"jsonrpc":"2.0","id":%b,"result":%b,"structuredContent":%b}}\n' % (
                to_json(message.id),
                to_json(result)[:-1],
                text.encode(),
            )
    return message.model_dump_json(by_alias=True, exclude_unset=True).encode() + b"\n"


def _in_background(function: Callable[[], None]) -> None:
    threading.Thread(target=function, name="stdin", daemon=True).start()
