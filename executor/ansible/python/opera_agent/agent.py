"""Serves one worker's requests at a time, until its standard input ends."""

from __future__ import annotations

import contextlib
import functools
import gc
import importlib
import os
import signal
import sys
import tempfile
import time
from typing import IO, Any, NoReturn

from . import wire
from .child import Child
from .ending import run_to_end
from .importer import DIALECT, Importer
from .login import Login

_COMMON_IMPORTS = "runpy shutil pkgutil glob socket getpass filecmp"


def main() -> NoReturn:
    with open(os.dup(0), "rb") as requests, open(os.dup(1), "wb") as replies:
        with open(os.devnull, "r+b") as nothing:
            for standard in (0, 1, 2):
                os.dup2(nothing.fileno(), standard)
        try:
            wrapper = _serve(requests, replies)
        except (EOFError, BrokenPipeError):
            os._exit(0)
    time.tzset()
    tempfile.tempdir = None
    sys.argv = [""]
    code = compile(wrapper, "<stdin>", "exec", dont_inherit=True)
    os._exit(run_to_end(lambda: exec(code, {"__name__": "__main__"})))


def _serve(requests: IO[bytes], replies: IO[bytes]) -> bytes:
    """Returns only in a fork, with the module that it is to run."""
    login = Login()
    importer = Importer(functools.partial(_fetch_bytecode, requests, replies))
    sys.meta_path.insert(0, importer)  # type: ignore[arg-type]
    remembered: dict[str, list[bytes]] = {}
    replies.write(b"\n" + wire.READY)
    replies.flush()
    while True:
        request, blocks = wire.receive(requests)
        status, streams = 0, remembered.get(request.get("remember", ""), [])
        if request["do"] == "check":
            if login.is_stale():
                raise EOFError
        elif request["do"] == "put":
            status = _put(request, blocks[0])
        elif request["do"] == "module":
            if request.get("behind_shell"):
                login.watch_shell()
            _prepare(importer, blocks[0])
            child = Child(request)
            if child.pid == 0:
                return blocks[0]
            status, streams = child.finish(b"", requests.fileno())
        elif not streams:
            status, streams = _shell(request, blocks[0], requests.fileno())
            if status == 0 and "remember" in request:
                remembered[request["remember"]] = streams
        wire.send(replies, {"status": status}, *streams)


def _fetch_bytecode(requests: IO[bytes], replies: IO[bytes], digests: dict[str, str]) -> list[bytes]:
    wire.send(replies, {"compile": digests, "dialect": DIALECT})
    return wire.receive(requests)[1]


def _prepare(importer: Importer, wrapper: bytes) -> None:
    for name in _COMMON_IMPORTS.split():
        with contextlib.suppress(ImportError):
            importlib.import_module(name)
    importer.prepare(wrapper)
    gc.freeze()  # or each fork would copy every page to collect it


def _shell(request: dict[str, Any], data: bytes, worker: int) -> tuple[int, list[bytes]]:
    child = Child(request)
    if child.pid == 0:
        for ignored_by_python in (signal.SIGPIPE, signal.SIGXFSZ):
            signal.signal(ignored_by_python, signal.SIG_DFL)
        os.execv("/bin/sh", ["sh", "-c", request["command"]])
    return child.finish(data, worker)


def _put(request: dict[str, Any], data: bytes) -> int:
    try:
        with open(os.open(request["path"], os.O_WRONLY | os.O_CREAT | os.O_TRUNC, request["mode"]), "wb") as file:
            file.write(data)
    except OSError:
        return 1
    return 0
