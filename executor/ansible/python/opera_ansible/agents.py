"""Finds or starts an agent, and has it do one thing. A task holds its agents until it ends.

A guest is an agent behind sudo to a user other than root. Nobody can change or delete that user while it
runs, so it lasts only until a task that could try, and no longer than its operation.
"""

from __future__ import annotations

import contextlib
import os
import socket
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any, NamedTuple

from ansible import constants

from opera_agent import wire

from . import cache, launching, pool, turns

_CHECK_SECONDS = 10
_held = threading.local()


class Unavailable(Exception):
    """No agent can do this exactly. Nothing has been run."""


class Lost(Exception):
    """The agent went away after it was asked."""


class Target(NamedTuple):
    """How to get an agent. Any whose key begins with wanted will do, and a new one is filed under key."""

    launch: launching.Launch
    key: str
    wanted: str


def target(launch: launching.Launch, family: object, identity: object) -> Target:
    """Agents of one family run as the same user behind the same login. Those of one identity differ in nothing."""
    key = (_guests(launch.guest) if launch.guest else "") + cache.digest([family]) + cache.digest([identity])
    return Target(launch, key, key)


def any_of_family(exact: Target) -> Target:
    return exact._replace(wanted=exact.key[: -len(cache.digest([]))])


def ask(
    target: Target, request: dict[str, Any], data: bytes, supply: Callable[..., list[bytes]] | None = None
) -> tuple[int, list[bytes]]:
    """Returns the status and the streams of a request. supply is for the files that an agent lacks."""
    while True:
        key, agent = _held_agent(target.wanted) or _idle_agent(target.wanted) or _new_agent(target)
        try:
            reply, blocks = _exchange(agent, request, data)
            if supply and "lacks" in reply:
                reply, blocks = _exchange(agent, {}, *supply(reply["lacks"], reply["dialect"]))
        except BaseException as error:
            agent.close()
            if isinstance(error, (EOFError, ConnectionError)):
                raise Lost from error
            raise
        if "stale" not in reply:
            vars(_held)[key] = agent
            return reply["status"], blocks
        _see_off(agent)  # something that it had read has changed, so it ran nothing


def release() -> None:
    """Ends a task's hold on its agents."""
    while held := _held_agent(""):
        pool.give(*held, owner=os.getpgrp() if held[0].startswith(_guests()) else 0)


def leave_to_fork() -> None:
    """Is for a task that goes on in another process."""
    while held := _held_agent(""):
        held[1].close()


def dismiss_guests(but: str = "") -> None:
    """Returns when this operation's guests have ended, except those of one user."""
    if _guest_mark().exists():
        spared = _guests(but) if but else None
        while guest := _held_agent(_guests(), spared) or pool.take(_guests(), spared):
            _see_off(guest[1])


def _guests(user: str = "") -> str:
    return f"guest-{os.getpgrp()}-" + (cache.digest([user]) if user else "")


def _guest_mark() -> Path:
    return Path(constants.DEFAULT_LOCAL_TMP, "guests")  # lasts as long as the operation


def _see_off(agent: socket.socket) -> None:
    """The shell around an agent keeps the stream open until the agent is gone."""
    with agent, contextlib.suppress(OSError), turns.waiting():
        agent.settimeout(_CHECK_SECONDS)
        agent.shutdown(socket.SHUT_WR)
        agent.recv(1)


def _exchange(agent: socket.socket, request: dict[str, Any], *blocks: bytes) -> tuple[dict[str, Any], list[bytes]]:
    with turns.waiting(), launching.stream(agent) as stream:
        wire.send(stream, request, *blocks)
        return wire.receive(stream)


def _held_agent(prefix: str, unless: str | None = None) -> tuple[str, socket.socket] | None:
    key = next((key for key in vars(_held) if pool.matches(key, prefix, unless)), None)
    return (key, vars(_held).pop(key)) if key else None


def _idle_agent(wanted: str) -> tuple[str, socket.socket] | None:
    """Since it was last used, its host may have been restarted."""
    while idle := pool.take(wanted):
        agent = idle[1]
        agent.settimeout(_CHECK_SECONDS)
        with contextlib.suppress(EOFError, OSError, ValueError):
            if "stale" not in _exchange(agent, {"do": "check"}, b"")[0]:
                agent.settimeout(None)
                return idle
        agent.close()
    return None


def _new_agent(target: Target) -> tuple[str, socket.socket]:
    tried = Path(constants.DEFAULT_LOCAL_TMP, "no-agent-" + cache.digest([target.key]))
    if not tried.exists():
        if target.launch.guest:
            _guest_mark().touch()
        if agent := launching.start(target.launch):
            return target.key, agent
        tried.touch()
    raise Unavailable("the target has no Python 3.8 or newer that starts without a terminal")
