"""The warm Ansible: imports it once, and forks for each operation.

opera sends one byte on descriptor 3 for each operation, and with it three
descriptors: the operation's own socket, its output and its events. The server
runs no playbook itself, so nothing of one operation reaches the next. Its
folder holds the socket of the agent pool and the cache that ends with it.
"""

from __future__ import annotations

import gc
import os
import select
import shutil
import signal
import socket
import sys

from opera_agent.stamp import Stamp

from . import compiling, operation, patches
from .pool import Pool

_REQUESTS = 3
_CONFIGS = ("~/.ansible.cfg", "/etc/ansible/ansible.cfg")


def serve(restart: list[str], is_fresh: bool) -> None:
    """Serves until opera hangs up. A fresh server takes the waiting request whatever has changed since."""
    requests = socket.socket(fileno=_REQUESTS)
    environment = dict(os.environ)
    config = os.environ.get("ANSIBLE_CONFIG", "")
    stamp = Stamp([*sys.path[1:], os.path.join(config, "ansible.cfg") if os.path.isdir(config) else config, *_CONFIGS])
    with compiling.cached_imports(), compiling.cached_patterns():
        refusal = _load(stamp)
    gc.freeze()  # or each fork would copy every page to collect it
    gc.enable()
    pool = Pool()
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)  # a fork reports its own exit status
    while True:
        ready = select.select([requests, pool.listener], [], [], pool.close_idle())[0]
        if pool.listener in ready:
            pool.answer()
        elif ready:
            if not requests.recv(1, socket.MSG_PEEK):
                return
            if not is_fresh and stamp.is_stale():
                _restart(restart, environment)
            is_fresh = False
            _accept(requests, pool, refusal)


def _load(stamp: Stamp) -> str:
    """Returns the reason why the warm path cannot be used, if there is one."""
    try:
        from . import versions

        if versions.is_too_old():
            return f"ansible-core {versions.INSTALLED} is too old for the warm path"
        if patches.is_wanted("tables"):
            from . import tables

            tables.install()
        if patches.is_wanted("deferring"):
            from . import deferring

            deferring.install()
        from . import preload

        if setting := preload.relative_setting():
            return f"the setting {setting} holds a relative path"
        stamp.watch(preload.collection_roots())
        preload.run()
    except (Exception, SystemExit) as error:
        return f"Ansible could not be imported: {error}"
    return ""


def _restart(command: list[str], environment: dict[str, str]) -> None:
    """Starts afresh after a package or setting has changed. The waiting request stays queued."""
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    shutil.rmtree("cache", ignore_errors=True)
    os.execve(sys.executable, command, environment)


def _accept(requests: socket.socket, pool: Pool, refusal: str) -> None:
    _, descriptors, _, _ = socket.recv_fds(requests, 1, 3)
    if refusal:
        operation.refuse(descriptors, refusal)
    elif os.fork() == 0:
        requests.close()
        pool.close()
        operation.run(descriptors)
    for descriptor in descriptors:
        os.close(descriptor)
