"""Finds or starts an agent, and has it do one thing."""

from __future__ import annotations

import contextlib
import hashlib
import json
import os
import shlex
import socket
import subprocess
from pathlib import Path
from typing import IO, Any, NamedTuple, cast

from ansible import constants

import opera_agent
from opera_agent import importer, wire

from . import payloads, pool

_SERVER = os.getpid()
_START_SECONDS = 20
_CHECK_SECONDS = 10


def _source(name: str) -> str:
    return Path(opera_agent.__file__).with_name(name + ".py").read_text()


_BOOTSTRAP = _source("bootstrap").encode()
_IN_IMPORT_ORDER = ("wire", "stamp", "login", "bounded", "adjustments", "importer", "child", "ending", "agent")
_MODULES = [("opera_agent", ""), *((f"opera_agent.{name}", _source(name)) for name in _IN_IMPORT_ORDER)]


class Unavailable(Exception):
    """No agent can do this exactly. Nothing has been run."""


class Lost(Exception):
    """The agent went away after it was asked."""


class Target(NamedTuple):
    """How to start an agent, and all that another must share to stand in for it."""

    argv: list[Any]
    identity: list[object]


def command(interpreter: str) -> str:
    """Returns the shell command that becomes an agent. Its folder must not shadow any import."""
    code = f"import sys; sys.path = list(filter(None, sys.path)); exec(sys.stdin.buffer.read({len(_BOOTSTRAP)}))"
    return shlex.join([interpreter, "-c", code])


def ask(target: Target, request: dict[str, Any], data: bytes) -> tuple[int, list[bytes]]:
    """Returns the status and the streams of a request."""
    key = hashlib.sha256(ascii(target.identity).encode()).hexdigest()
    with _idle_agent(key) or _new_agent(target, key) as agent:
        agent.settimeout(None)
        try:
            with _stream(agent) as stream:
                wire.send(stream, request, data)
                reply, blocks = wire.receive(stream)
                if "compile" in reply:
                    wire.send(stream, {}, *_compiled(reply["compile"], reply["dialect"]))
                    reply, blocks = wire.receive(stream)
        except (EOFError, ConnectionError) as error:
            raise Lost from error
        pool.give(key, agent)
    return reply["status"], blocks


def _compiled(digests: dict[str, str], dialect: str) -> list[bytes]:
    """An agent keeps nothing on its host, so it asks for the bytecode of files that are new to it."""
    return [payloads.bytecode(*file) if dialect == importer.DIALECT else b"" for file in digests.items()]


def _idle_agent(key: str) -> socket.socket | None:
    """An agent answers the check only if it is still reachable and nothing it has read has changed."""
    while agent := pool.take(key):
        agent.settimeout(_CHECK_SECONDS)
        with contextlib.suppress(EOFError, OSError, ValueError), _stream(agent) as stream:
            wire.send(stream, {"do": "check"})
            wire.receive(stream)
            return agent
        agent.close()
    return None


def _new_agent(target: Target, key: str) -> socket.socket:
    tried = Path(constants.DEFAULT_LOCAL_TMP, "no-agent-" + key)  # lasts as long as the operation
    if not tried.exists():
        agent, theirs = socket.socketpair()
        agent.settimeout(_START_SECONDS)
        with contextlib.suppress(OSError, subprocess.SubprocessError), _stream(agent) as stream:
            with theirs:
                # In the server's group it outlives this operation, but not opera.
                subprocess.Popen(
                    target.argv,
                    stdin=theirs.fileno(),
                    stdout=theirs.fileno(),
                    stderr=subprocess.DEVNULL,
                    cwd="/",
                    preexec_fn=lambda: os.setpgid(0, _SERVER),
                )
            agent.sendall(_BOOTSTRAP + json.dumps(_MODULES).encode() + b"\n")
            if wire.READY in stream:
                return agent
        agent.close()
        tried.touch()
    raise Unavailable("the target has no Python 3.8 or newer that starts without a terminal")


def _stream(agent: socket.socket) -> IO[bytes]:
    return cast("IO[bytes]", agent.makefile("rwb"))
