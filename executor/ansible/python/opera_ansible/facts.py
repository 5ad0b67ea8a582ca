"""Carries the facts of hosts from one playbook to others; facts.go keeps them meanwhile."""

from __future__ import annotations

import json
from pathlib import Path
from typing import Any

from ansible.vars.manager import VariableManager

from .patching import Function, around


class Facts:
    """A playbook that is given an empty file of facts is there to fill it."""

    def __init__(self, scratch: str) -> None:
        self._file = Path(scratch, "facts.json")
        self._given: dict[str, Any] | None = json.loads(self._file.read_bytes()) if self._file.exists() else None
        self._gathered: dict[str, Any] = {}
        if self._given == {}:
            around(VariableManager, "set_host_facts")(self._note)

    def _note(self, original: Function, manager: Any, host: str, facts: Any) -> None:
        original(manager, host, facts)
        self._gathered.setdefault(str(host), {}).update(facts)

    def give(self, play: Any) -> None:
        while self._given:
            host, facts = self._given.popitem()
            if facts:
                play.get_variable_manager().set_host_facts(host, facts)

    def save(self) -> None:
        if self._gathered:
            self._file.write_text(json.dumps(self._gathered, default=str))
