"""The process's standard streams as a private wire that carries one message a line."""

import io
import os
import select
import stat
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from queue import SimpleQueue

from automovie_mcp.framework.serving.limits import MAX_REQUEST_BYTES

CHUNK = 1024 * 1024
ENDS = 4096
"""How much of each end of an oversized line is kept, to find its id in."""

_held: list[io.TextIOWrapper] = []


def hold_stdout() -> None:
    """Keep what a script prints on its way to `serve` from reaching a client.

    One that is sure to serve on stdio gives up stdout now. Any other gets Python's usual buffering,
    even under `python -u`, so that its prints are still there for `claim_stdout` to divert.
    """
    out = sys.stdout
    with suppress(ValueError, OSError):
        if not (_is_pipe(0) and _is_pipe(1)):
            return
        if _will_serve_on_stdio():
            claim_stdout()
        elif isinstance(out, io.TextIOWrapper) and out.write_through:
            out.reconfigure(write_through=False)
            _held.append(out)


def release_stdout() -> None:
    """Undo `hold_stdout`, for a script that turns out not to serve on stdio."""
    while _held:
        _held.pop().reconfigure(write_through=True)


def _will_serve_on_stdio() -> bool:
    script = getattr(sys.modules.get("__main__"), "__file__", None)
    if script is None or sys.argv[1:]:  # Arguments may ask a script for something else.
        return False
    from automovie_mcp.framework.source import always_calls

    call = always_calls(script, "serve")
    return bool(call and call.args and all(word.arg == "configure" for word in call.keywords))


def _is_pipe(descriptor: int) -> bool:
    return stat.S_IFMT(os.fstat(descriptor).st_mode) in (stat.S_IFIFO, stat.S_IFSOCK)


def fill_closed_streams() -> None:
    """A closed standard stream's number would go to the next file opened, and its prints too."""
    while (descriptor := os.open(os.devnull, os.O_RDWR)) <= 2:
        os.set_inheritable(descriptor, True)
    os.close(descriptor)


@cache
def claim_stdout() -> int:
    """Keep stdout for the caller alone, and send whatever else is printed to stderr until exit.

    The swap is made on the descriptor, so it holds for C code and child processes, and for text
    that was printed earlier and still sits in Python's buffer.
    """
    fill_closed_streams()
    private = _divert(1, os.dup(2))
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(line_buffering=True)
        # A new stream, since the old one remembers whether it could seek in what it used to be.
        text = sys.stdout.encoding, "backslashreplace"
        sys.stdout = open(1, "w", 1, *text, closefd=False)  # noqa: SIM115
    return private


@cache
def claim_stdin() -> int:
    """Keep stdin for the caller alone. Anything else that reads it finds it empty."""
    return _divert(0, os.open(os.devnull, os.O_RDONLY))


def _divert(standard: int, elsewhere: int) -> int:
    private = os.dup(standard)
    os.dup2(elsewhere, standard)
    os.close(elsewhere)
    if sys.platform == "win32":
        import ctypes
        import msvcrt

        # A child process inherits the Win32 handle, not the descriptor.
        handle = ctypes.c_void_p(msvcrt.get_osfhandle(standard))
        ctypes.windll.kernel32.SetStdHandle(-10 - standard, handle)
    elif sys.platform == "linux":
        import fcntl

        # A large message then crosses in one piece, not 64 KiB at a time.
        with suppress(OSError):
            fcntl.fcntl(private, fcntl.F_SETPIPE_SZ, CHUNK)
    return private


class Oversized(bytes):
    """The two ends of a line that passed the limit."""


class LineReader:
    """Reads a descriptor as lines, holding no more than the limit of any one."""

    def __init__(self, descriptor: int) -> None:
        self._file = io.FileIO(descriptor, closefd=False)
        self._buffer = bytearray(CHUNK)
        self._view = memoryview(self._buffer)
        self._partial = bytearray()
        self._oversized = False
        self.ended = False

    def read(self) -> list[bytes]:
        """The lines that one read completes. It blocks only while there is nothing to read."""
        try:
            count = self._file.readinto(self._buffer)
        except OSError:
            count = 0
        if count is None:  # The parent process left the descriptor non-blocking.
            select.select([self._file], [], [])
            return []
        if count == 0:
            self.ended = True
            return [self._finish()] if self._partial else []
        lines = []
        start = 0
        while (end := self._buffer.find(b"\n", start, count)) >= 0:
            if self._partial:
                self._hold(self._view[start:end])
                lines.append(self._finish())
            else:
                lines.append(bytes(self._view[start:end]))
            start = end + 1
        if start < count:
            self._hold(self._view[start:count])
        return lines

    def _hold(self, piece: memoryview) -> None:
        self._partial += piece
        if self._oversized or len(self._partial) > MAX_REQUEST_BYTES:
            self._oversized = True
            del self._partial[ENDS:-ENDS]

    def _finish(self) -> bytes:
        line = Oversized(self._partial) if self._oversized else bytes(self._partial)
        self._partial = bytearray()
        self._oversized = False
        return line


class LineWriter:
    """Writes in order without ever blocking its caller, who must go on reading meanwhile.

    A short message goes out at once if there is room for it. Any other waits for a thread.
    """

    def __init__(self, descriptor: int, on_broken: Callable[[], None]) -> None:
        self._descriptor = descriptor
        self._on_broken = on_broken
        self._lock = threading.Lock()
        self._queue: SimpleQueue[bytes] = SimpleQueue()
        self._drained = threading.Condition(self._lock)
        self._waiting = 0
        self._poll = None
        if sys.platform != "win32":
            self._poll = select.poll()
            self._poll.register(descriptor, select.POLLOUT)
        threading.Thread(target=self._drain, name="stdout", daemon=True).start()

    def write(self, line: bytes) -> None:
        with self._lock:
            if not self._waiting and self._fits(line):
                self._write_all(line)
            else:
                self._waiting += 1
                self._queue.put(line)

    def flush(self, patience: float | None = None) -> None:
        """Wait until all is written, or the reader has taken no message for `patience` seconds."""
        with self._drained:
            while self._waiting and self._drained.wait(patience):
                pass

    def is_unread(self) -> bool:
        """Whether the reader is known to have gone."""
        with self._lock:
            events = self._poll.poll(0) if self._poll else []
        return any(event & (select.POLLERR | select.POLLHUP) for _, event in events)

    def _fits(self, line: bytes) -> bool:
        if self._poll is None or len(line) > select.PIPE_BUF:
            return False
        return self._poll.poll(0) == [(self._descriptor, select.POLLOUT)]

    def _drain(self) -> None:
        while True:
            self._write_all(self._queue.get())
            with self._drained:
                self._waiting -= 1
                self._drained.notify_all()

    def _write_all(self, line: bytes) -> None:
        try:
            write_all(self._descriptor, line)
        except OSError:
            self._on_broken()


def write_all(descriptor: int, data: bytes) -> None:
    rest = memoryview(data)
    while rest:
        try:
            rest = rest[os.write(descriptor, rest) :]
        except BlockingIOError:  # The parent process left the descriptor non-blocking.
            select.select([], [descriptor], [])
