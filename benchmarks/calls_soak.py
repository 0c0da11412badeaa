"""100,000 mixed calls to one stdio server: it must answer each that it owes, in flat memory.

The mix is seeded: good calls, bad arguments, refusals, crashes, unknown tools, broken lines,
progress, images, large arguments, and calls cancelled while running, waiting or already answered.
"""

import argparse
import asyncio
import json
import random
import subprocess
import sys
import time
from collections import Counter, deque
from dataclasses import dataclass

from calls_client import STATELESS, Stdio, encode

from automovie_mcp import Context, Image, Refusal, serve, tool

BATCH = 20
FLAT_MIB = 8


@dataclass
class Sum:
    total: int


@dataclass
class Picture:
    image: Image


class Soak:
    """Tools that succeed, like `add`, and tools that don't."""

    def add(self, numbers: list[int], label: str = "") -> Sum:
        """Add."""
        return Sum(sum(numbers))

    @tool(concurrent=True)
    def beside(self) -> Sum:
        """Run on another thread."""
        return Sum(1)

    def picture(self) -> Picture:
        """Give an image."""
        return Picture(Image(bytes(20_000)))

    def refuse(self) -> None:
        """Refuse."""
        raise Refusal("no", "No.")

    def crash(self) -> None:
        """Crash."""
        raise RuntimeError

    def steps(self, context: Context) -> None:
        """Report progress."""
        for step in range(3):
            context.progress(step, 3)

    def block(self, context: Context) -> None:
        """Run until cancelled."""
        while not context.cancelled:
            time.sleep(0.0002)

    async def idle(self) -> None:
        """Wait until cancelled."""
        await asyncio.Event().wait()


LARGE = "x" * 1_000_000
# Each kind: its weight, tool and arguments, and what must come of it.
KINDS = [
    (500, "add", {"numbers": [1, 2, 3]}, "result"),
    (50, "add", {"numbers": "[1, 2]"}, "result"),
    (30, "add", {"numbers": [1]}, "cancelled late"),
    (1, "add", {"numbers": [], "label": LARGE}, "result"),
    (2, "add", {"numbers": LARGE}, "invalid_arguments"),
    (80, "add", {"numbers": [True, "x"]}, "invalid_arguments"),
    (50, "add", {"numbrs": []}, "invalid_arguments"),
    (40, "beside", {}, "result"),
    (20, "picture", {}, "result"),
    (40, "steps", {}, "result"),
    (40, "refuse", {}, "no"),
    (10, "crash", {}, "internal_error"),
    (30, "missing", {}, -32602),
    (20, "cut off", {}, -32700),
    (40, "block", {}, "cancelled"),
    (40, "idle", {}, "cancelled"),
]


def resident_mib(process):
    return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(process.pid)])) / 1024


def came_of(reply):
    if "error" in reply:
        return reply["error"]["code"]
    if reply["result"]["isError"]:
        return json.loads(reply["result"]["content"][0]["text"])["error"]["code"]
    return "result"


def run_batch(client, ids, kinds, may_come):
    """Cancellations follow the whole batch, so that they find calls in every state."""
    owed, cancels = {}, []
    for id, (_, name, arguments, expected) in zip(ids, kinds, strict=True):
        line = encode(client.version, "tools/call", {"name": name, "arguments": arguments}, id)
        if name == "steps":
            message = json.loads(line)
            message["params"].setdefault("_meta", {})["progressToken"] = id
            line = json.dumps(message).encode() + b"\n"
        client.tell(line[:-10] + b"\n" if name == "cut off" else line)
        if expected in ("cancelled", "cancelled late"):
            cancels.append(encode(None, "notifications/cancelled", {"requestId": id}, None))
            if expected == "cancelled late":
                may_come.append(id)
        else:
            owed[id] = expected
    client.tell(b"".join(cancels))
    while owed:
        reply = json.loads(client.process.stdout.readline())
        if "method" not in reply and reply["id"] not in may_come:
            assert came_of(reply) == owed.pop(reply["id"]), reply


def soak(version, calls):
    chance, weights = random.Random(7), [kind[0] for kind in KINDS]
    counts, memory, may_come = Counter(), [], deque(maxlen=1000)
    started = time.perf_counter()
    with Stdio([sys.executable, __file__, "--serve"], version) as client:
        client.greet()
        for first in range(0, calls, BATCH):
            kinds = chance.choices(KINDS, weights, k=BATCH)
            counts.update(kind[3] for kind in kinds)
            run_batch(client, range(first + 2, first + 2 + BATCH), kinds, may_come)
            if (first + BATCH) * 10 // calls > len(memory):
                memory.append(resident_mib(client.process))
        client.process.stdin.close()
        assert client.process.wait(10) == 0
    growth = min(memory[-3:]) - min(memory[1:4])
    print(f"{version}: {counts.total():,} calls in {time.perf_counter() - started:.0f} s")
    print("  outcomes:", ", ".join(f"{name} {count:,}" for name, count in counts.most_common()))
    print("  MiB at each tenth:", " ".join(f"{mib:.1f}" for mib in memory), f"({growth:+.1f})")
    return growth < FLAT_MIB


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("versions", nargs="*", default=["2025-11-25", STATELESS])
    parser.add_argument("--calls", type=int, default=100_000)
    parser.add_argument("--serve", action="store_true", help=argparse.SUPPRESS)
    args = parser.parse_args()
    if args.serve:
        serve(Soak)
    elif [version for version in args.versions if not soak(version, args.calls)]:
        sys.exit(f"Memory grew by more than {FLAT_MIB} MiB.")


if __name__ == "__main__":
    main()
