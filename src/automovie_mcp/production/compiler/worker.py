"""A worker: it loads the engine once, then forks for each job, so every build starts clean.

Where forking isn't safe, it does one job and exits.
"""

import gc
import importlib
import io
import os
import select
import signal
import sys
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import IO

from automovie_mcp import engine
from automovie_mcp.production import entries
from automovie_mcp.production.compiler.building import Building
from automovie_mcp.production.compiler.jobs import Job, receive, send
from automovie_mcp.production.compiler.loader import Loader
from automovie_mcp.production.inputs import Inputs
from automovie_mcp.production.project import Project

PRINTED_CHARACTERS = 4000


class _Printed(io.StringIO):
    def write(self, text: str) -> int:
        super().write(text[: max(PRINTED_CHARACTERS - self.tell(), 0)])
        return len(text)


def main(forks: bool) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The compiler decides when its workers end.
    jobs, results = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    nowhere = os.open(os.devnull, os.O_RDWR)
    for name in engine.__all__ if forks else ():
        with suppress(ImportError):  # A build that needs the name will tell of it.
            getattr(engine, name)
    for descriptor in (0, 1, 2):
        os.dup2(nowhere, descriptor)
    while message := receive(jobs):
        job: Job = entries.loads(message[0])
        if not forks:
            send(results, _do(job))
            return
        for module in job.preload:
            importlib.import_module(module)
        gc.freeze()
        send(results, _do_in_child(job, jobs))


def _do_in_child(job: Job, jobs: IO[bytes]) -> list[bytes]:
    reading, writing = os.pipe()
    if (child := os.fork()) == 0:
        try:
            os.close(reading)
            send(os.fdopen(writing, "wb"), _do(job))
        finally:
            os._exit(0)
    os.close(writing)
    with os.fdopen(reading, "rb") as reply:
        # No job comes while one runs, so `jobs` is only ready when the compiler has gone.
        ready, _, _ = select.select([reply, jobs], [], [])
        chunks = receive(reply) if reply in ready else []
    os.kill(child, signal.SIGKILL)
    os.waitpid(child, 0)
    return chunks


def _do(job: Job) -> list[bytes]:
    os.chdir(job.root)
    sys.stdout = sys.stderr = printed = _Printed()
    loader = Loader(Inputs(Project(Path(job.root))))
    loader.install()
    result, blobs = Building(job, loader).run()
    return [entries.dumps(replace(result, printed=printed.getvalue())), *blobs]


if __name__ == "__main__":
    main(forks=sys.argv[1] == "fork")
    os._exit(0)
