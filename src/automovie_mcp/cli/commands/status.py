"""`automovie status`: every review, and where it stands."""

import argparse
import json

from automovie_mcp.cli.terminal import say
from automovie_mcp.framework.errors import Refusal
from automovie_mcp.production.evidence import plain
from automovie_mcp.production.project import Project
from automovie_mcp.production.review.ledger import Ledger, Standing
from automovie_mcp.production.store import Store


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON")


def run(args: argparse.Namespace) -> int:
    ledger = Ledger(Store(Project.find()))
    standings = ledger.standings()
    try:
        ledger.store.summary()
        owed = ledger.owed([s for s in standings if s.required and s.state != "complete"])
    except Refusal as stale:
        owed = stale.message
    if args.json:
        say(json.dumps({"reviews": plain.dump(standings), "owed": owed}, indent=2))
    else:
        say(*map(_line, standings), owed)
    return 0


def _line(standing: Standing) -> str:
    optional = "" if standing.required else " (optional)"
    cause = f": {standing.cause}" if standing.cause else ""
    return f"{standing.state:<10}  {standing.target}{optional}{cause}"
