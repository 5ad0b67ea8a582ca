"""Keeps an operation's processes, folders and connections where opera finds them."""

from __future__ import annotations

import hashlib
import os
import shlex
from typing import Any

from ansible.executor.process.worker import WorkerProcess
from ansible.plugins.connection import ssh

from .patching import Function, around, replaced
from .settings import Settings
from .trail import Trail

_LOGIN_OPTIONS = ("host", "port", "remote_user", "private_key_file", "password", "ssh_common_args", "ssh_extra_args")


def install(settings: Settings) -> None:
    _keep_workers_in_group()
    _put_ssh_options_first(settings, Trail(settings.scratch))


def _keep_workers_in_group() -> None:
    """From 2.19 on each worker starts a session, which a time-out would miss."""
    if not hasattr(WorkerProcess, "_detach"):
        return

    @around(WorkerProcess, "_detach")
    def detach(original: Function, worker: WorkerProcess) -> None:
        with replaced(os, "setsid", lambda: None):
            original(worker)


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
