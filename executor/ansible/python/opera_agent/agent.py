"""Serves one worker's requests at a time, until its standard input ends."""

from __future__ import annotations

import functools
import gc
import os
import sys
import tempfile
import time
from typing import IO, Any, Callable, NoReturn

from . import chores, resident, wire
from .child import Child
from .ending import run_to_end
from .importer import DIALECT, Importer
from .login import Login


def main() -> NoReturn:
    with open(os.dup(0), "rb") as requests, open(os.dup(1), "wb") as replies:
        with open(os.devnull, "r+b") as nothing:
            for standard in (0, 1, 2):
                os.dup2(nothing.fileno(), standard)
        sys.argv = [""]
        try:
            module = _serve(requests, replies)
        except (EOFError, BrokenPipeError):
            os._exit(0)
    os._exit(run_to_end(module))


def _serve(requests: IO[bytes], replies: IO[bytes]) -> Callable[[], None]:
    """Returns only in a fork, with the module that it is to run."""
    login = Login()
    importer = Importer(functools.partial(_fetch, requests, replies))
    sys.meta_path.insert(0, importer)  # type: ignore[arg-type]
    remembered: dict[str, list[bytes]] = {}
    replies.write(b"\n" + wire.READY)
    replies.flush()
    while True:
        request, (data,) = wire.receive(requests)
        if login.is_stale(request.get("behind_shell", False), request["do"] == "module"):
            wire.send(replies, {"stale": True})
            raise EOFError
        status, streams = 0, remembered.get(request.get("remember", ""), [])
        if request["do"] == "put":
            status = chores.put(request["path"], request["mode"], data)
        elif request["do"] == "module":
            importer.prepare(request["files"])
            module = functools.partial(_run, data, importer.zipped() if request["needs_zip"] else "")
            gc.freeze()  # or each fork would copy every page to collect it
            if request["is_resident"] and resident.is_possible():
                status, streams = resident.run(module, request, requests.fileno())
            else:
                child = Child(request)
                if child.pid == 0:
                    return module
                status, streams = child.finish(b"", requests.fileno())
        elif request["do"] == "shell" and not streams:
            status, streams = _shell(request, data, requests.fileno())
            if status == 0 and "remember" in request:
                remembered[request["remember"]] = streams
        wire.send(replies, {"status": status}, *streams)


def _fetch(requests: IO[bytes], replies: IO[bytes], files: list[str]) -> list[bytes]:
    wire.send(replies, {"lacks": files, "dialect": DIALECT})
    return wire.receive(requests)[1]


def _run(program: bytes, zipped: str) -> None:
    time.tzset()
    tempfile.tempdir = None
    exec(compile(program, "<stdin>", "exec", dont_inherit=True), {"__name__": "__main__", wire.ZIP_VARIABLE: zipped})


def _shell(request: dict[str, Any], data: bytes, worker: int) -> tuple[int, list[bytes]]:
    printed = chores.without_a_shell(request["command"])
    return Child(request).finish(data, worker) if printed is None else (0, [printed, b""])
