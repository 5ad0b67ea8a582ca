"""One fork of the warm Ansible, which becomes an ansible-playbook."""

from __future__ import annotations

import atexit
import contextlib
import json
import multiprocessing
import os
import signal
import socket
import sys
import tempfile
import threading
import traceback
from typing import Any, NoReturn

from . import events, settings

_UNEXPECTED_ERROR = 250


def refuse(descriptors: list[int], reason: str) -> None:
    with contextlib.suppress(OSError):
        os.write(descriptors[0], json.dumps({"refused": reason}).encode())


def run(descriptors: list[int]) -> NoReturn:
    """Greets opera, runs the command line that it then sends, and reports the exit status."""
    try:
        from ansible.release import __version__ as version

        os.setpgid(0, 0)
        opera = _take_descriptors(*descriptors)
        opera.sendall(json.dumps({"pid": os.getpid(), "version": version}).encode())
        with opera.makefile("rb") as lines:
            request = json.loads(lines.readline())
        # If a worker kept the socket open, opera would not see this process die.
        os.register_at_fork(after_in_child=opera.close)
        _become(request)
        status = _play()
        opera.sendall(json.dumps({"status": status}).encode())
    finally:
        os._exit(0)


def _take_descriptors(own: int, printed: int, event_pipe: int) -> socket.socket:
    for source, target in ((printed, 1), (printed, 2), (event_pipe, events.DESCRIPTOR)):
        os.dup2(source, target)
    os.close(printed)
    os.close(event_pipe)
    os.set_inheritable(own, False)
    return socket.socket(fileno=own)


def _become(request: dict[str, Any]) -> None:
    """Replaces all that a fresh ansible-playbook would not share with another."""
    from ansible import constants

    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    os.chdir(request["folder"])
    os.environ.update({"PWD": request["folder"], settings.VARIABLE: request["settings"]})
    sys.argv = request["args"]
    constants.DEFAULT_LOCAL_TMP = tempfile.mkdtemp(dir=request["scratch"])
    # Up to 2.18 these are made on import; a killed operation could leave one held.
    locks = sys.modules.get("ansible.executor.action_write_locks")
    if locks:
        locks.action_write_locks.clear()
        locks.action_write_locks[None] = multiprocessing.Lock()


def _play() -> int:
    from ansible.cli import playbook

    status = 0
    try:
        playbook.main()
    except SystemExit as end:
        status = end.code if isinstance(end.code, int) else int(end.code is not None)
    except BaseException:
        traceback.print_exc()
        status = _UNEXPECTED_ERROR
    # What an interpreter does on its way out, without the slow freeing of memory.
    threading._shutdown()  # type: ignore[attr-defined]
    atexit._run_exitfuncs()
    sys.stdout.flush()
    sys.stderr.flush()
    return status
