"""Spares Ansible the parsing of its own YAML: its settings, its plugins' options, and where plugins have moved to."""

from __future__ import annotations

import contextlib
import marshal
import os
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

import jinja2
from ansible.config.manager import ConfigManager
from ansible.release import __version__ as version
from jinja2.nativetypes import NativeEnvironment

from . import cache
from .patching import Function, around, audited, replaced


def install() -> None:
    """Must come before anything else imports ansible.constants."""
    around(ConfigManager, "_read_config_yaml_file")(_read_settings)
    from ansible.utils.collection_loader import _collection_finder

    around(_collection_finder, "_meta_yml_to_dict")(_read_routing)
    with replaced(NativeEnvironment, "compile", audited(_compile_default)):
        import ansible.constants  # noqa: F401


def _read_settings(original: Function, manager: object, path: str | bytes) -> Any:
    return cache.lasting.get(["settings", Path(os.fsdecode(path)).read_bytes()], lambda: original(manager, path))


def _read_routing(original: Function, text: bytes, content_id: object) -> Any:
    return cache.lasting.get(["routing", text], lambda: original(text, content_id))


def _compile_default(environment: jinja2.Environment, source: str) -> Any:
    """The defaults of many settings are Jinja."""

    def make() -> bytes:
        return marshal.dumps(jinja2.Environment.compile(environment, source))

    return marshal.loads(cache.lasting.get(["default", jinja2.__version__, version, source], make))


@contextlib.contextmanager
def cached_options() -> Iterator[None]:
    """Is for Ansible's own plugins, whose options come from their documentation and Ansible's own fragments."""
    from ansible import constants, plugins
    from ansible.plugins.loader import PluginLoader

    original, defined, read = PluginLoader._load_config_defs, constants.config._plugins, set()
    files = sorted(Path(plugins.__file__).parent.glob("doc_fragments/*.py"))
    fragments = cache.digest([file.read_bytes() for file in files])

    def load(loader: Any, name: str, module: ModuleType, path: str) -> None:
        kind = plugins.get_plugin_class(loader.class_name)

        def parse() -> list[object]:
            original(loader, name, module, path)
            return [defined[kind][name]] if name in defined.get(kind, ()) else []

        if kind in constants.CONFIGURABLE_PLUGINS:
            key = ["options", version, kind, name, path, getattr(module, "DOCUMENTATION", ""), fragments]
            for options in cache.lasting.get(key, parse):
                constants.config.initialize_plugin_configuration_definitions(kind, name, options)
            read.add((name, module))

    with replaced(PluginLoader, "_load_config_defs", audited(load)):
        yield

    # Ansible would parse the documentation of a plugin without options again at every use.
    @around(PluginLoader, "_load_config_defs")
    def load_once(original: Function, loader: Any, name: str, module: ModuleType, path: str) -> None:
        if (name, module) not in read:
            original(loader, name, module, path)
