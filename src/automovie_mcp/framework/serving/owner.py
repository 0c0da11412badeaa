"""Running functions on the thread that made a controller, for an event loop on another."""

import asyncio
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from contextvars import copy_context
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

T = TypeVar("T")

# Windows delivers Ctrl-C only between waits.
_WAKE_EVERY = 0.2 if sys.platform == "win32" else None


class Interrupted(RuntimeError):
    """Stands for a `KeyboardInterrupt` or the like, which would tear down the loop that got it."""


class Task:
    """A function to run on some thread, and the future that its loop awaits."""

    __slots__ = ("_context", "_function", "future")

    def __init__(self, function: Callable[[], Any]) -> None:
        self._function = function
        self._context = copy_context()
        self.future: asyncio.Future[Any] = asyncio.get_running_loop().create_future()

    def run(self) -> None:
        if self.future.cancelled():
            return
        result = error = None
        try:
            result = self._context.run(self._function)
        except Exception as raised:
            error = raised
        except BaseException as raised:
            error = Interrupted(f"Interrupted by {raised!r}.")
        with suppress(RuntimeError):  # The loop has closed.
            self.future.get_loop().call_soon_threadsafe(self._settle, result, error)

    def _settle(self, result: object, error: Exception | None) -> None:
        if self.future.cancelled():
            return
        if error is None:
            self.future.set_result(result)
        else:
            self.future.set_exception(error)


class Owner:
    """The thread that constructs this. It runs what it is sent, in order, while in `work`."""

    def __init__(self) -> None:
        self.thread = threading.get_ident()
        self.running: Task | None = None
        self._queue: SimpleQueue[Task | None] = SimpleQueue()

    async def run(self, function: Callable[[], T]) -> T:
        """Run `function` on the owner. If cancelled before its turn, it never runs."""
        if threading.get_ident() == self.thread:
            return function()
        task = Task(function)
        self._queue.put(task)
        result: T = await task.future
        return result

    def work(self) -> None:
        while True:
            try:
                self.running = self._queue.get(timeout=_WAKE_EVERY)
            except Empty:
                continue
            if self.running is None:
                return
            self.running.run()
            self.running = None

    def dismiss(self) -> None:
        self._queue.put(None)


async def run_beside(function: Callable[[], T]) -> T:
    """Run `function` on a thread of its own, which can't keep the process from exiting."""
    task = Task(function)
    threading.Thread(target=task.run, name="tool", daemon=True).start()
    result: T = await task.future
    return result
