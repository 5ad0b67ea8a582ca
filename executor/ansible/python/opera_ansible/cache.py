"""Keeps what is worked out from Ansible's code: bytecode, parsed tables, packed helpers.

An entry is named after all that went into it, so it cannot go stale. It holds
nothing of an operation's inputs or results.
"""

from __future__ import annotations

import contextlib
import glob
import hashlib
import os
import pickle
import sys
import zlib
from collections.abc import Callable, Iterator
from typing import Any, TypeVar

_Value = TypeVar("_Value")
_MAX_ENTRIES = 1000
_CHECKSUM_BYTES = 4
_SHARED_WRITE = 0o022


class Cache:
    """A folder of entries. Whatever goes wrong with it only costs time."""

    def __init__(self, folder: str) -> None:
        self._folder = folder

    def get(self, key: list[object], make: Callable[[], _Value]) -> _Value:
        value: _Value | None = self.load(key)
        if value is None:
            value = make()
            self.save(key, value)
        return value

    def load(self, key: list[object]) -> Any:
        with contextlib.suppress(OSError), self._opened() as folder:
            with open(os.open(_name(key), os.O_RDONLY, dir_fd=folder), "rb") as file:
                checksum, data = file.read(_CHECKSUM_BYTES), file.read()
            if checksum == _checksum(data):
                return pickle.loads(data)
        return None

    def save(self, key: list[object], value: object) -> None:
        """Writes in place, so that a kill leaves no temporary file. The checksum tells a torn entry."""
        data = pickle.dumps(value)
        with contextlib.suppress(OSError), self._opened() as folder:
            _trim(folder)
            with open(os.open(_name(key), os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600, dir_fd=folder), "wb") as file:
                file.write(_checksum(data) + data)

    def is_usable(self) -> bool:
        with contextlib.suppress(OSError), self._opened() as folder:
            return os.access(".", os.W_OK, dir_fd=folder)
        return False

    @contextlib.contextmanager
    def _opened(self) -> Iterator[int]:
        """Entries are run as code, so nobody else may be able to write them."""
        _make_own(self._folder)
        folder = os.open(self._folder, os.O_RDONLY | os.O_DIRECTORY)
        try:
            status = os.fstat(folder)
            if status.st_uid != os.geteuid() or status.st_mode & _SHARED_WRITE:
                raise PermissionError
            yield folder
        finally:
            os.close(folder)


def _make_own(folder: str) -> None:
    """Makes nothing in another user's folder, as root would under `sudo -E`."""
    if not os.path.exists(folder):
        parent = os.path.dirname(folder)
        _make_own(parent)
        if os.stat(parent).st_uid != os.geteuid():
            raise PermissionError
        with contextlib.suppress(FileExistsError):
            os.mkdir(folder, 0o700)


def _trim(folder: int) -> None:
    names = os.listdir(folder)
    if len(names) >= _MAX_ENTRIES:
        names.sort(key=lambda name: os.stat(name, dir_fd=folder).st_mtime)
        for oldest in names[: -_MAX_ENTRIES // 2]:
            os.unlink(oldest, dir_fd=folder)


def _checksum(data: bytes) -> bytes:
    return zlib.crc32(data).to_bytes(_CHECKSUM_BYTES, "big")


def digest(parts: list[object]) -> str:
    whole = hashlib.sha256()
    for part in parts:
        data = part if isinstance(part, bytes) else ascii(part).encode()
        whole.update(b"%d:%b" % (len(data), data))
    return whole.hexdigest()


def _name(key: list[object]) -> str:
    return digest([_MAKER, *key])


def _own_sources() -> Iterator[bytes]:
    for path in sorted(glob.glob(os.path.join(glob.escape(os.path.dirname(__file__)), "*.py"))):
        with open(path, "rb") as file:
            yield file.read()


def _users_cache() -> Cache | None:
    parent = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    cache = Cache(os.path.join(parent, "opera", "ansible"))
    return cache if os.path.isabs(parent) and cache.is_usable() else None


_MAKER = digest([sys.version, sys.flags.optimize, sys.prefix, *_own_sources()])
# This one lasts as long as the server, and the other from command to command.
passing = Cache(os.path.abspath("cache"))
lasting = _users_cache() or passing
