"""The one call path: a name and arguments in, an outcome out."""

import threading
from collections.abc import Awaitable, Callable
from contextlib import AbstractAsyncContextManager, AbstractContextManager, ExitStack
from typing import TYPE_CHECKING, Any, Self

from pydantic_core import from_json, to_json

from automovie_mcp.framework.catalog import Catalog
from automovie_mcp.framework.context import Cancelled, Context
from automovie_mcp.framework.errors import Refusal, as_refusal
from automovie_mcp.framework.gate import RECEIPTS, Credit
from automovie_mcp.framework.outcome import Outcome
from automovie_mcp.framework.tools import EXPECTED_REVISION, REVISION, Tool

if TYPE_CHECKING:
    import asyncio

_TURN_POLL_SECONDS = 0.002


class _Call:
    """What one call carries from step to step."""

    __slots__ = ("context", "credit", "expected_revision", "named", "seen", "tool")

    def __init__(self, tool: Tool, context: Context) -> None:
        self.tool = tool
        self.context = context
        self.named: dict[str, Any] = {}
        self.credit: Credit | None = None
        self.expected_revision: int | None = None
        self.seen: tuple[int, int] | None = None
        """The count of edits and the revision, as the tool began."""


class Toolbox:
    """A controller and its catalog. Making one raises `LintError` if the class can't be served.

    Use it in `with` or `async with` to run the controller's own set-up and clean-up.
    """

    def __init__(self, controller: object) -> None:
        if isinstance(controller, type):
            name = controller.__name__
            raise TypeError(f"Give an instance, {name}(), not the class {name}.")
        self.controller = controller
        self.catalog = Catalog.of(type(controller)).check()
        self._guides = self.catalog.options.guides
        self._revised = self.catalog.options.revisions
        self._reader = next((t.name for t in self.catalog.declared if t.is_reader), "")
        self._edits = 0
        self._turn = threading.RLock()
        self._awaiting_edit = False
        self._runner: asyncio.Runner | None = None
        self._lasting = False
        self._exits = ExitStack()

    @property
    def revision(self) -> int:
        """The controller's own `revision` if it has one, else how many edits have been made."""
        own = getattr(self.controller, REVISION, None)
        return own if isinstance(own, int) else self._edits

    def call(self, name: str, arguments: Any = None, context: Context | None = None) -> Outcome:
        """Run a tool on this thread. Any failure is an outcome, but for `UnknownTool`."""
        tool = self.catalog.find(name)
        if tool.is_async:
            outcome: Outcome = self._await(lambda: self.acall(name, arguments, context))
            return outcome
        call = _Call(tool, context or Context())
        try:
            self._admit(call, arguments)
            if tool.concurrent and not self._is_exclusive(call):
                return self._run(call)
            with self._turn:
                return self._run(call)
        except KeyboardInterrupt:
            raise
        except BaseException as error:
            return self._refuse(call, error)

    async def acall(
        self, name: str, arguments: Any = None, context: Context | None = None
    ) -> Outcome:
        """Await an async tool. A sync one runs here and now, as in `call`."""
        import asyncio

        tool = self.catalog.find(name)
        call = _Call(tool, context or Context())
        try:
            self._admit(call, arguments)
            if (tool.is_async or tool.concurrent) and not self._is_exclusive(call):
                return await self._arun(call)
            # The lock is shared with threads, and waiting on it would stop the event loop.
            while self._awaiting_edit or not self._turn.acquire(blocking=False):
                await asyncio.sleep(_TURN_POLL_SECONDS)
            self._awaiting_edit = True
            try:
                return await self._arun(call)
            finally:
                self._awaiting_edit = False
                self._turn.release()
        except (KeyboardInterrupt, GeneratorExit):
            raise
        except BaseException as error:
            task = asyncio.current_task()
            # A tool that awaits some other cancelled task has crashed; it was not cancelled.
            if isinstance(error, asyncio.CancelledError) and task and task.cancelling():
                call.context.cancel()
                raise
            return self._refuse(call, error)

    def __enter__(self) -> Self:
        controller = self.controller
        with ExitStack() as exits:
            self._lasting = True
            exits.callback(self._close_loop)
            if isinstance(controller, AbstractContextManager):
                exits.enter_context(controller)
            elif isinstance(controller, AbstractAsyncContextManager):
                self._await(controller.__aenter__)
                exits.push(lambda *error: self._await(lambda: controller.__aexit__(*error)))
            self._exits = exits.pop_all()
        return self

    def __exit__(self, *error: Any) -> None:
        self._exits.__exit__(*error)

    async def __aenter__(self) -> Self:
        if not isinstance(self.controller, AbstractAsyncContextManager):
            return self.__enter__()
        await self.controller.__aenter__()
        return self

    async def __aexit__(self, *error: Any) -> None:
        if isinstance(self.controller, AbstractAsyncContextManager):
            await self.controller.__aexit__(*error)
        else:
            self.__exit__(*error)

    def _admit(self, call: _Call, arguments: Any) -> None:
        """Validate, and pass the gate."""
        tool = call.tool
        try:
            values, added = tool.arguments.read(arguments)
        except Refusal:
            # The guide says how to call the tool, so it comes before any complaint about that.
            if tool.is_gated and (shown := tool.arguments.added(arguments)) is not None:
                self._pass_gate(call, shown, None)
            raise
        call.named = tool.named(values)
        call.expected_revision = added.get(EXPECTED_REVISION)
        self._pass_gate(call, added, call.named)

    def _pass_gate(self, call: _Call, added: dict[str, Any], named: dict[str, Any] | None) -> None:
        if self._guides is not None:
            shown = added.get(RECEIPTS, ())
            call.credit = Credit(self._guides, self._reader, shown, call.context.session)
            if call.tool.is_gated:
                call.credit.require(call.tool.name, self._needed(call.tool, named))

    def _needed(self, tool: Tool, named: dict[str, Any] | None) -> list[str]:
        first = self._guides.first if self._guides else None
        return ([first] if first else []) + tool.guides_for(named)

    def _is_exclusive(self, call: _Call) -> bool:
        """Whether checking the revision and running must be one step."""
        return self._revised and (call.tool.options.edits or call.expected_revision is not None)

    def _start(self, call: _Call) -> Any:
        tool = call.tool
        call.context.raise_if_cancelled()
        if call.expected_revision is not None and call.expected_revision != self.revision:
            raise Refusal(
                "revision_conflict",
                f"The revision is {self.revision}, not {call.expected_revision}, so {tool.name} "
                "changed nothing. Look at the current state, then call again with its revision.",
            )
        call.seen = self._edits, self.revision if self._revised else 0
        method = getattr(self.controller, tool.attribute, tool.function)
        return tool.invoke(method, call.named, call.context)

    def _run(self, call: _Call) -> Outcome:
        try:
            started = self._start(call)
            result = self._await(lambda: started) if hasattr(started, "__await__") else started
        except BaseException as error:
            self._count(call, error)
            raise
        return self._finish(call, result)

    async def _arun(self, call: _Call) -> Outcome:
        try:
            started = self._start(call)
            result = await started if hasattr(started, "__await__") else started
        except BaseException as error:
            self._count(call, error)
            raise
        return self._finish(call, result)

    def _count(self, call: _Call, error: BaseException | None) -> None:
        """An edit that crashed or was cut short may have changed things; a refusal has not."""
        refused = isinstance(error, Refusal) and not isinstance(error, Cancelled)
        if call.tool.options.edits and call.seen and not refused:
            self._edits += 1

    def _revision_of(self, call: _Call) -> int:
        """A read that an edit overtook may show the state before it, so must not vouch for it."""
        if call.seen and not call.tool.options.edits and call.seen[0] != self._edits:
            return call.seen[1]
        return self.revision

    def _finish(self, call: _Call, result: Any) -> Outcome:
        tool, results = call.tool, call.tool.results
        self._count(call, None)
        text, value = results.write(result)
        if call.credit or self._revised:
            value = from_json(text) if value is None else value
            if call.credit and tool.is_reader:
                call.credit.grant(value.get("name") or call.named.get("name", ""))
            for key in value.keys() & results.call_lists:
                # With no session, the reader can't tell what else has been read.
                reading = key == "next" and not (tool.is_reader and call.context.session is None)
                value[key] = self._ready(call, value[key], add_reading=reading)
            if self._revised:
                value[REVISION] = self._revision_of(call)
            text = to_json(value).decode()
        return Outcome(text, value, results.images(result) if results.has_images else None)

    def _refuse(self, call: _Call, error: BaseException) -> Outcome:
        refusal = as_refusal(error, call.tool.name)
        try:
            if self._guides is not None:
                refusal = Refusal(
                    refusal.code,
                    refusal.message,
                    guide=refusal.guide or next(reversed(self._needed(call.tool, None)), None),
                    next=self._ready(call, refusal.as_dict().get("next", []), add_reading=True),
                    problems=refusal.problems,
                )
            return Outcome.refused(refusal)
        except Exception as crash:
            return Outcome.refused(as_refusal(crash, call.tool.name))

    def _ready(self, call: _Call, calls: list[Any], *, add_reading: bool) -> list[Any]:
        return (
            call.credit.stamp(calls, self._needs, add_reading=add_reading) if call.credit else calls
        )

    def _needs(self, name: str, arguments: dict[str, Any]) -> list[str] | None:
        tool = self.catalog.tools.get(name)
        if tool is None or not tool.is_gated:
            return None
        try:
            return self._needed(tool, tool.named(tool.arguments.read(arguments)[0]))
        except Refusal:  # The caller has yet to fill in the rest.
            return self._needed(tool, None)

    def _await(self, start: Callable[[], Awaitable[Any]]) -> Any:
        """Run async code from sync code. Inside `with`, one loop lasts from call to call."""
        import asyncio

        async def run() -> Any:
            return await start()

        try:
            asyncio.get_running_loop()
        except RuntimeError:
            pass
        else:
            raise RuntimeError("An event loop is running here: use `async with` and `acall`.")
        if not self._lasting:
            return asyncio.run(run())
        with self._turn:  # Only one thread at a time can run the loop.
            self._runner = self._runner or asyncio.Runner()
            return self._runner.run(run())

    def _close_loop(self) -> None:
        self._lasting = False
        if self._runner:
            self._runner.close()
            self._runner = None
