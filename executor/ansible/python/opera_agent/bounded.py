"""A bound on a command's output, all of which Ansible would hold in memory several times over."""

from __future__ import annotations

import subprocess
from typing import Any

_MAX_OUTPUT_BYTES = 64 << 20
_CHUNK_BYTES = 16 << 20


class BoundedPopen(subprocess.Popen):  # type: ignore[type-arg]
    """Kills a command that prints too much, and raises failure."""

    failure: type[BaseException] = SystemExit

    def bound(self) -> None:
        self.stdout, self.stderr = _Pipe(self.stdout, self), _Pipe(self.stderr, self)  # type: ignore[assignment]

    def check(self, printed: int) -> None:
        if printed > _MAX_OUTPUT_BYTES:
            self.kill()
            raise self.failure("the command printed more than the limit of 64 MiB; send its output to a file")


class _Pipe:
    def __init__(self, pipe: Any, process: BoundedPopen) -> None:
        self._pipe, self._process, self._total = pipe, process, 0

    def __getattr__(self, name: str) -> Any:
        return getattr(self._pipe, name)

    def read(self, size: int = _CHUNK_BYTES) -> Any:
        chunk = self._pipe.read(size)
        self._total += len(chunk or b"")
        self._process.check(self._total)
        return chunk
