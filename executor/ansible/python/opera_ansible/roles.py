"""Lets a play run some tasks of a role alone, as playbooks/opera-role-part.yaml asks."""

from __future__ import annotations

from typing import Any

from ansible.playbook.role import Role

from .patching import Function, around, replaced


def leave_out_dependencies(play: Any) -> None:
    """The roles that the play's first one depends on still give their variables, handlers and plugins."""
    if not play.vars.get("opera_without_dependencies"):
        return
    compiled: list[object] = []

    @around(Role, "compile")
    def compile_alone(original: Function, role: Any, *args: Any, **kwargs: Any) -> Any:
        compiled.append(role)
        if len(compiled) > 1:
            return original(role, *args, **kwargs)
        with replaced(role, "get_direct_dependencies", list):
            return original(role, *args, **kwargs)
