"""The warm Ansible: imports it once, and forks for each operation.

opera sends one byte on descriptor 3 for each operation, and with it three
descriptors: the operation's own socket, its output and its events.
"""

from __future__ import annotations

import gc
import os
import signal
import socket
import sys

from . import operation
from .stamp import Stamp

_KNOWN_VERSIONS = ("2.14.", "2.20.")
_CONFIGS = ("~/.ansible.cfg", "/etc/ansible/ansible.cfg")


def serve(restart: list[str]) -> None:
    """Serves until opera hangs up. restart is the command that started this process."""
    requests = socket.socket(fileno=3)
    environment = dict(os.environ)
    config = os.environ.get("ANSIBLE_CONFIG", "")
    stamp = Stamp([config, os.path.join(config or "/", "ansible.cfg"), *_CONFIGS])
    gc.disable()
    refusal = _load()
    gc.freeze()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    while requests.recv(1, socket.MSG_PEEK):
        if stamp.is_stale():
            os.execve(sys.executable, restart, environment)
        _, descriptors, _, _ = socket.recv_fds(requests, 1, 3)
        if refusal:
            operation.refuse(descriptors, refusal)
        elif os.fork() == 0:
            requests.close()
            operation.run(descriptors)
        for descriptor in descriptors:
            os.close(descriptor)


def _load() -> str:
    try:
        from ansible.release import __version__ as version

        if not version.startswith(_KNOWN_VERSIONS):
            return f"the warm path does not know ansible-core {version}"
        import ansible.cli.playbook
    except (Exception, SystemExit) as error:
        return f"Ansible could not be imported: {error}"
    return ""
