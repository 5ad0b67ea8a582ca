"""Lets only one thread at a time run Ansible's code, which is not made for more.

A thread gives up its turn only while it waits, so no other sees it halfway through anything else.
"""

from __future__ import annotations

import contextlib
import os
import threading
from collections.abc import Iterator

_turn = threading.Lock()
_mine = threading.local()


def take() -> None:
    if not getattr(_mine, "turn", False):
        _turn.acquire()
        _mine.turn = True


def give_up() -> None:
    _mine.turn = False
    _turn.release()


@contextlib.contextmanager
def waiting() -> Iterator[None]:
    """Lets the other threads run for the length of a with block."""
    had_turn = getattr(_mine, "turn", False)
    if had_turn:
        give_up()
    try:
        yield
    finally:
        if had_turn:
            take()


os.register_at_fork(after_in_child=lambda: vars(_mine).clear())  # a fork has no other thread
