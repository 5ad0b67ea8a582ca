"""Tells whether files that a warm interpreter has read may have changed."""

from __future__ import annotations

import os
import site
import sys


class Stamp:
    """Watches the given paths, the interpreter, and the folders where its packages get installed."""

    def __init__(self, paths: list[str]) -> None:
        self._machine = os.uname()  # the platform module remembers the host's name
        self._seen: dict[str, object] = {}
        self.watch([sys.executable, *site.getsitepackages(), site.getusersitepackages(), *paths])

    def watch(self, paths: list[str]) -> None:
        self._seen.update({path: _state(path) for path in paths})

    def is_stale(self) -> bool:
        return os.uname() != self._machine or any(_state(path) != state for path, state in self._seen.items())


def _state(path: str) -> object:
    try:
        status = os.stat(os.path.expanduser(path))
    except OSError:
        return None
    return status.st_ino, status.st_mtime_ns, status.st_ctime_ns, status.st_size
