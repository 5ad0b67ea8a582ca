"""Does once, in the server, the work that is the same for every ansible-playbook.

Only Ansible's own plugins are imported. A loader forgets them as soon as the
user or an operation has a folder with plugins of its kind, and searches afresh.
"""

from __future__ import annotations

import contextlib
import importlib
import os
import sys
import threading
from typing import Any

import ansible.cli.playbook
import jinja2
from ansible import constants
from ansible.plugins import get_plugin_class, loader
from ansible.utils.ssh_functions import check_for_controlpersist

from . import patches, project, tables, versions
from .patching import Function, around, replaced

_ALL_PLUGINS = ("become", "callback", "connection", "filter", "shell", "test", "vars")
_SOME_PLUGINS = {
    "action": "assert command copy debug fail gather_facts include_vars normal set_fact set_stats shell template",
    "cache": "memory",
    "inventory": "auto host_list ini script yaml",
    "lookup": "config env file items template",
    "strategy": "linear",
}
_IMPORTED_ON_FIRST_USE = """
    ansible.modules ansible.playbook.handler ansible.playbook.handler_task_include ansible.playbook.role_include
    ansible.executor.discovery ansible_collections.ansible.builtin.plugins.action
    ansible_collections.ansible.builtin.plugins.modules ansible_collections.ansible.builtin.plugins.filter
    multiprocessing.popen_fork multiprocessing.synchronize encodings.cp437
"""


def relative_setting() -> str:
    """Names a setting that Ansible has resolved against the server's folder, not the operation's."""
    folder, settings = os.getcwd(), {**vars(constants), "PYTHONPATH": sys.path}
    fixed = [name for name in settings if name.isupper() and name not in (*project.movable(), "CONFIG_FILE")]
    return next((name for name in fixed if folder in str(settings[name])), "")


def collection_roots() -> list[str]:
    """Ansible looks only once whether these exist."""
    return [os.path.join(path, "ansible_collections") for path in constants.COLLECTIONS_PATHS]


def run() -> None:
    asking_ssh = threading.Thread(target=check_for_controlpersist, args=["ssh"])  # it remembers the answer
    asking_ssh.start()
    if hasattr(loader, "init_plugin_loader"):
        loader.init_plugin_loader()
        ansible.cli.init_plugin_loader = lambda *_: None
    from . import (  # noqa: F401
        host_facts,
        modules,
        payloads,
        plugin_lists,
        remote,
        reporter,
        templates,
        unforked,
        waiting,
    )

    with tables.cached_options() if patches.is_wanted("tables") else contextlib.nullcontext():
        _load_builtin_plugins()
    for name in _IMPORTED_ON_FIRST_USE.split():
        with contextlib.suppress(ImportError):
            importlib.import_module(name)
    for trim_blocks in (False, True):
        jinja2.Environment(trim_blocks=trim_blocks).from_string("{{ 0 }}")  # builds the lexer
    asking_ssh.join()
    _let_plugins_be_overridden()
    waiting.install()
    delicate = (host_facts, plugin_lists, templates, unforked) if versions.is_known() else ()
    for part in (modules, payloads, remote, *delicate):
        if patches.is_wanted(part.__name__.rpartition(".")[2]):
            part.install()


def _load_builtin_plugins() -> None:
    loaders = {kind: getattr(loader, kind + "_loader") for kind in (*_ALL_PLUGINS, *_SOME_PLUGINS, "module")}
    with contextlib.ExitStack() as stack:
        for plugins in (*loaders.values(), loader.fragment_loader):
            plugins._clear_caches()
            stack.enter_context(replaced(plugins, "config", []))
        for kind in _ALL_PLUGINS:
            list(loaders[kind].all() if kind in ("filter", "test") else loaders[kind].all(class_only=True))
        for kind, names in _SOME_PLUGINS.items():
            for name in names.split():
                loaders[kind].get(name, class_only=True)
        for plugins in loaders.values():
            plugins.has_plugin("ping")  # any search lists the folders
    # From 2.16 on this one takes a filled cache to mean that it has made its instances.
    loader.vars_loader._clear_caches()
    unaware = [*loaders.values(), loader.fragment_loader]

    def notice_the_users_plugins() -> None:
        for plugins in [plugins for plugins in unaware if any(map(os.path.isdir, plugins.config))]:
            plugins._clear_caches()
            unaware.remove(plugins)

    os.register_at_fork(after_in_child=notice_the_users_plugins)


def _let_plugins_be_overridden() -> None:
    """A loader takes any imported module of the right name, whichever file it wanted."""
    preloaded = {id(module) for module in sys.modules.values()}

    @around(loader.PluginLoader, "_load_module_source")
    def load(original: Function, plugins: Any, *args: Any, **kwargs: Any) -> Any:
        module = original(plugins, *args, **kwargs)
        if id(module) not in preloaded or os.path.samefile(module.__file__, kwargs.get("path") or args[-1]):
            return module
        del sys.modules[module.__name__]
        options = constants.config._plugins.get(get_plugin_class(plugins.class_name), {})
        options.pop(module.__name__.rpartition(".")[2], None)
        return original(plugins, *args, **kwargs)
