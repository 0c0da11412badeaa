import asyncio
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from automovie_mcp import Client, Context, Refusal, Toolbox, controller, tool


@controller(revisions=True)
class Notes:
    """Use add."""

    def __init__(self):
        self.notes = []

    @tool(edits=True, concurrent=True, destructive=False, title="Add")
    def add(self, text: str) -> None:
        """Add a note."""
        time.sleep(0.005)
        if not text:
            raise Refusal("empty", "Give some text.")
        self.notes.append(text)

    @tool(edits=True)
    async def add_later(self, text: str) -> None:
        """Add a note."""
        await asyncio.sleep(0.005)
        self.notes.append(text)

    @tool(edits=True)
    def break_down(self) -> None:
        """Crash half-way."""
        self.notes.append(1 / 0)

    def count(self, context: Context) -> dict[str, int]:
        """Count them."""
        context.progress(1, 2, context.client)
        return {"count": len(self.notes)}


def test_options_reach_the_definition_and_leave_the_method_plain():
    client = Client(Notes())
    assert client.tools["add"]["annotations"] == {"destructiveHint": False}
    assert client.tools["add"]["title"] == "Add"
    assert [t.transient for t in client.toolbox.catalog.tools.values()] == [True, True, True, False]
    assert Notes().count(Context()) == {"count": 0}


def test_the_context_is_injected_and_stays_out_of_the_schema():
    client = Client(Notes(), name="me")
    assert list(client.tools["count"]["inputSchema"]["properties"]) == ["expected_revision"]
    client.call("count")
    assert client.progress == [(1, 2, "me")]
    assert client.send("count", context={}).is_error


def test_only_edits_advance_the_revision_and_a_stale_one_changes_nothing():
    client = Client(Notes())
    assert client.call("add", text="a", expected_revision=0) == {"revision": 1}
    assert client.send("add", text="").is_error
    for name, arguments in [("add", {"text": "b"}), ("count", {})]:
        with pytest.raises(Refusal, match="is 1, not 0") as raised:
            client.call(name, arguments, expected_revision=0)
        assert raised.value.code == "revision_conflict"
    assert client.call("count", expected_revision=None) == {"count": 1, "revision": 1}
    client.send("break_down")
    assert client.toolbox.revision == 2


def test_a_controller_may_keep_the_count_itself():
    notes = Notes()
    notes.revision = 7
    assert Client(notes).call("add", text="a", expected_revision=7) == {"revision": 7}


def test_of_edits_that_expect_one_revision_exactly_one_wins():
    toolbox = Toolbox(Notes())
    arguments = {"text": "a", "expected_revision": 0}

    async def race():
        with ThreadPoolExecutor(4) as pool:
            loop = asyncio.get_running_loop()
            threads = [loop.run_in_executor(pool, toolbox.call, "add", arguments) for _ in range(4)]
            tasks = [toolbox.acall("add_later", arguments) for _ in range(4)]
            return await asyncio.gather(*tasks, *threads)

    assert sum(not outcome.is_error for outcome in asyncio.run(race())) == 1
    assert toolbox.controller.notes == ["a"]


class Drafts(Notes):
    """Use add."""

    async def read_slowly(self) -> dict[str, int]:
        """Count them, while another caller adds one."""
        seen = len(self.notes)
        await self.meanwhile()
        return {"count": seen}

    @tool(edits=True)
    def add_half(self, context: Context) -> None:
        """Be cancelled half-way."""
        self.notes.append("half")
        context.cancel()
        context.raise_if_cancelled()


def test_a_read_that_an_edit_overtook_does_not_claim_its_revision():
    client = Client(drafts := Drafts())
    drafts.meanwhile = lambda: client.acall("add_later", text="a")
    assert client.call("read_slowly") == {"count": 0, "revision": 0}


def test_an_edit_that_is_cancelled_advances_the_revision_only_if_it_began():
    toolbox, context = Toolbox(Drafts()), Context()
    for _ in range(2):
        assert toolbox.call("add_half", {}, context).value["error"]["code"] == "cancelled"
        assert (toolbox.controller.notes, toolbox.revision) == (["half"], 1)


def test_a_cancelled_call_does_not_start_and_frees_its_turn():
    toolbox, context = Toolbox(Notes()), Context()

    async def cancel():
        task = asyncio.create_task(toolbox.acall("add_later", {"text": "a"}, context))
        await asyncio.sleep(0)
        task.cancel()
        with pytest.raises(asyncio.CancelledError):
            await task

    asyncio.run(cancel())
    assert toolbox.call("add", {"text": "b"}, context).value["error"]["code"] == "cancelled"
    toolbox.call("add_later", {"text": "c"})
    assert toolbox.controller.notes == ["c"]


class Opened:
    """Use check."""

    def __init__(self):
        self.events = []

    async def check(self) -> None:
        """Check."""
        self.events.append("call")
        assert getattr(self, "loop", None) in (None, asyncio.get_running_loop())


class Sync(Opened):
    def __enter__(self):
        self.events.append("enter")

    def __exit__(self, *error):
        self.events.append("exit")


class Async(Opened):
    async def __aenter__(self):
        self.loop = asyncio.get_running_loop()
        self.events.append("enter")

    async def __aexit__(self, *error):
        self.events.append("exit")


@pytest.mark.parametrize("cls", [Sync, Async])
def test_set_up_and_clean_up_run_round_the_calls_on_one_loop(cls):
    opened = cls()
    with pytest.raises(KeyError), Client(opened) as client:
        client.call("check")
        raise KeyError

    async def again():
        async with Client(opened) as client:
            await client.acall("check")

    asyncio.run(again())
    assert opened.events == ["enter", "call", "exit"] * 2


def test_a_class_in_place_of_an_instance_is_explained():
    with pytest.raises(TypeError, match=r"Notes\(\)"):
        Toolbox(Notes)


def test_a_huge_bad_input_is_not_examined_item_by_item(taking):
    found = taking(list[int]).error({"value": [True] * 100_001})
    assert len(found["problems"]) == 1
    assert "only the first" in found["message"]
