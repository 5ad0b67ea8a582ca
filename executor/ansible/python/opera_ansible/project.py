"""Lets a fork of the warm Ansible have its operation's own copy of a project.

Ansible resolves the paths in its settings as it is imported. The server has read
a copy of the operation's ansible.cfg, so only those paths are still to be moved.
"""

from __future__ import annotations

import functools
import logging
import os
from pathlib import Path
from typing import Any

from ansible import constants
from ansible.plugins import loader
from ansible.utils.collection_loader import AnsibleCollectionConfig

# The file of the last is read on import.
_PATH_TYPES, _IMMOVABLE = ("path", "pathspec", "pathlist"), "PLUGIN_FILTERS_CFG"


@functools.cache
def _path_settings() -> dict[str, Any]:
    definitions = constants.config.get_configuration_definitions()
    return {name: it for name, it in definitions.items() if it.get("type") in _PATH_TYPES and name != _IMMOVABLE}


@functools.cache
def movable() -> list[str]:
    """Names the settings whose paths may come from the ansible.cfg."""
    config = os.environ.get("ANSIBLE_CONFIG")
    text = Path(config).read_text(errors="replace").lower() if config else ""
    return [name for name, it in _path_settings().items() if any(entry["key"] in text for entry in it.get("ini") or [])]


def adopt(environment: dict[str, str]) -> None:
    """Makes it as if Ansible had started with these variables."""
    names = [
        name
        for name, it in _path_settings().items()
        if name in movable() or any(entry["name"] in environment for entry in it.get("env") or [])
    ]
    os.environ.update(environment)
    if config := environment.get("ANSIBLE_CONFIG"):
        constants.config._config_file = constants.CONFIG_FILE = config
        constants.config._parse_config_file()
    if "ANSIBLE_VAULT_IDENTITY_LIST" in environment:
        names += ["DEFAULT_VAULT_IDENTITY_LIST", "DEFAULT_ASK_VAULT_PASS"]
    moved = [name for name in names if _move(name)]
    for _, plugins in loader.get_all_plugin_loaders():
        if any(plugins.config is getattr(constants, name) for name in moved) and any(
            map(os.path.isdir, plugins.config)
        ):
            plugins._clear_caches()
    if "COLLECTIONS_PATHS" in moved:
        _move_collections()
    if "DEFAULT_LOG_PATH" in moved:
        _move_log()


def _move(name: str) -> bool:
    old, new = getattr(constants, name), constants.config.get_config_value(name, variables=vars(constants))
    if old == new:
        return False
    if isinstance(old, list) and isinstance(new, list):
        old[:] = new  # the loaders hold these very lists
    else:
        setattr(constants, name, new)
    return True


def _move_collections() -> None:
    finder = AnsibleCollectionConfig.collection_finder
    paths = [*filter(None, [getattr(finder, "_internal_collections", None)]), *constants.COLLECTIONS_PATHS]
    finder._n_configured_paths = type(finder)(paths, constants.COLLECTIONS_SCAN_SYS_PATH)._n_configured_paths
    finder._n_cached_collection_qualified_paths = None
    finder.set_playbook_paths([])


def _move_log() -> None:
    for handler in logging.root.handlers:
        if isinstance(handler, logging.FileHandler):
            try:
                handler.setStream(open(constants.DEFAULT_LOG_PATH, "a"))  # noqa: SIM115
            except OSError:
                logging.disable()  # Ansible too goes on without a log
