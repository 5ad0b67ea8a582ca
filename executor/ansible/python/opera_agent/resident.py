"""Runs a module in the agent itself, and then puts back all that a fork would have taken with it.

That is enough only for the few of Ansible's own modules that opera_ansible/parcels.py names.
"""

from __future__ import annotations

import atexit
import contextlib
import gc
import io
import locale
import os
import select
import signal
import sys
from typing import Any, Callable, Iterator

from .ending import exit_status

_WATCH_SECONDS = 0.05


def is_possible() -> bool:
    """libselinux remembers the contexts of files, which a task may change."""
    return not os.path.exists("/sys/fs/selinux/enforce")


def run(module: Callable[[], None], request: dict[str, Any], worker: int) -> tuple[int, list[bytes]]:
    """Returns the exit status and both streams, or raises EOFError if the worker leaves."""
    with _process_restored(), _helpers_restored(), _captured() as streams, _interrupted_by(worker):
        if "folder" in request:
            os.chdir(request["folder"])
            os.environ["PWD"] = request["folder"]
        os.environ.update(request["environment"])
        status = exit_status(module)
        atexit._run_exitfuncs()  # deletes the module's temporary folder
        gc.collect()  # closes the files that it left open
        for stream in streams:
            stream.flush()
    return status, [stream.buffer.getvalue() for stream in streams]


@contextlib.contextmanager
def _process_restored() -> Iterator[None]:
    folder = None
    with contextlib.suppress(PermissionError):  # after sudo, and then no module leaves it
        folder = os.open(".", getattr(os, "O_PATH", os.O_RDONLY))
    environment, language, umask = dict(os.environb), locale.setlocale(locale.LC_ALL), os.umask(0o077)
    os.umask(umask)
    try:
        yield
    finally:
        if folder is not None:
            with contextlib.suppress(PermissionError):
                os.fchdir(folder)
            os.close(folder)
        os.umask(umask)
        locale.setlocale(locale.LC_ALL, language)
        if dict(os.environb) != environment:
            os.environb.clear()
            os.environb.update(environment)


@contextlib.contextmanager
def _helpers_restored() -> Iterator[None]:
    """Ansible's helpers keep a module's arguments and warnings in their globals."""
    known = set(sys.modules)
    scopes = [vars(sys.modules[name]) for name in known if name.startswith("ansible") and ".facts" not in name]
    inner = [item for scope in scopes for item in scope.values() if type(item) in (dict, list, set)]
    saved = [(item, item.copy()) for item in (*scopes, *inner) if item is not __builtins__]
    try:
        yield
    finally:
        for item, before in saved:
            if item != before:
                item.clear()
                (item.extend if isinstance(item, list) else item.update)(before)
        for name in sys.modules.keys() - known:
            if name.startswith("ansible"):
                del sys.modules[name]


@contextlib.contextmanager
def _captured() -> Iterator[list[Any]]:
    real: list[Any] = [sys.stdout, sys.stderr]
    streams = [io.TextIOWrapper(io.BytesIO(), stream.encoding, stream.errors) for stream in real]
    with contextlib.redirect_stdout(streams[0]), contextlib.redirect_stderr(streams[1]):
        yield streams


@contextlib.contextmanager
def _interrupted_by(worker: int) -> Iterator[None]:
    """A worker says nothing while it waits, so anything to read means that it has left."""

    def has_left() -> bool:
        return bool(select.select([worker], [], [], 0)[0])

    def interrupt(*_: object) -> None:
        if has_left():
            signal.setitimer(signal.ITIMER_REAL, 0)
            raise KeyboardInterrupt

    before = signal.signal(signal.SIGALRM, interrupt)
    signal.setitimer(signal.ITIMER_REAL, _WATCH_SECONDS, _WATCH_SECONDS)
    try:
        yield
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)
    if has_left():
        raise EOFError
