"""A server that has the process to itself: its threads, its signals, and a sure way out."""

import asyncio
import os
import signal
import sys
import threading
import time
from collections.abc import Awaitable, Callable
from contextlib import nullcontext, suppress
from contextvars import copy_context

from automovie_mcp.framework.serving.host import Host
from automovie_mcp.framework.serving.owner import Task
from automovie_mcp.framework.serving.signals import handling

PATIENCE = 1.5
"""Seconds that each step of stopping waits for a tool that won't."""


class Process:
    """Runs an event loop while the calling thread runs the host's sync tools.

    Attributes:
        stopping: What the coroutine given to `run` should watch, and return soon after.
        last_act: Called before the process is ended by force.
    """

    def __init__(self, host: Host) -> None:
        self.stopping = asyncio.Event()
        self.last_act: Callable[[], object] = lambda: None
        self.signalled = False
        self._host = host
        self._heard = False
        self._loop: asyncio.AbstractEventLoop | None = None
        self._asked = threading.Lock()
        self._finished = threading.Event()
        self._abandoned: Task | None = None
        self._on_main = threading.current_thread() is threading.main_thread()

    def run(self, main: Callable[[], Awaitable[None]]) -> None:
        failures: list[BaseException] = []

        async def start() -> None:
            self._loop = asyncio.get_running_loop()
            if self._asked.locked():
                self.stopping.set()
            await main()

        def turn() -> None:
            try:
                asyncio.run(start())
            except BaseException as error:
                failures.append(error)
            finally:
                self._host.owner.dismiss()

        signals = handling(self._on_signal, self._stop_for_signal)
        try:
            with signals if self._on_main else nullcontext():
                if all(tool.is_async for tool in self._host.catalog.tools.values()):
                    turn()  # Nothing needs this thread, so async tools can have it.
                else:
                    inherited = copy_context().run
                    threading.Thread(target=inherited, args=[turn], name="mcp", daemon=True).start()
                    self._host.owner.work()
        finally:
            self._finished.set()
        if failures:
            raise failures[0]

    def stop(self) -> None:
        """Ask the server to stop, from any thread, and see to it that it does."""
        if self._finished.is_set() or not self._asked.acquire(blocking=False):
            return
        if self._loop is not None:
            with suppress(RuntimeError):  # The loop has closed.
                self._loop.call_soon_threadsafe(self.stopping.set)
        threading.Thread(target=self._insist, name="stop", daemon=True).start()

    def _insist(self) -> None:
        """A stuck tool is interrupted, so that clean-up can run. Clean-up may take its time."""
        if not self._cleans_up():
            self._interrupt()
            if not self._cleans_up():
                self._end()
        while not self._finished.is_set() and not self._host.closed.wait(PATIENCE):
            pass
        if not self._finished.wait(2 * PATIENCE):
            self._end()
        if self._abandoned is not None:
            time.sleep(PATIENCE)  # The interpreter would wait for any thread that the tool left.
            self._end()

    def _cleans_up(self) -> bool:
        return self._host.closing.wait(PATIENCE) or self._finished.is_set()

    def _interrupt(self) -> None:
        self._abandoned = self._host.owner.running
        if self._abandoned is None or not self._on_main:
            return
        if sys.platform == "win32":
            signal.raise_signal(signal.SIGINT)
        else:
            signal.pthread_kill(self._host.owner.thread, signal.SIGINT)

    def _end(self) -> None:
        try:
            self.last_act()
            os.write(2, b"automovie-mcp: a tool did not stop, so the server exits without it.\n")
        finally:
            os._exit(0)

    def _stop_for_signal(self) -> None:
        self.signalled = True
        self.stop()

    def _on_signal(self, number: int) -> None:
        if self._abandoned is not None:
            if self._abandoned is self._host.owner.running:
                raise KeyboardInterrupt
        elif self._heard and number == signal.SIGINT and self._host.closing.is_set():
            raise KeyboardInterrupt  # Ctrl-C again, during a long clean-up.
        self._heard = True
        self._stop_for_signal()
