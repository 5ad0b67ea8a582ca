"""One fork of the warm Ansible, which becomes an ansible-playbook."""

from __future__ import annotations

import contextlib
import json
import multiprocessing
import os
import signal
import socket
import sys
import tempfile
from typing import Any, NoReturn

from opera_agent.ending import run_to_end

from . import events, settings


def refuse(descriptors: list[int], reason: str) -> None:
    with contextlib.suppress(OSError):
        os.write(descriptors[0], json.dumps({"refused": reason}).encode())


def run(descriptors: list[int]) -> NoReturn:
    """Greets opera, runs the command line that it then sends, and reports the exit status."""
    try:
        from ansible.cli import playbook

        from . import agents, versions

        os.setpgid(0, 0)
        opera = _take_descriptors(*descriptors)
        greeting = {"pid": os.getpid(), "version": versions.INSTALLED, "untested": versions.is_untested()}
        opera.sendall(json.dumps(greeting).encode())
        with opera.makefile("rb") as lines:
            request = json.loads(lines.readline())
        # If a worker kept the socket open, opera would not see this process die.
        os.register_at_fork(after_in_child=opera.close)
        _become(request)
        status = run_to_end(playbook.main)
        agents.dismiss_guests()
        if request["is_self_check"] and status == 0:
            versions.note_self_check_passed()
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

    from . import project

    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    os.chdir(request["folder"])
    os.environ.update({"PWD": request["started_in"], settings.VARIABLE: request["settings"]})
    project.adopt(request["environment"])
    sys.argv = request["args"]
    constants.DEFAULT_LOCAL_TMP = tempfile.mkdtemp(dir=request["scratch"])
    # Up to 2.18 these are made on import; a killed operation could leave one held.
    locks = sys.modules.get("ansible.executor.action_write_locks")
    if locks:
        locks.action_write_locks.clear()
        locks.action_write_locks[None] = multiprocessing.Lock()
