"""The one way in which opera changes Ansible's behaviour. patches.py lists the changes."""

from __future__ import annotations

import functools
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

Function = Callable[..., Any]

_AUDIT = os.environ.get("OPERA_PATCH_AUDIT", "")


def audited(patch: Function) -> Function:
    """If the tests ask, notes in their file that a patch is in place, and whenever it is reached."""
    if not _AUDIT:
        return patch

    def note(event: str) -> None:
        with open(_AUDIT, "a") as audit:
            audit.write(f"{event} {patch.__module__.rpartition('.')[2]}.{patch.__name__}\n")

    def noting(*args: Any, **kwargs: Any) -> Any:
        note("reached")
        return patch(*args, **kwargs)

    note("made")
    return noting


def around(owner: object, name: str) -> Callable[[Function], None]:
    """Replaces owner.name by a function that gets the original as its first argument."""

    def install(replacement: Function) -> None:
        original, replacement = getattr(owner, name), audited(replacement)

        @functools.wraps(original)
        def patched(*args: Any, **kwargs: Any) -> Any:
            return replacement(original, *args, **kwargs)

        setattr(owner, name, patched)

    return install


@contextmanager
def replaced(owner: object, name: str, value: object) -> Iterator[None]:
    """Replaces owner.name for the length of a with block."""
    original = getattr(owner, name)
    setattr(owner, name, value)
    try:
        yield
    finally:
        setattr(owner, name, original)
