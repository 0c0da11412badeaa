"""The examples that have nothing to do with film, run as their docstrings say."""

import json
import sys

from serving.wire import HERE, Server, run, until

EXAMPLES = HERE.parents[1] / "examples"
LEDGER = f"{EXAMPLES / 'ledger.py'}:Ledger"
DUPLICATES = f"{EXAMPLES / 'duplicates.py'}:Duplicates"


def test_they_lint_without_a_warning():
    linted = run("lint", LEDGER, DUPLICATES)
    assert (linted.returncode, linted.stdout) == (0, "")


def test_the_ledger_keeps_what_one_process_records_for_the_next(tmp_path):
    first = {"day": "2026-03-01", "amount": "12.50", "category": "food", "note": "Tea; 'green'"}
    place = ["--target", LEDGER, "--workspace", tmp_path]
    recorded = run("call", "record", *place, "--json", json.dumps(first))
    assert json.loads(recorded.stdout) == first | {"id": 1}

    with Server(EXAMPLES / "ledger.py", command=[sys.executable], cwd=tmp_path) as ledger:
        ledger.greet().value("record", day="2026-03-31", amount=0.1, category="fun")
        found = ledger.result("search", text="tea; '")["structuredContent"]
        assert found == {"expenses": [first | {"id": 1}], "more": False}
        totals = ledger.result("totals", first="2026-03-01", last="2026-03-31")["structuredContent"]
        assert totals == {"total": "12.60", "by_category": {"food": "12.50", "fun": "0.10"}}
        ledger.value("remove", id=1)
        assert ledger.error("remove", id=1)["next"] == [{"tool": "search", "arguments": {}}]


def test_duplicates_are_found_by_a_job_inside_the_workspace(tmp_path):
    (tmp_path / "deep").mkdir()
    for name, text in {"a": "same", "deep/b": "same", "c": "else"}.items():
        (tmp_path / name).write_text(text)
    with Server("serve", DUPLICATES, "--workspace", tmp_path) as server:
        job = server.greet().result("scan")["structuredContent"]["job_id"]
        survey = until(
            lambda: server.result("report", job_id=job)["structuredContent"].get("result")
        )
        assert survey["copies"] == [{"size": 4, "paths": ["a", "deep/b"]}]
        assert server.result("compare", first="a", second="c")["structuredContent"] == {
            "same": False
        }
        assert server.error("scan", folder="..")["code"] == "path_outside_workspace"
