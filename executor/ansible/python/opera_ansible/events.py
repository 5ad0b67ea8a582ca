"""The channel to opera: one JSON object a line; report.go reads it."""

from __future__ import annotations

import datetime
import json
import math
import os
import threading
from collections.abc import Mapping, Sequence, Set
from typing import Any

DESCRIPTOR = 3
_MAX_OUTPUT_BYTES = 16 << 20
_MAX_TEXT = 1 << 20
_lock = threading.Lock()


def send(**event: object) -> None:
    line = json.dumps(event).encode() + b"\n"
    with _lock, open(DESCRIPTOR, "wb", closefd=False) as channel:
        channel.write(line)


def log(text: str, kind: str = "output") -> None:
    if len(text) > _MAX_TEXT:
        text = beginning(text, _MAX_TEXT) + "\n(cut at the limit of 1 MiB for one message)"
    send(line={"kind": kind, "text": text})


def beginning(text: str, limit: int) -> str:
    """Cuts between lines, or else between words: opera would not know half a secret, and so not mask it."""
    if len(text) <= limit:
        return text
    return text[:limit].rpartition("\n")[0] or text[:limit].rpartition(" ")[0]


def ending(text: str, limit: int) -> str:
    return beginning(text[::-1], limit)[::-1]


def hide_from_children() -> None:
    os.set_inheritable(DESCRIPTOR, False)


class Outputs:
    """Sends each result as soon as it is set, so that no kill can lose it."""

    def __init__(self) -> None:
        self._sizes: dict[object, int] = {}

    def set(self, name: object, value: object) -> None:
        entry = _encoded({name: value})
        size = len(json.dumps(entry))
        if sum(self._sizes.values()) - self._sizes.get(name, 0) + size > _MAX_OUTPUT_BYTES:
            send(overflow=True)
        else:
            self._sizes[name] = size
            send(outputs=entry)


def _encoded(value: Any) -> object:
    """Returns the JSON form of executor.Values."""
    if value is None or isinstance(value, (bool, int)):
        return value
    if isinstance(value, float):
        return value if math.isfinite(value) else {"$float": str(float(value))}
    if isinstance(value, Mapping):
        return {_key(key): _encoded(item) for key, item in value.items()}
    return [_encoded(item) for item in value] if is_list(value) else as_text(value)


def _key(key: object) -> str:
    text = as_text(key)
    return "$" + text if text.startswith("$") else text


def is_list(value: object) -> bool:
    """Tells lists from text, which a vault's encrypted strings also are."""
    return isinstance(value, (Sequence, Set)) and not isinstance(value, bytes) and not hasattr(value, "splitlines")


def as_text(value: object) -> str:
    if value is None or isinstance(value, bool):
        return json.dumps(value)
    if isinstance(value, bytes):
        return value.decode(errors="replace")
    if isinstance(value, (datetime.date, datetime.time)):
        return value.isoformat()
    return str(value)
