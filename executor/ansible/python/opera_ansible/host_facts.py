"""Spares Ansible the four walks through a host's facts that it makes whenever it gathers a task's variables."""

from __future__ import annotations

import operator
from typing import Any

from ansible.vars import manager

from .patching import Function, around

_MAX_REMEMBERED = 1000
_NO_FACTS: dict[str, object] = {}

# By a function and the identity of its argument: that argument, its keys and values then, and the result.
_remembered: dict[tuple[Function, int], tuple[object, list[object], Any]] = {}


def install() -> None:
    if hasattr(manager, "wrap_var"):  # up to 2.18
        around(manager, "wrap_var")(_once)
    around(manager, "clean_facts")(_once)
    around(manager, "namespace_facts")(_namespaced)


def _once(original: Function, facts: Any) -> Any:
    """New facts replace entries, and never change one in place. A task gets a copy of the result, or a fork."""
    if type(facts) is not dict:
        return original(facts)
    facts = facts or _NO_FACTS
    key, contents = (original, id(facts)), [*facts, *facts.values()]
    _, before, result = _remembered.get(key, (None, [], None))
    if result is None or len(before) != len(contents) or not all(map(operator.is_, before, contents)):
        _forget_what_came_of(result)
        if len(_remembered) >= _MAX_REMEMBERED:
            _remembered.clear()
        result = original(facts)
        _remembered[key] = facts, contents, result
    return result


def _forget_what_came_of(facts: object) -> None:
    for key in [key for key in _remembered if key[1] == id(facts)]:
        _forget_what_came_of(_remembered.pop(key)[-1])


def _namespaced(original: Function, facts: Any) -> Any:
    """Ansible adds the interpreter that it has discovered to these."""
    return {"ansible_facts": dict(_once(original, facts)["ansible_facts"])}
