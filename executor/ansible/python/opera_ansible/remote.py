"""Reaches agents over SSH, and spares Ansible an ssh or a shell for each small chore."""

from __future__ import annotations

import contextlib
import inspect
import os
import shlex
import stat
from typing import Any

from ansible.errors import AnsibleConnectionFailure
from ansible.plugins.connection import local, ssh

from opera_agent import chores

from . import agents, launching, turns
from .agents import Lost, Target, Unavailable
from .launching import Launch, Sudo
from .patching import Function, around

_USUAL_PYTHON = "/usr/bin/python3"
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
    around(local.Connection, "exec_command")(_exec_locally)


def target(connection: Any, start: str, identity: object, sudo: Sudo | None = None) -> Target:
    """Agents only join a connection that Ansible has opened, so its errors and retries stay its own."""
    if type(connection) is not ssh.Connection or connection._shell.SHELL_FAMILY != "sh":
        raise Unavailable("the target has no POSIX shell")
    if connection.get_option("password") or connection.get_option("pkcs11_provider"):
        raise Unavailable("SSH uses a password")
    argv = _command_line(connection)
    control_path = next(word for word in argv if word.startswith(b"ControlPath=")).partition(b"=")[2]
    try:
        control = os.stat(control_path)
    except OSError:
        raise Unavailable("the connection is not open yet") from None
    # After reset_connection the socket is another file, so a new agent logs in.
    family = [control_path, control.st_ino, control.st_mtime_ns, sudo and sudo.user]
    return agents.target(Launch([*argv, os.fsencode(start)], sudo=sudo), family, identity)


def _command_line(connection: Any) -> list[bytes]:
    """Takes long to work out, and stands until Ansible sets the options anew, as for a loop's next item."""
    options, argv = getattr(connection, "_opera_command_line", (None, []))
    if options != connection._options:
        connection.host = connection.get_option("host")
        argv = connection._build_command(connection.get_option("ssh_executable"), "ssh", "-T", connection.host)
        connection._opera_command_line = dict(connection._options), argv
    return argv


def dropped(connection: Any) -> str:
    return f"Failed to connect to the host via ssh: the connection to {connection.host} was closed"


def _ask_any(connection: Any, request: dict[str, Any], data: bytes) -> tuple[int, list[bytes]]:
    """Any agent of the SSH user can do a chore. A new one starts as most modules do, which can then use it too."""
    start = f"/bin/sh -c {shlex.quote(launching.command(_USUAL_PYTHON) + ' && sleep 0')}"
    return agents.ask(agents.any_of_family(target(connection, start, start)), {**request, "behind_shell": True}, data)


def _exec_command(
    original: Function, connection: Any, cmd: str, in_data: bytes | None = None, sudoable: bool = True
) -> Any:
    """Takes Ansible's own commands, such as making a folder. A task's are sudoable, and need a terminal."""
    if not sudoable and len(in_data or b"") <= _MAX_INPUT_BYTES:
        try:
            request = {"do": "shell", "command": str(cmd)}
            if _DISCOVERY in (in_data or b""):
                request["remember"] = str(cmd)
            status, streams = _ask_any(connection, request, in_data or b"")
            return status, *streams
        except Unavailable:
            pass
        except Lost:
            if not int(connection.get_option("reconnection_retries")):
                raise AnsibleConnectionFailure(dropped(connection)) from None
    return original(connection, cmd, in_data=in_data, sudoable=sudoable)


def _exec_locally(
    original: Function, connection: Any, cmd: str, in_data: bytes | None = None, sudoable: bool = True
) -> Any:
    printed = None if sudoable else chores.without_a_shell(str(cmd))
    if printed is not None:
        return 0, printed, b""
    with turns.waiting():
        return original(connection, cmd, in_data=in_data, sudoable=sudoable)


def _put_file(original: Function, connection: Any, in_path: str, out_path: str) -> Any:
    """Leaves any failure for sftp to meet again and report."""
    with contextlib.suppress(Unavailable, Lost, OSError), open(in_path, "rb") as file:
        source = os.fstat(file.fileno())
        if source.st_size <= _MAX_FILE_BYTES:
            request = {"do": "put", "path": os.fsdecode(out_path), "mode": stat.S_IMODE(source.st_mode) & 0o777}
            if _ask_any(connection, request, file.read())[0] == 0:
                return 0, b"", b""
    return original(connection, in_path, out_path)
