"""Messages between a worker and an agent: a line of JSON, then blocks of bytes."""

from __future__ import annotations

import json
from typing import IO, Any

READY = b"opera-agent-ready\n"
# Holds the zip file for a wrapper, which is sent without it.
ZIP_VARIABLE = "_OPERA_ZIP_DATA"


def send(stream: IO[bytes], header: dict[str, Any], *blocks: bytes) -> None:
    stream.write(b"".join([json.dumps([header, [len(block) for block in blocks]]).encode(), b"\n", *blocks]))
    stream.flush()


def receive(stream: IO[bytes]) -> tuple[dict[str, Any], list[bytes]]:
    """Raises EOFError if the other side has gone."""
    line = stream.readline()
    if not line.endswith(b"\n"):
        raise EOFError
    header, sizes = json.loads(line)
    blocks = [stream.read(size) for size in sizes]
    if [len(block) for block in blocks] != sizes:
        raise EOFError
    return header, blocks
