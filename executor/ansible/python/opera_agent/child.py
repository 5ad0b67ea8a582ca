"""One process that the agent has forked, seen from both sides."""

from __future__ import annotations

import contextlib
import os
import select
import signal
import time
from typing import Any

_GRACE_SECONDS = 0.4
_POLL_SECONDS = 0.02


class Child:
    """Starts a request's shell command, or else forks. In a fork pid is 0, and the standard streams are its own."""

    def __init__(self, request: dict[str, Any]) -> None:
        (self._stdin, self._feed), stdout, stderr = os.pipe(), os.pipe(), os.pipe()
        self._printed: dict[int, list[bytes]] = {stdout[0]: [], stderr[0]: []}
        theirs = (self._stdin, stdout[1], stderr[1])
        self.pid = _spawn_shell(request["command"], theirs) if "command" in request else os.fork()
        if self.pid == 0:
            for target, source in enumerate(theirs):
                os.dup2(source, target)
            _close(self._feed, *self._printed)
            _enter(request)
        _close(*theirs)

    def finish(self, data: bytes, worker: int) -> tuple[int, list[bytes]]:
        """Returns the exit status and both streams, or raises EOFError if the worker leaves."""
        with contextlib.suppress(BrokenPipeError), open(self._feed, "wb") as feed:
            feed.write(data)
        unfinished, status = list(self._printed), None
        while unfinished:
            ready = select.select([worker, *unfinished], [], [], _POLL_SECONDS if status is None else 0)[0]
            if worker in ready:
                self._stop()
                raise EOFError
            if not ready and status is not None:
                break  # a daemon holds the pipes
            if not ready:
                status = self._status(os.WNOHANG)
            for pipe in ready:
                self._printed[pipe].append(os.read(pipe, 1 << 16))
                if not self._printed[pipe][-1]:
                    unfinished.remove(pipe)
        _close(*self._printed)
        streams = [b"".join(chunks) for chunks in self._printed.values()]
        return (self._status(0) if status is None else status) or 0, streams

    def _status(self, options: int) -> int | None:
        pid, status = os.waitpid(self.pid, options)
        if pid == 0:
            return None
        return os.WEXITSTATUS(status) if os.WIFEXITED(status) else 128 + os.WTERMSIG(status)

    def _stop(self) -> None:
        """Interrupts first, so that a module deletes what it unpacked."""
        with contextlib.suppress(OSError):
            group = os.getpgid(self.pid)
            os.kill(-group if group == self.pid else self.pid, signal.SIGINT)
            time.sleep(_GRACE_SECONDS)
            # The group of an operation that goes on, after a task's own time-out, is spared.
            os.kill(self.pid if group != self.pid and exists(group) else -group, signal.SIGKILL)


def _spawn_shell(command: str, streams: tuple[int, ...]) -> int:
    return os.posix_spawn(
        "/bin/sh",
        ["sh", "-c", command],
        os.environ,
        file_actions=[(os.POSIX_SPAWN_DUP2, source, target) for target, source in enumerate(streams)],
        setpgroup=0,
        setsigdef=(signal.SIGPIPE, signal.SIGXFSZ),  # Python ignores these
    )


def _enter(request: dict[str, Any]) -> None:
    """Puts a local process in its operation's group and folder, and a remote one in a group of its own."""
    try:
        os.setpgid(0, request["group"])
    except (KeyError, OSError):
        os.setpgid(0, 0)
    if "folder" in request:
        os.chdir(request["folder"])
        os.environ["PWD"] = request["folder"]
    os.environ.update(request.get("environment", {}))


def exists(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except OSError as error:
        return not isinstance(error, ProcessLookupError)
    return True


def _close(*descriptors: int) -> None:
    for descriptor in descriptors:
        os.close(descriptor)
