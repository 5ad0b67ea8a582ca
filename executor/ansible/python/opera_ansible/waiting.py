"""Wakes Ansible when a worker reports, instead of thousands of times a second."""

from __future__ import annotations

import threading
import time
from types import SimpleNamespace
from typing import Any

from ansible import constants
from ansible.executor import task_executor
from ansible.executor.task_queue_manager import FinalQueue
from ansible.plugins import strategy
from ansible.plugins.connection import ssh

from . import turns
from .patching import Function, around, audited

# How long a worker that died without a word goes unnoticed.
_PATIENCE_SECONDS = 0.05
# How long Ansible sleeps while every worker is busy, and how long it does here. A fork ends just after its report.
_ALL_BUSY_SECONDS, _ENDING_SECONDS = 0.0001, 0.004

_reported = threading.Event()
wake = _reported.set


def install() -> None:
    around(FinalQueue, "get")(_get)
    strategy.time = SimpleNamespace(**{**vars(time), "sleep": audited(_await_report)})
    task_executor.time = ssh.time = SimpleNamespace(**{**vars(time), "sleep": _sleep})


def _get(original: Function, *args: Any, **kwargs: Any) -> Any:
    wake()  # the thread that reads reports asks for one when it has filed the last
    return original(*args, **kwargs)


def _await_report(seconds: float) -> None:
    limit = {_ALL_BUSY_SECONDS: _ENDING_SECONDS, constants.DEFAULT_INTERNAL_POLL_INTERVAL: _PATIENCE_SECONDS}
    if seconds not in limit:
        _sleep(seconds)
        return
    with turns.waiting():
        _reported.wait(limit[seconds])
        _reported.clear()


def _sleep(seconds: float) -> None:
    with turns.waiting():
        time.sleep(seconds)
