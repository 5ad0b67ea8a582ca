"""Spares Ansible the searches for its own plugins that it repeats for nearly every variable and filter."""

from __future__ import annotations

import functools
import glob
import os
from types import SimpleNamespace
from typing import Any

import ansible
from ansible.plugins import loader
from ansible.vars import plugins as vars_plugins

from .patching import Function, around

_ANSIBLE = os.path.dirname(ansible.__file__) + os.sep
_listing = functools.lru_cache(maxsize=None)(glob.glob)
_vars_plugins: dict[object, list[Any]] = {}
_left_to_jinja: dict[object, Any] = {}


def install() -> None:
    loader.glob = SimpleNamespace(**vars(glob))
    around(loader.glob, "glob")(_glob)
    if not hasattr(vars_plugins, "_prime_vars_loader"):  # from 2.16 on Ansible remembers them itself
        around(loader.vars_loader, "all")(_all_vars_plugins)
    around(loader.Jinja2Loader, "get_with_context")(_find_filter_or_test)


def _glob(original: Function, pattern: str) -> Any:
    return [*_listing(pattern)] if pattern.startswith(_ANSIBLE) else original(pattern)


def _folders(plugins: Any) -> object:
    """A playbook or a role may add one."""
    return (*plugins.config, *plugins._extra_dirs)


def _all_vars_plugins(original: Function, *args: Any, **kwargs: Any) -> Any:
    if args or kwargs:
        return original(*args, **kwargs)
    key = _folders(loader.vars_loader)
    found = _vars_plugins.get(key) or [*original()]
    if all(plugin._original_path.startswith(_ANSIBLE) for plugin in found):  # the user's may count on being new
        _vars_plugins[key] = found
    return found


def _find_filter_or_test(original: Function, plugins: Any, name: str, *args: Any, **kwargs: Any) -> Any:
    """Ansible tries each of its files before it leaves a name such as `default` to Jinja."""
    key = (plugins.type, name, _folders(plugins))
    found = _left_to_jinja.get(key) or original(plugins, name, *args, **kwargs)
    if found.object is None and "." not in name:
        _left_to_jinja[key] = found
    return found
