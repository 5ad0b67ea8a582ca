"""Keeps an operation's processes, folders and connections where opera finds them, and its output in bounds."""

from __future__ import annotations

import contextlib
import fcntl
import hashlib
import os
import shlex
import subprocess
from typing import Any

from ansible.errors import AnsibleError
from ansible.executor.process.worker import WorkerProcess
from ansible.plugins.action import ActionBase
from ansible.plugins.connection import ssh

from opera_agent.bounded import BoundedPopen

from .patching import Function, around, replaced
from .settings import Settings
from .trail import Trail

_PIPE_BYTES = 1 << 20
_LOGIN_OPTIONS = ("host", "port", "remote_user", "private_key_file", "password", "ssh_common_args", "ssh_extra_args")


def install(settings: Settings) -> None:
    _keep_workers_in_group()
    _bound_raw_commands()
    _put_ssh_options_first(settings, Trail(settings.scratch))


def _keep_workers_in_group() -> None:
    """From 2.19 on each worker starts a session, which a time-out would miss."""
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


def _put_ssh_options_first(settings: Settings, trail: Trail) -> None:
    """ssh takes the first value of an option, and the user's own still follow."""

    @around(ssh.Connection, "get_option")
    def get_option(original: Function, connection: Any, option: str, *args: Any, **kwargs: Any) -> Any:
        value = original(connection, option, *args, **kwargs)
        if option != "ssh_args":
            return value
        socket = _control_socket(connection, settings)
        trail.add_connection(socket)
        options = [*settings.ssh_options, "-o", "ControlPath=" + socket]
        if connection.get_option("host") == settings.address:
            options += settings.ssh_host_options
        return f"{shlex.join(options)} {value or ''}"


def _control_socket(connection: Any, settings: Settings) -> str:
    """Ansible's own name for it would let a wrong key use an open connection."""
    login = [str(connection.get_option(option)) for option in _LOGIN_OPTIONS]
    digest = hashlib.sha256(ascii(login).encode()).hexdigest()
    return os.path.join(settings.socket_folder, digest[:14] + ".ssh")
