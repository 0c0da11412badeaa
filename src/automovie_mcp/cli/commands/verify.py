"""`automovie verify`: prove that every review is complete and current."""

import argparse
import json
from dataclasses import asdict

from automovie_mcp.cli.terminal import say
from automovie_mcp.production.delivery.verify import verify
from automovie_mcp.production.project import Project
from automovie_mcp.production.store import Store


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON")


def run(args: argparse.Namespace) -> int:
    verdict = verify(Store(Project.find()))
    if verdict.faults:
        ending = f"Not verified; faults: {len(verdict.faults)}."
    else:
        painted = f", renditions checked: {verdict.renditions}" if verdict.renditions else ""
        ending = (
            f"Verified. Reviews complete and current: {verdict.reviews}, "
            f"cited frames drawn again: {verdict.frames}{painted}."
        )
    if args.json:
        say(json.dumps({"ok": not verdict.faults, **asdict(verdict)}, indent=2))
    else:
        say(*verdict.faults, *verdict.notes, ending)
    return 1 if verdict.faults else 0
