"""Test a controller in process, through the call path that clients use."""

import json
from typing import Any, Self

from automovie_mcp.framework.context import Context
from automovie_mcp.framework.errors import Refusal
from automovie_mcp.framework.outcome import Outcome
from automovie_mcp.framework.toolbox import Toolbox


class Client:
    """A client with no process and no socket. Arguments pass through JSON, as on the wire.

    Use it in `with` or `async with` to run the controller's set-up and clean-up.

    Args:
        controller: An instance of the class.
        name: The client's name, as `Context.client` gives it.
        stateless: Have no session, as under protocol 2026-07-28.

    Attributes:
        progress: What the last call reported, as `(done, total, message)`.
    """

    def __init__(self, controller: object, *, name: str = "test", stateless: bool = False) -> None:
        self.toolbox = Toolbox(controller)
        self.instructions = self.toolbox.catalog.instructions
        self.progress: list[tuple[float, float | None, str | None]] = []
        self._name = name
        self._session: dict[str, Any] | None = None if stateless else {}

    @property
    def tools(self) -> dict[str, dict[str, Any]]:
        """Each tool's definition, by name."""
        return {tool["name"]: _over_the_wire(tool) for tool in self.toolbox.catalog.definitions()}

    def call(self, tool: str, arguments: Any = None, /, **named: Any) -> dict[str, Any]:
        """The result's JSON. A failed call raises its `Refusal`."""
        return _value(self.send(tool, arguments, **named))

    def send(self, tool: str, arguments: Any = None, /, **named: Any) -> Outcome:
        """The whole outcome, with its images, whether the call failed or not."""
        return self.toolbox.call(tool, *self._request(arguments, named))

    async def acall(self, tool: str, arguments: Any = None, /, **named: Any) -> dict[str, Any]:
        return _value(await self.asend(tool, arguments, **named))

    async def asend(self, tool: str, arguments: Any = None, /, **named: Any) -> Outcome:
        return await self.toolbox.acall(tool, *self._request(arguments, named))

    def __enter__(self) -> Self:
        self.toolbox.__enter__()
        return self

    def __exit__(self, *error: Any) -> None:
        self.toolbox.__exit__(*error)

    async def __aenter__(self) -> Self:
        await self.toolbox.__aenter__()
        return self

    async def __aexit__(self, *error: Any) -> None:
        await self.toolbox.__aexit__(*error)

    def _request(self, arguments: Any, named: dict[str, Any]) -> tuple[Any, Context]:
        self.progress = reports = []
        context = Context(self._name, self._session, lambda *report: reports.append(report))
        return _over_the_wire((arguments or {}) | named if named else arguments), context


def _over_the_wire(value: Any) -> Any:
    return json.loads(json.dumps(value))


def _value(outcome: Outcome) -> dict[str, Any]:
    if outcome.is_error:
        raise Refusal(**outcome.value["error"])
    return outcome.value
