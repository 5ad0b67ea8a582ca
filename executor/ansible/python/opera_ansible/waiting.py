"""Wakes Ansible when a worker reports, instead of a thousand times a second."""

from __future__ import annotations

import threading
import time
from types import SimpleNamespace
from typing import Any

from ansible import constants
from ansible.executor.task_queue_manager import FinalQueue
from ansible.plugins import strategy

from .patching import Function, around

# How long a worker that died without a word goes unnoticed.
_PATIENCE_SECONDS = 0.05


def install() -> None:
    reported = threading.Event()

    @around(FinalQueue, "get")
    def get(original: Function, *args: Any, **kwargs: Any) -> Any:
        reported.set()  # the thread that reads reports asks for one when it has filed the last
        return original(*args, **kwargs)

    def sleep(seconds: float) -> None:
        if seconds == constants.DEFAULT_INTERNAL_POLL_INTERVAL:
            reported.wait(_PATIENCE_SECONDS)
            reported.clear()
        else:
            time.sleep(seconds)

    strategy.time = SimpleNamespace(**{**vars(time), "sleep": sleep})
