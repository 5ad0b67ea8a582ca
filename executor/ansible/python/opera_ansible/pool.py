"""Keeps the sockets of idle agents in the server, and lends them to workers.

A worker that takes a socket is its only holder. If it is killed, the agent
therefore sees its input end, and stops what it was running.
"""

from __future__ import annotations

import contextlib
import json
import os
import socket
import time
from typing import NamedTuple

from opera_agent.child import exists

ADDRESS = os.path.abspath("agents")
_IDLE_SECONDS = 60
_OWNER_SECONDS = 0.05
# Each is a descriptor, of which a process may usually have 1,024.
_MAX_IDLE = 800
_MESSAGE_BYTES = 4096


class _Idle(NamedTuple):
    key: str
    descriptor: int
    deadline: float
    owner: int


class Pool:
    """The server's side."""

    def __init__(self) -> None:
        self._idle: list[_Idle] = []
        with contextlib.suppress(FileNotFoundError):
            os.unlink(ADDRESS)
        self.listener = socket.socket(socket.AF_UNIX)
        self.listener.bind(ADDRESS)
        self.listener.listen(socket.SOMAXCONN)

    def answer(self) -> None:
        """A message with a descriptor gives an agent back; one without asks for one."""
        with contextlib.suppress(OSError, ValueError), self.listener.accept()[0] as worker:
            worker.settimeout(1)
            message, given, _, _ = socket.recv_fds(worker, _MESSAGE_BYTES, 1)
            key, detail = json.loads(message)
            if given:
                os.set_inheritable(given[0], False)
                self._idle.append(_Idle(key, given[0], time.monotonic() + _IDLE_SECONDS, detail))
            elif agent := next((idle for idle in reversed(self._idle) if matches(idle.key, key, detail)), None):
                self._idle.remove(agent)
                with socket.socket(fileno=agent.descriptor):
                    socket.send_fds(worker, [agent.key.encode()], [agent.descriptor])

    def close_idle(self) -> float | None:
        """Returns the seconds until it is next due."""
        now, most = time.monotonic(), min(_MAX_IDLE, os.sysconf("SC_OPEN_MAX") * 4 // 5)
        gone = {owner for owner in {idle.owner for idle in self._idle} if owner and not exists(owner)}
        for idle in [idle for idle in self._idle if idle.owner in gone] if gone else ():
            self._idle.remove(idle)
            os.close(idle.descriptor)
        while self._idle and (self._idle[0].deadline <= now or len(self._idle) > most):
            os.close(self._idle.pop(0).descriptor)
        if any(idle.owner for idle in self._idle):
            return _OWNER_SECONDS
        return self._idle[0].deadline - now if self._idle else None

    def close(self) -> None:
        self.listener.close()
        for idle in self._idle:
            os.close(idle.descriptor)


def matches(key: str, prefix: str, unless: str | None) -> bool:
    return key.startswith(prefix) and not (unless and key.startswith(unless))


def take(prefix: str, unless: str | None = None) -> tuple[str, socket.socket] | None:
    """Returns an agent whose key begins with the one text and not with the other, and that key."""
    with contextlib.suppress(OSError), socket.socket(socket.AF_UNIX) as server:
        server.connect(ADDRESS)
        server.sendall(json.dumps([prefix, unless]).encode())
        key, descriptors, _, _ = socket.recv_fds(server, _MESSAGE_BYTES, 1)
        for descriptor in descriptors:
            os.set_inheritable(descriptor, False)
            return key.decode(), socket.socket(fileno=descriptor)
    return None


def give(key: str, agent: socket.socket, owner: int) -> None:
    """With an owner, the agent is kept no longer than that process lives."""
    with contextlib.suppress(OSError), agent, socket.socket(socket.AF_UNIX) as server:
        server.connect(ADDRESS)
        socket.send_fds(server, [json.dumps([key, owner]).encode()], [agent.fileno()])
