"""Runs Ansible's modules in a warm agent on the target, where that is exact.

Ansible builds the module as it does for pipelining. Instead of a new Python
behind a new shell, sudo and ssh, an agent that was started behind
them once runs it. If there is no such agent, the module is run the plain way.
"""

from __future__ import annotations

import os
import re
import shlex
from typing import Any

from ansible import constants
from ansible.errors import AnsibleConnectionFailure, AnsibleError
from ansible.executor.task_executor import TaskExecutor
from ansible.module_utils.common.text.converters import to_bytes
from ansible.plugins.action import ActionBase
from ansible.plugins.connection import local, ssh
from ansible.utils.display import Display

from . import agents, launching, remote
from .agents import Lost, Target, Unavailable
from .launching import Launch, Sudo
from .parcels import Parcel
from .patching import Function, around, replaced

# report.go turns a line that starts so into a note.
_NOTE = "[opera] "
_SUDO_FLAGS = {"-H", "-S", "-n", "-E"}
_KILLED = 137
# Python reads these as it starts, which an agent has done already.
_STARTUP_VARIABLE = re.compile(r"(_?PYTHON|LD_|DYLD_|LC_|OPENSSL_).*|LANG|HOME")
_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)=(.*)", re.DOTALL | re.ASCII)
_FULL_PATH = re.compile(r"/[\w./@+-]+")


def install() -> None:
    ActionBase._opera_warm = False
    around(ActionBase, "_execute_module")(_execute_module)
    around(ActionBase, "_is_pipelining_enabled")(_is_pipelining_enabled)
    around(ActionBase, "_low_level_execute_command")(_low_level_execute_command)
    around(ActionBase, "_configure_module")(_configure_module)
    around(TaskExecutor, "run")(_run_task)


def _execute_module(original: Function, action: Any, *args: Any, **kwargs: Any) -> Any:
    try:
        _check_task(action, kwargs.get("wrap_async", False))
        if _root_would_make_remote_tmp(action):
            action._make_tmp_path()  # as the SSH user, whom root would lock out of it
        with replaced(action, "_opera_warm", True):
            return original(action, *args, **kwargs)
    except Unavailable as reason:
        Display().display(f"{_NOTE}plain module, because {reason}")
    return original(action, *args, **kwargs)


def _check_task(action: Any, is_async: bool) -> None:
    connection = action._connection
    if type(connection) not in (local.Connection, ssh.Connection) or connection._shell.SHELL_FAMILY != "sh":
        raise Unavailable("the connection is neither local nor SSH to a POSIX shell")
    if is_async or action._task.async_val:
        raise Unavailable("the task is asynchronous")
    if constants.DEFAULT_KEEP_REMOTE_FILES:
        raise Unavailable("keep_remote_files is set")


def _root_would_make_remote_tmp(action: Any) -> bool:
    """A module that is given no folder makes one in remote_tmp. In root's own home that does no harm."""
    become = action._connection.become
    if not become or action._connection._shell.tmpdir or action._is_pipelining_enabled("new"):
        return False
    sets_home = become.name == "sudo" and "-H" in (become.get_option("become_flags") or "").split()
    return not (sets_home and action.get_shell_option("remote_tmp", "").startswith("~/"))


def _is_pipelining_enabled(original: Function, action: Any, module_style: str, wrap_async: bool = False) -> Any:
    return (action._opera_warm and module_style == "new") or original(action, module_style, wrap_async)


def _configure_module(original: Function, action: Any, *args: Any, **kwargs: Any) -> Any:
    built = original(action, *args, **kwargs)
    action._opera_module = built[-1], kwargs.get("module_args") or {}  # its file, and its arguments
    return built


def _low_level_execute_command(
    original: Function, action: Any, cmd: str, sudoable: bool = True, in_data: Any = None, *args: Any, **kwargs: Any
) -> Any:
    if not (action._opera_warm and sudoable and in_data):
        if sudoable:
            agents.dismiss_guests()
        return original(action, cmd, sudoable, in_data, *args, **kwargs)
    parcel = Parcel(in_data, *action._opera_module)
    environment, interpreter = _parsed(cmd)
    connection = action._connection

    def exec_command(start: str, **_: object) -> tuple[int, bytes, bytes]:
        return _run(connection, start, parcel, environment)

    # Ansible wraps the agent's command in sudo and a shell, as it would the module's.
    with replaced(connection, "exec_command", exec_command):
        return original(action, launching.command(interpreter))


def _run_task(original: Function, executor: Any) -> Any:
    try:
        return original(executor)
    finally:
        agents.release()


def _parsed(command: str) -> tuple[dict[str, str], str]:
    """Splits "NAME=value ... interpreter"."""
    words, environment = shlex.split(command), {}
    while words and (assignment := _ASSIGNMENT.fullmatch(words[0])):
        environment[assignment[1]] = assignment[2]
        del words[0]
    if len(words) != 1 or not _FULL_PATH.fullmatch(words[0]):
        raise Unavailable("the interpreter is not given by its full path alone")
    if names := ", ".join(filter(_STARTUP_VARIABLE.fullmatch, environment)):
        raise Unavailable(f"the task sets {names}")
    return environment, words[0]


def _run(connection: Any, start: str, parcel: Parcel, environment: dict[str, str]) -> tuple[int, bytes, bytes]:
    is_local = type(connection) is local.Connection
    request = {**parcel.request, "environment": environment, "behind_shell": not is_local}
    sudo, identity = _sudo(connection.become, start)
    if is_local:
        target = _local_target(Launch(["/bin/sh", "-c", start], sudo=sudo), identity, connection, request)
    else:
        target = remote.target(connection, start, identity, sudo)
    if not parcel.request["is_resident"]:  # those that are start no program of the user's
        agents.dismiss_guests(but=target.launch.guest)
    try:
        status, (stdout, stderr) = agents.ask(target, request, parcel.program, parcel.supply)
    except launching.WrongPassword:
        raise AnsibleError("Incorrect sudo password") from None  # a second try would count towards a lock-out
    except Lost:
        if is_local:
            return _KILLED, b"", b"the module's interpreter was killed"
        if int(connection.get_option("reconnection_retries")):
            raise Unavailable("the connection dropped, and Ansible is set to try again") from None
        raise AnsibleConnectionFailure(remote.dropped(connection)) from None
    return status, stdout, stderr


def _local_target(launch: Launch, identity: str, connection: Any, request: dict[str, Any]) -> Target:
    """Also tells the request where to run. A guest may not enter that folder, and so starts in it."""
    folder = os.path.abspath(os.fsdecode(connection.cwd or "."))
    request["group"] = os.getpgrp()
    if launch.guest:
        launch = launch._replace(folder=folder)
    else:
        request["folder"] = folder
    inherited = sorted(item for item in os.environ.items() if item[0] != "PWD")
    return agents.target(launch, launch.folder, [identity, inherited])


def _sudo(become: Any, start: str) -> tuple[Sudo | None, str]:
    """Also returns the command's identity: it has the password, and not the random text that marks sudo's output."""
    if not (become and become.success and become.success in start):
        return None, start
    if become.name != "sudo" or set((become.get_option("become_flags") or "").split()) - _SUDO_FLAGS:
        raise Unavailable("become is more than sudo with its usual flags")
    password = to_bytes(become.get_option("become_pass") or "")
    sudo = Sudo(str(become.get_option("become_user") or "root"), to_bytes(become.prompt or ""), password)
    return sudo, start.replace(become._id, "") + password.hex()
