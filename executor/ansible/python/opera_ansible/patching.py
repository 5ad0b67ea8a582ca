"""The one way in which opera changes Ansible's behaviour."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

Function = Callable[..., Any]


def around(owner: object, name: str) -> Callable[[Function], None]:
    """Replaces owner.name by a function that gets the original as its first argument."""

    def install(replacement: Function) -> None:
        original = getattr(owner, name)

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
