"""Has opera decide how each of Ansible's logins is made; logins.go answers."""

from __future__ import annotations

import functools
import hashlib
import json
import os
import re
import shlex
import socket
from typing import Any

from ansible import constants
from ansible.errors import AnsibleConnectionFailure
from ansible.module_utils.common.validation import check_type_list
from ansible.plugins.action import ActionBase
from ansible.plugins.connection import ssh
from ansible.vars.manager import VariableManager

from . import turns
from .patching import Function, around, replaced
from .trail import Trail

_ARGUMENTS = ("ssh_args", "ssh_common_args", "ssh_extra_args")
_SECRETS = ("password", "private_key", "pkcs11_provider", "ssh_executable")
_RSYNC_HOST = re.compile(r"(?!rsync://)(?:\[(?:([^/]*)@)?([^/@]+)\]|(?:([^/:]*)@)?([^/:@]+)):")


class Logins:
    """Puts opera's options before the user's on each command line: ssh takes the first value of each."""

    def __init__(self, address: str, trail: Trail) -> None:
        self._address, self._trail = address, trail
        self._remembered = functools.lru_cache(maxsize=None)(self._ask)
        around(ssh.Connection, "_build_command")(self._build_command)
        around(ssh.Connection, "reset")(self._reset)
        around(ActionBase, "_execute_module")(self._execute_module)
        around(VariableManager, "get_vars")(self._get_vars)

    def _ask(self, request: str) -> Any:
        with turns.waiting(), socket.socket(socket.AF_UNIX) as opera:
            opera.connect(self._address)
            opera.sendall(request.encode())
            with opera.makefile("rb") as replies:
                reply = json.loads(replies.readline())
        if reply["refusal"]:
            raise AnsibleConnectionFailure(reply["refusal"])
        return reply

    def _access(self, host: str, arguments: list[str], port: Any = None, **login: Any) -> Any:
        config, rest = _without_config(arguments)
        request = {"host": host, "port": int(port or 0), "args": rest, "config": config, **login}
        access = self._remembered(json.dumps(request, default=str))
        self._trail.add_connection(access["socket"])
        return access

    def _build_command(self, original: Function, connection: Any, binary: str, subsystem: str, *rest: Any) -> Any:
        option = connection.get_option
        secrets = [str(option(name)) for name in _SECRETS if connection.has_option(name)]
        access = self._access(
            _host(connection),
            _split(*map(option, _ARGUMENTS)),
            option("port"),
            user=option("remote_user"),
            key_file=option("private_key_file"),
            secrets=hashlib.sha256(ascii(secrets).encode()).hexdigest(),
        )
        with replaced(connection, "_persistence_controls", lambda _: (True, True)):  # opera names the socket
            command = list(map(os.fsdecode, original(connection, binary, subsystem, *rest)))
        start, end = command.index(binary) + 1, len(command) - len(rest)
        command[start:end] = [*access["options"], *_without_config(command[start:end])[1]]
        return list(map(os.fsencode, command))

    def _reset(self, original: Function, connection: Any) -> None:
        self._ask(json.dumps({"host": _host(connection), "reset": True}))
        connection.close()

    def _execute_module(self, original: Function, action: Any, *args: Any, **kwargs: Any) -> Any:
        """The synchronize module would start an ssh of its own, which checks no key and knows no jump host."""
        name = str(args[0] if args else kwargs.get("module_name"))
        if name.rpartition(".")[2] == "synchronize" and action._connection.transport == "local":
            self._direct_rsync(kwargs.get("module_args") or {})
        return original(action, *args, **kwargs)

    def _direct_rsync(self, task: dict[str, Any]) -> None:
        options = check_type_list(task.get("rsync_opts") or [])
        remote = _RSYNC_HOST.match(str(task.get("src"))) or _RSYNC_HOST.match(str(task.get("dest")))
        if not remote or any("--rsh" in str(option) for option in options):
            return
        arguments = _split(task.get("ssh_args"), task.get("_ssh_args"))
        if task.get("private_key"):
            arguments += ["-i", os.path.expanduser(os.path.expandvars(task["private_key"]))]
        if task.get("dest_port"):
            arguments = ["-o", f"Port={task['dest_port']}", *arguments]
        access = self._access(remote[2] or remote[4], arguments, user=remote[1] or remote[3])
        shell = shlex.join(["ssh", "-S", "none", *access["options"], *_without_config(arguments)[1]])
        task["rsync_opts"] = ["--rsh=" + shlex.quote(shell), *options]

    def _get_vars(self, original: Function, manager: Any, play: Any = None, host: Any = None, **kwargs: Any) -> Any:
        """Playbooks count on ansible_user. In the inventory, opera's last resort would beat remote_user."""
        variables = original(manager, play=play, host=host, **kwargs)
        if host is None or host.name != "opera" or "ansible_user" in variables or "ansible_connection" in host.vars:
            return variables
        keyword = getattr(kwargs.get("task") or play, "remote_user", None) or constants.DEFAULT_REMOTE_USER
        if not keyword or "ansible_user" in keyword:
            setting = functools.partial(constants.config.get_config_value, plugin_type="connection", plugin_name="ssh")
            texts = [text for name in _ARGUMENTS if "{{" not in (text := setting(name, variables=variables) or "")]
            variables["ansible_user"] = self._access(host.vars["ansible_host"], _split(*texts))["user"]
        return variables


def _host(connection: Any) -> str:
    return str(connection.get_option("host") or connection._play_context.remote_addr)


def _split(*texts: str | None) -> list[str]:
    return [word for text in texts for word in shlex.split(text or "")]


def _without_config(arguments: list[str]) -> tuple[str, list[str]]:
    """Takes out -F, whose file opera makes a part of its own."""
    config, rest, words = "", [], iter(arguments)
    for word in words:
        if word.startswith("-F"):
            config = word[2:] or next(words, "")
        else:
            rest.append(word)
    return config, rest
