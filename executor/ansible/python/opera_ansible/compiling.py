"""Spares Python the compiling that it repeats at each start."""

from __future__ import annotations

import _imp
import contextlib
import marshal
from collections.abc import Iterator
from importlib.machinery import SourceFileLoader
from typing import Any

from . import cache
from .patching import replaced


def bytecode(source: bytes, path: str) -> bytes:
    def make() -> bytes:
        return marshal.dumps(compile(source, path, "exec", dont_inherit=True))

    return cache.lasting.get(["bytecode", source, path], make)


@contextlib.contextmanager
def cached_imports() -> Iterator[None]:
    """Covers the files that have no bytecode beside them: opera's, and those of some installations."""

    def source_to_code(loader: object, source: bytes, path: str, *_: object, **__: object) -> Any:
        code = marshal.loads(bytecode(source, ""))  # opera's own files have a new path each time
        _imp._fix_co_filename(code, path)  # type: ignore[attr-defined]
        return code

    with replaced(SourceFileLoader, "source_to_code", source_to_code):
        yield
