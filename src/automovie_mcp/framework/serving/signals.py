"""Hearing SIGINT, SIGTERM and SIGHUP, whatever the main thread is doing."""

import os
import signal
import socket
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

_replaced: dict[int, Any] = {}


@contextmanager
def handling(on_main: Callable[[int], object], at_once: Callable[[], object]) -> Iterator[None]:
    """Handle the signals that ask a process to stop. Enter it on the main thread.

    Python runs `on_main` only between bytecodes, which a long query in C puts off. So `at_once`
    is called as well, from another thread.
    """
    numbers = [signal.SIGINT, signal.SIGTERM]
    if sys.platform != "win32" and signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:  # nohup
        numbers.append(signal.SIGHUP)
    ear, bell = socket.socketpair()

    def listen() -> None:
        with ear:
            while heard := ear.recv(1):
                if heard[0] in numbers:
                    at_once()

    threading.Thread(target=listen, name="signals", daemon=True).start()
    with bell, ExitStack() as undo:
        bell.setblocking(False)
        undo.callback(signal.set_wakeup_fd, signal.set_wakeup_fd(bell.fileno()))
        undo.callback(_restore)
        for number in numbers:
            _replaced[number] = signal.signal(number, lambda number, _: on_main(number))
        yield


def _restore() -> None:
    while _replaced:
        signal.signal(*_replaced.popitem())


if sys.platform != "win32":
    # A tool's forked child must take its own signals the usual way, and never pass them to the
    # server. They are held back until it has let go of the handlers that it inherited.
    _forking = threading.local()

    def _before_fork() -> None:
        _forking.mask = signal.pthread_sigmask(signal.SIG_BLOCK, list(_replaced))

    def _after_fork() -> None:
        signal.pthread_sigmask(signal.SIG_SETMASK, _forking.mask)

    def _in_child() -> None:
        if _replaced:
            signal.set_wakeup_fd(-1)
            _restore()
        _after_fork()

    os.register_at_fork(before=_before_fork, after_in_parent=_after_fork, after_in_child=_in_child)
