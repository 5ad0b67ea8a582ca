"""Spares Ansible the parsing of its own YAML: its settings, and where plugins have moved to."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

from ansible.config.manager import ConfigManager

from . import cache
from .patching import Function, around


def install() -> None:
    """Must come before ansible.constants is imported."""
    around(ConfigManager, "_read_config_yaml_file")(_read_settings)
    from ansible.utils.collection_loader import _collection_finder

    around(_collection_finder, "_meta_yml_to_dict")(_read_routing)


def _read_settings(original: Function, manager: object, path: str | bytes) -> Any:
    return cache.lasting.get(["settings", Path(os.fsdecode(path)).read_bytes()], lambda: original(manager, path))


def _read_routing(original: Function, text: bytes, content_id: object) -> Any:
    return cache.lasting.get(["routing", text], lambda: original(text, content_id))
