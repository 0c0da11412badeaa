"""The guide gate: tools refuse until their guides have been read.

Credit for reading is a receipt derived from the guide's text, so it needs no state on the server.
The gate teaches; it is not access control.
"""

import hashlib
import os
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from automovie_mcp.framework.errors import NextCall, Refusal, listing

RECEIPTS = "guideReceipts"
_MEMORY = "automovie.receipts"


@dataclass(frozen=True)
class Guide:
    name: str
    content: str
    receipt: str
    """Pass this in `guideReceipts` to show that the guide was read."""


class Guides:
    """A folder of Markdown files. Each is a guide, named by its file name without `.md`.

    Args:
        folder: Where they are.
        first: The guide that every tool needs.
        reader: The controller's method that serves a guide, given its `name`. If the controller
            has no such method, the tool is made for it.
    """

    def __init__(
        self, folder: str | os.PathLike[str], first: str | None = None, reader: str = "read_guide"
    ) -> None:
        self.folder = Path(folder).absolute()
        self.first = first
        self.reader = reader
        self._read: dict[str, tuple[tuple[int, int, int], Guide]] = {}

    def names(self) -> list[str]:
        return sorted(path.stem for path in self.folder.glob("*.md") if path.name[0] != ".")

    def read(self, name: str) -> Guide:
        """The guide as it is on disk now."""
        # Only a name from the listing ever becomes a path.
        if name not in self._read and name not in self.names():
            raise self._unknown(name)
        path = self.folder / f"{name}.md"
        try:
            status = path.stat()
            stamp = status.st_mtime_ns, status.st_ctime_ns, status.st_size
            if name not in self._read or self._read[name][0] != stamp:
                content = path.read_text(encoding="utf-8-sig")
                receipt = hashlib.sha256(f"{name}\n{content}".encode()).hexdigest()[:11]
                # The letter keeps a client from taking a receipt of digits for a number.
                self._read[name] = stamp, Guide(name, content, f"g{receipt}")
        except FileNotFoundError:
            raise self._unknown(name) from None
        except UnicodeDecodeError:
            raise Refusal("guide_unreadable", f"{path.name} is not UTF-8; save it so.") from None
        return self._read[name][1]

    def _unknown(self, name: str) -> Refusal:
        return Refusal.unknown("guide_unknown", "guide", name, self.names(), guide=self.first)


class Credit:
    """The receipts that one caller holds during one call."""

    def __init__(
        self, guides: Guides, reader: str, shown: Iterable[str], session: dict[str, Any] | None
    ) -> None:
        self._guides = guides
        self._reader = reader
        self._has_session = session is not None
        self._remembered: set[str] = (
            set() if session is None else session.setdefault(_MEMORY, set())
        )
        self._held = self._remembered.union(shown)

    def grant(self, name: str) -> None:
        if name in self._guides.names():
            receipt = self._guides.read(name).receipt
            self._held.add(receipt)
            self._remembered.add(receipt)

    def require(self, tool: str, needed: Iterable[str]) -> None:
        unread = self._unread(needed)
        if not unread:
            return
        again = (
            "then repeat this call"
            if self._has_session
            else f"then repeat this call with each result's `receipt` added to `{RECEIPTS}`"
        )
        raise Refusal(
            "guide_required",
            f"Read {listing(unread)} before using {tool}: make the calls in `next`, {again}.",
            guide=unread[0],
            next=[NextCall(self._reader, {"name": name}) for name in unread],
        )

    def stamp(
        self,
        calls: list[dict[str, Any]],
        needs: Callable[[str, dict[str, Any]], list[str] | None],
        *,
        add_reading: bool,
    ) -> list[dict[str, Any]]:
        """Make calls ready for the gate, with receipts that the caller holds and no others.

        Args:
            calls: As they go on the wire.
            needs: The guides that a call needs, or None if its tool takes no receipts.
            add_reading: Put a call for each unread guide before the first call that needs it.
        """
        current = (self._guides.read(name).receipt for name in self._guides.names())
        # All of them, so that a caller who only follows `next` never drops one on the way.
        receipts = [receipt for receipt in current if receipt in self._held]
        ready: list[dict[str, Any]] = []
        for call in calls:
            needed = needs(call["tool"], call["arguments"])
            if needed is None:
                if call not in ready:
                    ready.append(call)
                continue
            unread = self._unread(needed)
            for name in unread if add_reading else ():
                reading = {"tool": self._reader, "arguments": {"name": name}}
                if reading not in ready:
                    ready.append(reading)
            # A list that falls short would replace the fuller one that the caller is about to have.
            stamped = {RECEIPTS: receipts} if receipts and (self._has_session or not unread) else {}
            ready.append(call | {"arguments": stamped | call["arguments"] | stamped})
        return ready

    def _unread(self, needed: Iterable[str]) -> list[str]:
        read = self._guides.read
        return [name for name in dict.fromkeys(needed) if read(name).receipt not in self._held]
