"""Keeps an operation's processes where opera finds them, and its output in bounds."""

from __future__ import annotations

import contextlib
import fcntl
import os
import subprocess
from typing import Any

from ansible.errors import AnsibleError
from ansible.executor.process.worker import WorkerProcess
from ansible.plugins.action import ActionBase

from opera_agent.bounded import BoundedPopen

from .patching import Function, around, replaced

_PIPE_BYTES = 1 << 20


def install() -> None:
    _keep_workers_in_group()
    _bound_raw_commands()


def _keep_workers_in_group() -> None:
    """From 2.19 on each worker calls setsid, which a time-out would miss."""
    if not hasattr(WorkerProcess, "_detach"):
        return

    @around(WorkerProcess, "_detach")
    def detach(original: Function, worker: WorkerProcess) -> None:
        with replaced(os, "setsid", lambda: None):
            original(worker)


def _bound_raw_commands() -> None:
    """Their output goes straight to the worker. A module's may rightly be larger, as when it holds a file."""

    @around(ActionBase, "_low_level_execute_command")
    def execute(original: Function, action: Any, *args: Any, **kwargs: Any) -> Any:
        if action._task.action.rpartition(".")[2] not in ("raw", "script"):
            return original(action, *args, **kwargs)
        with replaced(subprocess, "Popen", _RawPopen):
            return original(action, *args, **kwargs)


class _RawPopen(BoundedPopen):
    failure = AnsibleError

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if self.stdout and self.stderr:
            self.bound()
            # With each read the SSH plugin copies all that it has so far. Only Linux has larger pipes.
            with contextlib.suppress(AttributeError, OSError):
                fcntl.fcntl(self.stdout, fcntl.F_SETPIPE_SZ, _PIPE_BYTES)

    def _check_timeout(self, end: float, timeout: float, *streams: Any, **kwargs: Any) -> None:
        """communicate reads the descriptors itself, and calls this with its chunks so far."""
        for chunks in streams:
            self.check(sum(map(len, chunks or ())))
        super()._check_timeout(end, timeout, *streams, **kwargs)  # type: ignore[misc]
