"""Starts an agent: behind ssh, a shell and sudo, as Ansible would start a module."""

from __future__ import annotations

import contextlib
import importlib.util
import marshal
import os
import select
import shlex
import socket
import subprocess
import sys
import zlib
from pathlib import Path
from typing import IO, Any, NamedTuple, cast

import opera_agent
from opera_agent import wire

from . import cache, turns

_SERVER = os.getpid()
_START_SECONDS = 20


def _source(name: str) -> str:
    return Path(opera_agent.__file__).with_name(name + ".py").read_text()


_BOOTSTRAP = _source("bootstrap").encode()
_IN_IMPORT_ORDER = "wire stamp login bounded adjustments importer child ending chores resident agent"
_MODULES = [("opera_agent", ""), *((f"opera_agent.{name}", _source(name)) for name in _IN_IMPORT_ORDER.split())]


def _program() -> bytes:
    """Returns what bootstrap.py reads: each module as text and as bytecode, in a marshal that every Python knows."""

    def pack() -> bytes:
        codes = [
            (name, text, marshal.dumps(compile(text, f"<{name}>", "exec", dont_inherit=True)))
            for name, text in _MODULES
        ]
        return zlib.compress(marshal.dumps((importlib.util.MAGIC_NUMBER, codes), 2))

    packed = cache.lasting.get(["agent", *(text for _, text in _MODULES)], pack)
    return b"%b%d\n%b" % (_BOOTSTRAP, len(packed), packed)


class WrongPassword(Exception):
    """sudo has asked a second time."""


class Sudo(NamedTuple):
    user: str
    # What it prints to ask for a password, and the answer.
    prompt: bytes
    password: bytes


class Launch(NamedTuple):
    argv: list[Any]
    folder: str = "/"
    sudo: Sudo | None = None

    @property
    def guest(self) -> str:
        """Names the user, if sudo makes it one other than root."""
        return self.sudo.user if self.sudo and self.sudo.user != "root" else ""


def command(interpreter: str) -> str:
    """Returns the shell command that becomes an agent. Its folder must not shadow any import."""
    code = f"import sys; sys.path = list(filter(None, sys.path)); exec(sys.stdin.buffer.read({len(_BOOTSTRAP)}))"
    return shlex.join([interpreter, "-c", code])


def start(launch: Launch) -> socket.socket | None:
    """Returns the socket of a new agent, if one starts."""
    program, (agent, theirs) = _program(), socket.socketpair()
    agent.settimeout(_START_SECONDS)
    with contextlib.ExitStack() as on_failure, contextlib.suppress(OSError, subprocess.SubprocessError):
        on_failure.enter_context(agent)
        with theirs:
            process = subprocess.Popen(
                launch.argv,
                stdin=theirs.fileno(),
                stdout=theirs.fileno(),
                stderr=subprocess.PIPE if launch.sudo and launch.sudo.prompt else subprocess.DEVNULL,
                cwd=launch.folder,
                **_in_servers_group(),
            )
        with turns.waiting(), stream(agent) as replies:
            if launch.sudo and process.stderr:
                with process.stderr:
                    _answer_sudo(launch.sudo, agent, process.stderr.fileno())
            agent.sendall(program)
            if wire.READY in replies:
                agent.settimeout(None)
                on_failure.pop_all()
                return agent
    return None


def _in_servers_group() -> dict[str, Any]:
    """There an agent outlives this operation, but not opera."""
    if sys.version_info >= (3, 11):  # spares it a copy of this process
        return {"process_group": _SERVER}
    return {"preexec_fn": lambda: os.setpgid(0, _SERVER)}


def _answer_sudo(sudo: Sudo, agent: socket.socket, complaints: int) -> None:
    """Returns when sudo has let the command in, which then prints Ansible's mark. It may not ask at all."""
    said, is_answered = b"", False
    while ready := select.select([agent.fileno(), complaints], [], [], _START_SECONDS)[0]:
        printed = os.read(complaints, 1 << 16) if complaints in ready else agent.recv(1 << 16)
        said += printed
        if b"BECOME-SUCCESS-" in said:
            return
        if sudo.prompt in said:
            if is_answered:
                raise WrongPassword
            agent.sendall(sudo.password + b"\n")
            said, is_answered = b"", True
        if not printed:
            break
    raise ConnectionError


def stream(agent: socket.socket) -> IO[bytes]:
    return cast("IO[bytes]", agent.makefile("rwb"))
