"""What a run in diff mode adds to one in check mode: it shows how files would change."""

from __future__ import annotations

import difflib
import json
import os
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from ansible.plugins.action import ActionBase
from ansible.plugins.strategy import StrategyBase

from . import events
from .patching import Function, around

# diff.go writes this in the scratch folder.
_VOUCHED = "vouched.json"
_MAX_COMPARED = 256 << 10
_MAX_SHOWN = 64 << 10
_ASKING_ACTIONS = ("command", "shell", "raw", "script", "uri", "wait_for")
_PRIVATE_KEY = re.compile(r"-----BEGIN [A-Z ]*PRIVATE KEY")


def install(scratch: str, file_of: Callable[[Any], object]) -> bool:
    """Reports whether this is a run in diff mode."""
    if not os.path.exists(os.path.join(scratch, _VOUCHED)):
        return False
    with open(os.path.join(scratch, _VOUCHED), encoding="utf-8") as file:
        vouched = json.load(file) or []

    @around(StrategyBase, "_queue_task")
    def keep_in_check_mode(original: Function, strategy: Any, host: Any, task: Any, *rest: Any, **named: Any) -> Any:
        """A task with check_mode: false acts for real, which only a question may."""
        is_question = task.changed_when == [False] and str(task.action).rpartition(".")[2] in _ASKING_ACTIONS
        if not is_question and file_of(task) not in vouched:
            task.check_mode = True
        return original(strategy, host, task, *rest, **named)

    @around(ActionBase, "_get_diff_data")
    def name_the_file(original: Function, action: Any, destination: str, *rest: Any, **named: Any) -> Any:
        """Ansible leaves out the path of a file that is new, binary or large."""
        return {**original(action, destination, *rest, **named), "before_header": destination}

    return True


def of(task: Any, data: Any) -> Iterator[dict[str, str]]:
    """Describes each change of a task that would make some, in the form of executor.FileDiff."""
    items = [item for item in data.get("results") or [] if isinstance(item, Mapping) and item.get("changed")]
    if "censored" in data or data.get("_ansible_no_log"):
        yield {"withheld": "the task has no_log"}
    elif task.diff is not True:
        yield {"withheld": "the task has diff: false"}
    elif items and "diff" not in data:
        for item in items:
            yield from of(task, item)
    else:
        given = data.get("diff") or []
        parts = [part for part in (given if events.is_list(given) else [given]) if isinstance(part, Mapping)]
        path = data.get("dest") or data.get("path") or ""
        yield from [shown for part in parts if (shown := _described(part, path))] or [{"path": str(path)}]


def _described(part: Any, path: object) -> dict[str, str] | None:
    sides = [part.get("before"), part.get("after")]
    path = next((side["path"] for side in sides if isinstance(side, Mapping) and "path" in side), path)
    named = {"path": re.sub(r" \((content|file attributes)\)$", "", str(part.get("before_header") or path))}
    before, after = map(_text, sides)
    if "dst_binary" in part or "src_binary" in part or re.search("[\0\ud800-\udfff]", before + after):
        return {**named, "withheld": "it is binary"}
    if "dst_larger" in part or "src_larger" in part or max(len(before), len(after)) > _MAX_COMPARED:
        return {**named, "withheld": "it is too large"}
    if _PRIVATE_KEY.search(before + after):
        return {**named, "withheld": "it holds a private key"}
    hunks = list(difflib.unified_diff(_lines(before), _lines(after)))[2:]
    text = "".join(hunks) + _text(part.get("prepared"))
    if len(text) > _MAX_SHOWN:
        return {**named, "text": text[: text.rfind("\n", 0, _MAX_SHOWN) + 1], "withheld": "the rest is past 64 KiB"}
    return {**named, "text": text} if text or sides == ["", ""] else None  # a new file may be empty


def _text(side: object) -> str:
    if isinstance(side, Mapping):
        return "".join(f"{key}: {events.as_text(item)}\n" for key, item in side.items() if key != "path")
    return "" if side is None else events.as_text(side)


def _lines(text: str) -> list[str]:
    *whole, last = text.split("\n")
    return [line + "\n" for line in whole] + ([last + "\n\\ No newline at end of file\n"] if last else [])
