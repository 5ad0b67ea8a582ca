"""Tells whether files that a warm interpreter has read may have changed."""

from __future__ import annotations

import os
import site
import sys


class Stamp:
    """Watches the given paths, the interpreter, and the folders it imports from."""

    def __init__(self, paths: list[str]) -> None:
        self._paths = [sys.executable, *sys.path[1:], *site.getsitepackages(), site.getusersitepackages(), *paths]
        self._seen = self._look()

    def is_stale(self) -> bool:
        return self._look() != self._seen

    def _look(self) -> list[object]:
        return [_state(path) for path in self._paths]


def _state(path: str) -> object:
    try:
        status = os.stat(os.path.expanduser(path))
    except OSError:
        return None
    return status.st_ino, status.st_mtime_ns, status.st_ctime_ns, status.st_size
