"""Keeps the sockets of idle agents in the server, and lends them to workers.

A worker that takes a socket is its only holder. If it is killed, the agent
therefore sees its input end, and stops what it was running.
"""

from __future__ import annotations

import contextlib
import os
import socket
import time
from typing import NamedTuple

ADDRESS = os.path.abspath("agents")
_IDLE_SECONDS = 60
_MAX_IDLE = 100
_KEY_BYTES = 64


class _Idle(NamedTuple):
    key: bytes
    descriptor: int
    deadline: float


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
        """A key with a descriptor gives an agent back; a key alone asks for one."""
        with contextlib.suppress(OSError), self.listener.accept()[0] as worker:
            worker.settimeout(1)
            key, given, _, _ = socket.recv_fds(worker, _KEY_BYTES, 1)
            if given:
                os.set_inheritable(given[0], False)
                self._idle.append(_Idle(key, given[0], time.monotonic() + _IDLE_SECONDS))
            elif agent := next((idle for idle in reversed(self._idle) if idle.key == key), None):
                self._idle.remove(agent)
                with socket.socket(fileno=agent.descriptor):
                    socket.send_fds(worker, [b"."], [agent.descriptor])

    def close_idle(self) -> float | None:
        """Returns the seconds until it is next due."""
        now = time.monotonic()
        while self._idle and (self._idle[0].deadline <= now or len(self._idle) > _MAX_IDLE):
            os.close(self._idle.pop(0).descriptor)
        return self._idle[0].deadline - now if self._idle else None

    def close(self) -> None:
        self.listener.close()
        for idle in self._idle:
            os.close(idle.descriptor)


def take(key: str) -> socket.socket | None:
    with contextlib.suppress(OSError), socket.socket(socket.AF_UNIX) as server:
        server.connect(ADDRESS)
        server.sendall(key.encode())
        for descriptor in socket.recv_fds(server, 1, 1)[1]:
            return socket.socket(fileno=descriptor)
    return None


def give(key: str, agent: socket.socket) -> None:
    with contextlib.suppress(OSError), socket.socket(socket.AF_UNIX) as server:
        server.connect(ADDRESS)
        socket.send_fds(server, [key.encode()], [agent.fileno()])
