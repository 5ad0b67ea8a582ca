"""Reaches agents over SSH, and spares Ansible an ssh for each small chore."""

from __future__ import annotations

import contextlib
import inspect
import os
import stat
from typing import Any

from ansible.errors import AnsibleConnectionFailure
from ansible.plugins.connection import ssh

from . import agents
from .agents import Lost, Target, Unavailable
from .patching import Function, around

# Larger files are streamed by sftp. Input must fit in a pipe, which is filled before it is read.
_MAX_FILE_BYTES = 4 << 20
_MAX_INPUT_BYTES = 8 << 10
# Up to 2.18 each playbook starts a Python to read /etc/os-release, and an agent can remember the answer:
# it ends when that file changes.
_DISCOVERY = b"result['osrelease_content'] = osrelease_content"


def install() -> None:
    # The self-check has no host, and so would miss a change in these.
    for method, stand_in in ((ssh.Connection.exec_command, _exec_command), (ssh.Connection.put_file, _put_file)):
        if [*inspect.signature(method).parameters][1:] != [*inspect.signature(stand_in).parameters][2:]:
            raise TypeError(f"the SSH plugin's {method.__name__} has other parameters")
    around(ssh.Connection, "exec_command")(_exec_command)
    around(ssh.Connection, "put_file")(_put_file)


def target(connection: Any, start: str, identity: str) -> Target:
    """Agents only join a connection that Ansible has opened, so its errors and retries stay its own."""
    if type(connection) is not ssh.Connection or connection._shell.SHELL_FAMILY != "sh":
        raise Unavailable("the target has no POSIX shell")
    if connection.get_option("password") or connection.get_option("pkcs11_provider"):
        raise Unavailable("SSH uses a password")
    connection.host = connection.get_option("host")
    argv = connection._build_command(connection.get_option("ssh_executable"), "ssh", "-T", connection.host, start)
    control_path = next(word for word in argv if word.startswith(b"ControlPath=")).partition(b"=")[2]
    try:
        control = os.stat(control_path)
    except OSError:
        raise Unavailable("the connection is not open yet") from None
    # After reset_connection the socket is another file, so a new agent logs in.
    return Target(argv, [control_path, control.st_ino, control.st_mtime_ns, identity])


def dropped(connection: Any) -> str:
    return f"Failed to connect to the host via ssh: the connection to {connection.host} was closed"


def _chores(connection: Any) -> Target:
    start = agents.command("python3")
    return target(connection, start, start)


def _exec_command(
    original: Function, connection: Any, cmd: str, in_data: bytes | None = None, sudoable: bool = True
) -> Any:
    """Takes Ansible's own commands, such as making a folder. A task's are sudoable, and need a terminal."""
    if not sudoable and len(in_data or b"") <= _MAX_INPUT_BYTES:
        try:
            request = {"do": "shell", "command": str(cmd)}
            if _DISCOVERY in (in_data or b""):
                request["remember"] = str(cmd)
            status, streams = agents.ask(_chores(connection), request, in_data or b"")
            return status, *streams
        except Unavailable:
            pass
        except Lost:
            if not int(connection.get_option("reconnection_retries")):
                raise AnsibleConnectionFailure(dropped(connection)) from None
    return original(connection, cmd, in_data=in_data, sudoable=sudoable)


def _put_file(original: Function, connection: Any, in_path: str, out_path: str) -> Any:
    """Leaves any failure for sftp to meet again and report."""
    with contextlib.suppress(Unavailable, Lost, OSError), open(in_path, "rb") as file:
        source = os.fstat(file.fileno())
        if source.st_size <= _MAX_FILE_BYTES:
            request = {"do": "put", "path": os.fsdecode(out_path), "mode": stat.S_IMODE(source.st_mode) & 0o777}
            if agents.ask(_chores(connection), request, file.read())[0] == 0:
                return 0, b"", b""
    return original(connection, in_path, out_path)
