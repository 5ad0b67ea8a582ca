"""Puts a task's result in plain words.

Text is never escaped or wrapped, so that opera can still find secrets in it.
"""

from __future__ import annotations

import re
from collections.abc import Iterator, Mapping
from typing import Any

from .events import as_text, beginning, ending, is_list

_HIDDEN = "the details are hidden by no_log"
_BOOKKEEPING = ("changed", "failed", "skipped", "invocation", "ansible_loop_var", "warnings", "deprecations")
_STREAMS = ("stderr", "module_stderr", "stdout", "module_stdout")
# Over a terminal this is all of standard error, and the cause is in standard output.
_SSH_FAREWELL = re.compile(r"(Shared c|C)onnection to \S+ closed\.")
_MAX_MESSAGE = 4000
_STREAM_LINES = 10


def shown(result: Mapping[str, Any]) -> str:
    """Returns what a debug task wants to show."""
    if "msg" in result:
        return "\n".join(_flattened("", result["msg"]))
    left_out = (*_BOOKKEEPING, result.get("ansible_loop_var"))
    values = {key: value for key, value in result.items() if key not in left_out and not key.startswith("_ansible")}
    return "\n".join(_flattened("", values))


def details(result: Mapping[str, Any]) -> str:
    """Returns all that helps to understand a failure."""
    if "censored" in result:
        return _HIDDEN
    if result.get("failed_modules"):
        return "\n".join(map(details, result["failed_modules"].values()))
    fields = [line for key in ("cmd", "rc", *_STREAMS) if result.get(key) for line in _flattened(key, result[key])]
    return "\n".join([_reason(result), *fields])


def summary(result: Mapping[str, Any]) -> str:
    """Returns why a task failed, in a few lines."""
    if "censored" in result:
        return _HIDDEN
    items = result.get("results")
    failed = [item for item in items if isinstance(item, Mapping) and item.get("failed")] if items else []
    failed += (result.get("failed_modules") or {}).values()  # those that gather facts
    if failed:
        return summary(failed[0])
    message = beginning(_reason(result), _MAX_MESSAGE)
    streams = (_SSH_FAREWELL.sub("", as_text(result.get(key) or "")).strip() for key in _STREAMS)
    printed = next(filter(None, streams), "")
    if printed and printed not in message:
        message += ": " + "\n".join(ending(printed, _MAX_MESSAGE).splitlines()[-_STREAM_LINES:])
    return message


def _reason(result: Mapping[str, Any]) -> str:
    message = "\n".join(_flattened("", result.get("msg") or result.get("reason") or "")).strip()
    if result.get("rc") and "non-zero return code" in message:
        return f"the command exited with status {result['rc']}"
    if result.get("failed_when_result") is True and not result.get("rc"):
        return "the task's failed_when condition holds" + (f" ({message})" if message else "")
    if "assertion" in result:
        return f"{message} ({as_text(result['assertion'])})"
    if not message and "attempts" in result:
        return "the task ran out of retries before its until condition held"
    if not message and "exception" in result:
        raised = [line for line in as_text(result["exception"]).splitlines() if line[:1].strip()]
        return raised[-1] if raised else ""
    # The failure carries the task's place already.
    return message.split("\n\nThe error appears to be in")[0] or "the task failed without a message"


def _flattened(path: str, value: Any) -> Iterator[str]:
    if isinstance(value, Mapping) and value:
        for key, item in value.items():
            yield from _flattened(f"{path}.{key}" if path else as_text(key), item)
    elif is_list(value) and any(isinstance(item, Mapping) or is_list(item) for item in value):
        for index, item in enumerate(value):
            yield from _flattened(f"{path}[{index}]", item)
    else:
        text = f"[{', '.join(map(as_text, value))}]" if is_list(value) else as_text(value)
        yield f"{path}: {text}" if path else text
