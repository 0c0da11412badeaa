"""A controller that an event loop can call: each tool on its proper thread."""

import asyncio
import logging
import threading
import time
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager
from dataclasses import dataclass
from functools import partial
from queue import SimpleQueue
from typing import Any, TypeVar

from automovie_mcp.framework.context import Context
from automovie_mcp.framework.errors import as_refusal
from automovie_mcp.framework.outcome import Outcome
from automovie_mcp.framework.serving.owner import Interrupted, Owner, run_beside
from automovie_mcp.framework.toolbox import Toolbox
from automovie_mcp.framework.tools import Tool

T = TypeVar("T")

CONCURRENT_CALLS = 32

logger = logging.getLogger("automovie_mcp")


@dataclass(frozen=True)
class CallEvent:
    tool: str
    arguments: Mapping[str, Any]
    client: str | None
    outcome: Outcome
    seconds: float


class Host:
    """Make it on the thread that made the controller: sync tools will run there.

    Attributes:
        observers: Told of every call that ran, on the event loop, even if its caller gave up.
        wanted: Set once a client is past its handshake, and so may soon call.
        closing: Set when the controller's clean-up begins.
        closed: Set when it ends.
    """

    def __init__(self, controller: object) -> None:
        self.toolbox = Toolbox(controller)
        self.catalog = self.toolbox.catalog
        self.owner = Owner()
        self.observers: list[Callable[[CallEvent], object]] = []
        self.wanted = asyncio.Event()
        self.closing = threading.Event()
        self.closed = threading.Event()
        self._ready = asyncio.Event()
        self._running: dict[Context, Tool] = {}
        self._slots = asyncio.Semaphore(CONCURRENT_CALLS)

    @classmethod
    def on_new_thread(cls, factory: Callable[[], object]) -> "Host":
        """Make the controller on a thread that then runs its sync tools until it is dismissed."""
        if not callable(factory):
            raise TypeError(
                f"Pass the class {type(factory).__name__}, or a function that makes one, so that "
                "it can be made on the thread that will run its sync tools."
            )
        made: SimpleQueue[Host | BaseException] = SimpleQueue()

        def live() -> None:
            try:
                host = cls(factory())
            except BaseException as error:
                made.put(error)
            else:
                made.put(host)
                host.owner.work()

        threading.Thread(target=live, name="controller", daemon=True).start()
        if isinstance(host := made.get(), BaseException):
            raise host
        return host

    @asynccontextmanager
    async def entered(self) -> AsyncIterator[None]:
        """Run the controller's set-up and clean-up round a block. Calls wait for the set-up."""
        is_async = hasattr(self.toolbox.controller, "__aenter__")
        if is_async:
            await self.toolbox.__aenter__()
        else:
            await self.owner.run(self.toolbox.__enter__)
        self._ready.set()
        try:
            yield
        finally:
            self._ready.clear()
            try:
                if is_async:
                    await self.owner.run(self.closing.set)  # Behind any tool still running.
                    await self.toolbox.__aexit__(None, None, None)
                else:
                    await self.owner.run(self._close)
            finally:
                self.closed.set()

    @asynccontextmanager
    async def lifetime(self) -> AsyncIterator[None]:
        """`entered`, for a host from `on_new_thread`, whose thread ends with the block."""
        if self.closed.is_set():
            raise RuntimeError("This server has already run. Make a new one.")
        try:
            async with self.entered():
                yield
        finally:
            self.closed.set()
            self.owner.dismiss()

    async def run_sync(self, function: Callable[[], T]) -> T:
        """Run any function on the controller's thread, between calls."""
        await self._ready.wait()
        return await self.owner.run(function)

    async def call(
        self,
        name: str,
        arguments: Mapping[str, Any] | None = None,
        *,
        client: str | None = None,
        context: Context | None = None,
    ) -> Outcome:
        """One call. Cancelling this tells the tool so, through its context."""
        tool = self.catalog.find(name)
        context = context or Context(client)
        arguments = arguments or {}
        self._running[context] = tool
        try:
            if not self._ready.is_set():
                self.wanted.set()
                await self._ready.wait()
            if tool.is_async:
                started = time.perf_counter()
                outcome = await self.toolbox.acall(name, arguments, context)
                seconds = time.perf_counter() - started
                self._tell(CallEvent(name, arguments, context.client, outcome, seconds))
                return outcome
            if self.observers:
                loop = asyncio.get_running_loop()
                work = partial(self._observed, loop, name, arguments, context)
            else:
                work = partial(self.toolbox.call, name, arguments, context)
            if tool.concurrent:
                async with self._slots:
                    return await run_beside(work)
            return await self.owner.run(work)
        except asyncio.CancelledError:
            context.cancel()
            raise
        except (KeyboardInterrupt, Interrupted) as error:  # Here, no person's Ctrl-C raises it.
            return Outcome.refused(as_refusal(error, name))
        finally:
            self._running.pop(context, None)

    def is_at_work(self, since: float) -> bool:
        """Whether a call has reported progress since then, or is known to be slow. Any thread."""
        calls = self._running.copy().items()
        return any(tool.options.slow or context.reported_at > since for context, tool in calls)

    def _observed(
        self,
        loop: asyncio.AbstractEventLoop,
        name: str,
        arguments: Mapping[str, Any],
        context: Context,
    ) -> Outcome:
        started = time.perf_counter()
        outcome = self.toolbox.call(name, arguments, context)
        event = CallEvent(name, arguments, context.client, outcome, time.perf_counter() - started)
        loop.call_soon_threadsafe(self._tell, event)
        return outcome

    def _tell(self, event: CallEvent) -> None:
        for observer in self.observers:
            try:
                observer(event)
            except Exception:
                logger.exception("An observer of %s failed.", event.tool)

    def _close(self) -> None:
        self.closing.set()
        self.toolbox.__exit__(None, None, None)
