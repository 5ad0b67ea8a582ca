"""Copies what a task may change of the objects that it is given, as a fork would."""

from __future__ import annotations

import copy
import os
from typing import Any

from ansible.playbook.block import Block
from ansible.playbook.loop_control import LoopControl
from ansible.playbook.play_context import PlayContext
from ansible.playbook.task import Task

# Ansible writes evaluated values into these, and into the blocks and includes around a task.
_EVALUATED = (Task, Block, LoopControl, PlayContext)
_SIBLINGS = ("_block", "_rescue", "_always", "_ds")
_CONTAINERS = (dict, list, set)


def arguments_of(worker: Any) -> dict[str, Any]:
    """Returns those of a TaskExecutor, by name."""
    # What a task loads is not remembered for the next, which may find the file changed.
    files = _shallow(worker._loader)
    files._FILE_CACHE, files._tempfiles = dict(files._FILE_CACHE), set()
    copies: dict[int, Any] = {id(worker._loader): files}
    return {
        "host": _shallow(worker._host),
        "task": _evaluable(worker._task, copies),
        "job_vars": _data(worker._task_vars, copies),
        "play_context": _evaluable(worker._play_context, copies),
        "new_stdin": open(os.devnull) if hasattr(worker, "_save_stdin") else None,
        "loader": files,
        "shared_loader_obj": worker._shared_loader_obj,
        "final_q": worker._final_q,
        "variable_manager": worker._variable_manager,
    }


def _shallow(original: Any) -> Any:
    """copy.copy would go through Ansible's serialization."""
    twin = object.__new__(type(original))
    vars(twin).update(vars(original))
    return twin


def _evaluable(original: Any, copies: dict[int, Any]) -> Any:
    twin = _shallow(original)
    for name, value in vars(original).items():
        if id(value) in copies:
            vars(twin)[name] = copies[id(value)]
        elif isinstance(value, _EVALUATED):
            vars(twin)[name] = _evaluable(value, copies)
        elif isinstance(value, _CONTAINERS) and name not in _SIBLINGS:
            vars(twin)[name] = _data(value, copies)
    return twin


def _data(original: Any, copies: dict[int, Any]) -> Any:
    """Jinja can change a variable in place, as by `vars.ports.append(80)`."""
    if id(original) not in copies:
        twin = copies[id(original)] = original.copy() if type(original) in _CONTAINERS else copy.copy(original)
        entries = original.items() if isinstance(original, dict) else enumerate(original)
        for key, item in entries:
            if isinstance(item, _CONTAINERS):
                twin[key] = _data(item, copies)
    return copies[id(original)]
