"""Spares Python the compiling that it repeats at each start."""

from __future__ import annotations

import _imp
import _sre  # type: ignore[import-not-found]
import contextlib
import marshal
import re
from collections.abc import Iterator
from importlib.machinery import SourceFileLoader
from types import SimpleNamespace
from typing import Any

from . import cache, patches
from .patching import Function, audited, replaced


def _bytecode(source: bytes) -> bytes:
    def make() -> bytes:
        return marshal.dumps(compile(source, "", "exec", dont_inherit=True))

    return cache.lasting.get(["bytecode", source], make)


def _if_wanted(owner: object, name: str, function: Function) -> contextlib.AbstractContextManager[None]:
    return replaced(owner, name, audited(function)) if patches.is_wanted("compiling") else contextlib.nullcontext()


@contextlib.contextmanager
def cached_imports() -> Iterator[None]:
    """Covers the files that have no bytecode beside them: opera's, and those of some installations."""

    def source_to_code(loader: object, source: bytes, path: str, *_: object, **__: object) -> Any:
        code = marshal.loads(_bytecode(source))  # opera's own files have a new path each time
        _imp._fix_co_filename(code, path)  # type: ignore[attr-defined]
        return code

    with _if_wanted(SourceFileLoader, "source_to_code", source_to_code):
        yield


@contextlib.contextmanager
def cached_patterns() -> Iterator[None]:
    """Covers regular expressions, which Python translates in Python and then hands to _sre: a fifth of each start."""
    compiler = vars(re).get("_compiler") or vars(re)["sre_compile"]  # its name before 3.11
    translate, known, used = compiler.compile, cache.lasting.load(["patterns"]) or {}, {}
    recorder = SimpleNamespace(**vars(_sre))
    recorder.compile = lambda pattern, flags, code, *groups: (pattern, int(flags), [*map(int, code)], *groups)

    def compile_pattern(pattern: Any, flags: int = 0) -> Any:
        if type(pattern) not in (str, bytes):
            return translate(pattern, flags)
        key = (pattern, int(flags))
        with replaced(compiler, "_sre", recorder):
            used[key] = known.get(key) or translate(pattern, flags)
        return _sre.compile(*used[key])

    with _if_wanted(compiler, "compile", compile_pattern):
        yield
    if used.keys() - known.keys():
        cache.lasting.save(["patterns"], used)
