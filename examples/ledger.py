"""A household ledger in a real SQLite database.

    automovie-mcp call record --target examples/ledger.py:Ledger --workspace DIR \
        --json '{"day": "2026-03-01", "amount": "12.50", "category": "food"}'
    automovie-mcp serve examples/ledger.py:Ledger --workspace DIR
"""

import sqlite3
from dataclasses import dataclass
from datetime import date
from decimal import Decimal
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field

from automovie_mcp import Refusal, serve, tool

Category = Literal["food", "home", "travel", "health", "fun", "other"]
Money = Annotated[Decimal, Field(gt=0, max_digits=12, decimal_places=2)]
Id = Annotated[int, Field(ge=1, lt=2**63)]

TABLE = """
create table if not exists expense (
    id integer primary key autoincrement,
    day text not null,
    cents integer not null,
    category text not null,
    note text not null
)
"""


@dataclass
class Expense:
    id: int
    day: date
    amount: Decimal
    category: Category
    note: str


@dataclass
class Found:
    expenses: list[Expense]
    """Newest first."""
    more: bool
    """Whether the limit cut the list short."""


@dataclass
class Totals:
    total: Decimal
    by_category: dict[str, Decimal]


class Ledger:
    """Keeps a household's expenses. `record` adds one, `search` finds them and `totals` adds up."""

    def __init__(self, workspace: Path = Path()) -> None:
        # Sync tools run one at a time on this thread, so one plain connection is safe.
        self._db = sqlite3.connect(workspace / "ledger.db")
        self._db.execute(TABLE)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self._db.close()

    @tool(destructive=False)
    def record(self, day: date, amount: Money, category: Category, note: str = "") -> Expense:
        """Add an expense.

        Args:
            day: When it was paid.
            amount: What it cost.
            category: What kind of thing it was.
            note: Anything worth finding it by.
        """
        with self._db:
            row = self._db.execute(
                "insert into expense values (null, ?, ?, ?, ?) returning *",
                (day.isoformat(), int(amount * 100), category, note),
            ).fetchone()
        return _expense(*row)

    @tool(read_only=True)
    def search(
        self,
        text: str = "",
        category: Category | None = None,
        limit: Annotated[int, Field(ge=1, le=200)] = 20,
    ) -> Found:
        """Find expenses.

        Args:
            text: Words that the note contains.
            category: Only this kind.
            limit: How many to give at most.
        """
        rows = self._db.execute(
            "select * from expense where instr(lower(note), lower(?))"
            " and category = coalesce(?, category) order by day desc, id desc limit ?",
            (text, category, limit + 1),
        ).fetchall()
        return Found([_expense(*row) for row in rows[:limit]], more=len(rows) > limit)

    @tool(read_only=True)
    def totals(self, first: date, last: date) -> Totals:
        """Add up what was spent in a period.

        Args:
            first: Its first day.
            last: Its last day, which is counted too.
        """
        if last < first:
            raise Refusal("period_backwards", f"{last} is before {first}. Swap them.")
        rows = self._db.execute(
            "select category, sum(cents) from expense where day between ? and ? group by 1",
            (first.isoformat(), last.isoformat()),
        ).fetchall()
        total = _money(sum(cents for _, cents in rows))
        return Totals(total, {category: _money(cents) for category, cents in rows})

    @tool(destructive=True)
    def remove(self, id: Id) -> Expense:
        """Delete an expense, and give it back.

        Args:
            id: From `record` or `search`.
        """
        with self._db:
            row = self._db.execute("delete from expense where id = ? returning *", (id,)).fetchone()
        if row is None:
            raise Refusal(
                "expense_unknown",
                f"There is no expense {id}.",
                next=[{"tool": "search", "arguments": {}}],
            )
        return _expense(*row)


def _money(cents: int) -> Decimal:
    return Decimal(cents).scaleb(-2)


def _expense(id: int, day: str, cents: int, category: Category, note: str) -> Expense:
    return Expense(id, date.fromisoformat(day), _money(cents), category, note)


if __name__ == "__main__":
    serve(Ledger)
