"""`automovie compile [--json] [--watch]`"""

import argparse
import json
import sys
import time

from automovie_mcp.framework.diagnostics import as_json
from automovie_mcp.framework.errors import Refusal
from automovie_mcp.production.compiler.run import Report, compile_production
from automovie_mcp.production.project import Project
from automovie_mcp.production.review.ledger import Ledger
from automovie_mcp.production.store import Store


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print the findings as JSON")
    parser.add_argument("--watch", action="store_true", help="compile again after every edit")


def run(args: argparse.Namespace) -> int:
    store = Store(Project.find())
    if not args.watch:
        return _compile(store, args)
    from automovie_mcp.production.compiler.watch import changes

    for _ in changes(store.project):
        try:
            _compile(store, args)
        except Refusal as refusal:
            _note(f"{refusal.code} {refusal}")
        _note("Watching for edits; Ctrl-C stops.")
    return 0


def _compile(store: Store, args: argparse.Namespace) -> int:
    began = time.perf_counter()
    report = compile_production(
        store.project,
        _progress if sys.stderr.isatty() else None,
        lambda: _note("Waiting for another compile of this production..."),
    )
    for name, text in report.printed.items():
        _note("\n".join(f"{name} printed: {line}" for line in text.splitlines()))
    owed = _owed(store)
    if args.json:
        text = as_json(report.findings, built=report.built, reused=report.reused, owed=owed)
        print(json.dumps(json.loads(text)) if args.watch else text, flush=True)
    else:
        tally = _tally(report, time.perf_counter() - began)
        print(*report.findings, tally, *filter(None, [owed]), sep="\n", flush=True)
    return 0 if report.ok else 1


def _owed(store: Store) -> str | None:
    try:
        return Ledger(store).owed()
    except Refusal:  # The findings come first; `automovie status` tells the rest.
        return None


def _tally(report: Report, seconds: float) -> str:
    errors = sum(finding.severity == "error" for finding in report.findings)
    counts = {"error": errors, "warning": len(report.findings) - errors}
    found = ", ".join(_counted(count, noun) for noun, count in counts.items() if count)
    shots = f"{_counted(len(report.built), 'shot')} compiled, {len(report.reused)} unchanged"
    return f"{shots}, in {seconds:.1f} s: {found or 'no findings'}."


def _counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'s' * (count != 1)}"


def _progress(name: str, done: int, total: int) -> None:
    line = f"{done}/{total} {name}"[:60] if done < total else ""
    print(f"\r{line:60}\r", end="", file=sys.stderr, flush=True)


def _note(text: str) -> None:
    print(text, file=sys.stderr, flush=True)
