"""Compiles a playbook's Jinja once, not for each host, item and task. From 2.19 on Ansible has its own compiler."""

from __future__ import annotations

from typing import Any

from ansible import template
from ansible.plugins import loader
from jinja2 import nodes

from .patching import Function, around

_MAX_REMEMBERED = 2000
_SETTINGS = """
    block_start_string block_end_string variable_start_string variable_end_string comment_start_string
    comment_end_string line_statement_prefix line_comment_prefix trim_blocks lstrip_blocks newline_sequence
    keep_trailing_newline autoescape optimized finalize
"""
_compiled: dict[object, Any] = {}
_folded: list[object] = []


def install() -> None:
    if hasattr(template, "AnsibleEnvironment") and hasattr(template, "JinjaPluginIntercept"):
        around(template.AnsibleEnvironment, "compile")(_compile)
        around(nodes._FilterTestCommon, "as_const")(_fold)


def _compile(original: Function, environment: Any, source: Any, *args: Any, **kwargs: Any) -> Any:
    if args or kwargs or not isinstance(source, str):
        return original(environment, source, *args, **kwargs)
    plugins = (*environment.extensions, *loader.filter_loader._extra_dirs, *loader.test_loader._extra_dirs)
    key = (type(environment), source, plugins, *(getattr(environment, name) for name in _SETTINGS.split()))
    if key in _compiled:
        return _compiled[key]
    _folded.clear()
    code = original(environment, source)
    if not _folded and len(_compiled) < _MAX_REMEMBERED:
        _compiled[key] = code
    return code


def _fold(original: Function, node: object, *args: Any, **kwargs: Any) -> Any:
    """Jinja works out `100 | random` or `'/x' is exists` as it compiles, so such code is good only once."""
    value = original(node, *args, **kwargs)
    _folded.append(node)
    return value
