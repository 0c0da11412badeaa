"""stdio for a client on one side, and a live host on the other. Messages cross unchanged."""

import json
import os
import select
import sys
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from http.client import HTTPResponse
from pathlib import Path
from typing import Any

from automovie_mcp.framework.errors import Refusal
from automovie_mcp.framework.serving.limits import END_OF_INPUT_SECONDS, GAVE_UP
from automovie_mcp.framework.serving.messages import (
    CONNECTION_CLOSED,
    Unreadable,
    decode,
    error_line,
)
from automovie_mcp.framework.serving.pipes import LineReader, LineWriter, claim_stdin, claim_stdout
from automovie_mcp.framework.serving.remote import HostGone, Link, stateless_headers
from automovie_mcp.framework.serving.session import Session, read_session

IN_FLIGHT = 128
ROOM_SECONDS = 10
HEAD_START_SECONDS = 0.1
IDLE_LINKS = 4

_INITIALIZED = b'{"jsonrpc":"2.0","method":"notifications/initialized"}'


@dataclass(eq=False)
class _Exchange:
    id: int | str
    link: Link
    stateless: bool
    cancelled: bool = False
    sent: float = field(default_factory=time.monotonic)


class Bridge:
    """It outlives its host: requests fail with the reason until a new one writes the file.

    The handshake is then made again, unseen by the client. No request is ever sent twice unless
    the host turned it away unread.
    """

    def __init__(self, path: Path) -> None:
        self._path = path
        self._session: Session = read_session(path)
        self._idle = [Link(path, self._session)]
        self._hello: bytes | None = None
        self._headers: dict[str, str] | None = None
        self._pending: set[_Exchange] = set()
        self._last: _Exchange | None = None
        self._changed = threading.Condition()
        self._writer = LineWriter(claim_stdout(), on_broken=lambda: os._exit(0))

    def run(self) -> None:
        reader = LineReader(claim_stdin())
        while not reader.ended:
            for line in reader.read():
                if line and not line.isspace():
                    self._take(line)
        with self._changed:
            while self._pending and self._changed.wait(END_OF_INPUT_SECONDS):
                pass
            abandoned = [exchange for exchange in self._pending if not exchange.cancelled]
            for exchange in abandoned:
                exchange.cancelled = True
                self._fail(exchange.id, GAVE_UP)
        self._writer.flush()
        if self._headers:
            with suppress(Refusal):
                link = self._link()
                link.socket.settimeout(0.2 if abandoned else 1)
                link.send(b"", self._headers, "DELETE")
                link.response()

    def _take(self, line: bytes) -> None:
        try:
            message = decode(line)
        except Unreadable as error:
            self._writer.write(error.reply)
            return
        line = line.removeprefix(b"\xef\xbb\xbf")
        request_id = message.get("id") if "method" in message else None
        try:
            self._forward(line, message, request_id)
        except Refusal as refusal:
            self._fail(request_id, refusal)

    def _forward(self, line: bytes, message: dict[str, Any], request_id: Any) -> None:
        match message:
            case {"method": "notifications/cancelled", "params": {"requestId": cancelled}}:
                self._cancel(cancelled)
        if request_id is None and self._hello is None:
            return  # The stateless protocol has no notifications over HTTP.
        self._follow_file()
        if message.get("method") == "initialize":
            self._writer.write(self._greet(line) + b"\n")
            return
        if request_id is not None:
            self._await_room()
        response = None
        if headers := stateless_headers(message):
            self._let_the_last_arrive()
            link = self._link()
            link.send(line, headers)
        else:
            link, response = self._post_in_session(line)
        if request_id is None and response is not None:
            list(link.messages(response))
            self._rest(link)
            return
        exchange = _Exchange(request_id, link, stateless=bool(headers))
        with self._changed:
            self._pending.add(exchange)
        self._last = exchange
        threading.Thread(target=self._relay, args=[exchange, response], daemon=True).start()

    def _await_room(self) -> None:
        with self._changed:
            if not self._changed.wait_for(lambda: len(self._pending) < IN_FLIGHT, ROOM_SECONDS):
                raise Refusal("busy", f"{IN_FLIGHT} requests are unanswered. Cancel some, or wait.")

    def _let_the_last_arrive(self) -> None:
        """A stateless host is silent until it answers, and two connections can overtake."""
        if (last := self._last) is not None:
            with self._changed:
                left = last.sent + HEAD_START_SECONDS - time.monotonic()
                self._changed.wait_for(lambda: last not in self._pending, max(left, 0))

    def _post_in_session(self, line: bytes) -> tuple[Link, HTTPResponse]:
        """The host sends its headers once it has the message, so waiting keeps calls in order."""
        for may_retry in (True, False):
            if self._headers is None and self._hello is not None:
                self._greet(self._hello)
                self._exchange(_INITIALIZED, self._headers or {})
            link = self._link()
            link.send(line, self._headers or {})
            response = link.response()
            if response.status != 404 or not may_retry:
                break
            link.close()
            self._headers = None  # The session had been idle for so long that it expired.
        return link, response

    def _greet(self, hello: bytes) -> bytes:
        response, replies = self._exchange(hello, {})
        try:
            reply = json.loads(replies[-1])
        except (IndexError, ValueError):
            raise HostGone(self._path, "something else answers at its address") from None
        if "result" in reply:
            self._hello = hello
            self._headers = {
                "Mcp-Session-Id": response.getheader("Mcp-Session-Id", ""),
                "MCP-Protocol-Version": reply["result"]["protocolVersion"],
            }
        return replies[-1]

    def _exchange(self, line: bytes, headers: dict[str, str]) -> tuple[HTTPResponse, list[bytes]]:
        link = self._link()
        link.send(line, headers)
        response = link.response()
        replies = list(link.messages(response))
        self._rest(link)
        return response, replies

    def _relay(self, exchange: _Exchange, response: HTTPResponse | None) -> None:
        link = exchange.link
        try:
            response = response or link.response()
            last = b""
            for last in link.messages(response):
                if response.status >= 400:  # Refused before the host had read its id.
                    last = json.dumps(json.loads(last) | {"id": exchange.id}).encode()
                if not exchange.cancelled:
                    self._writer.write(last + b"\n")
                    with self._changed:
                        self._changed.notify_all()  # Progress, which `run` goes on waiting for.
            if not last or last.startswith(b'{"jsonrpc":"2.0","method"'):
                raise HostGone(self._path, "it stopped before it answered")
        except (Refusal, ValueError) as error:
            if not exchange.cancelled:
                self._fail(exchange.id, error)
            exchange.cancelled = True
        with self._changed:
            self._pending.discard(exchange)
            self._changed.notify_all()
            if exchange.cancelled:
                link.close()
            else:
                self._rest(link)

    def _cancel(self, request_id: object) -> None:
        with self._changed:
            for exchange in self._pending:
                if exchange.id == request_id:
                    exchange.cancelled = True
                    if exchange.stateless:  # There, hanging up is how a call is cancelled.
                        exchange.link.abort()

    def _follow_file(self) -> None:
        session = read_session(self._path)
        if session != self._session:
            self._session, self._headers = session, None

    def _link(self) -> Link:
        while self._idle:
            link = self._idle.pop()
            is_open = link.socket.fileno() >= 0 and not select.select([link.socket], [], [], 0)[0]
            if is_open and link.session == self._session:
                return link
            link.close()
        return Link(self._path, self._session)

    def _rest(self, link: Link) -> None:
        if len(self._idle) < IDLE_LINKS:
            self._idle.append(link)
        else:
            link.close()

    def _fail(self, request_id: object, error: Exception | str) -> None:
        print(error, file=sys.stderr)
        if request_id is not None:
            self._writer.write(error_line(request_id, CONNECTION_CLOSED, str(error)))
