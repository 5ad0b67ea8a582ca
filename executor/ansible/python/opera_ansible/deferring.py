"""Leaves what few playbooks need, and takes long to import, until it is used."""

from __future__ import annotations

import importlib.util
import sys
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

from ansible import constants
from ansible.release import __version__ as version

from .patching import Function, around, replaced


def install() -> None:
    """Must come before ansible.cli is imported."""
    has_vault = constants.DEFAULT_VAULT_PASSWORD_FILE or constants.DEFAULT_VAULT_IDENTITY_LIST
    if not has_vault and version < "2.19":  # from then on SSH needs it too
        _defer_cryptography()
    _defer_plugins("connection", "paramiko_ssh", "psrp", "winrm")
    _defer_plugins("callback", "junit")
    _defer_module("ansible.module_utils.facts.default_collectors")
    _defer_toml()


def _defer_cryptography() -> None:
    """The vault does without it until it makes a cipher, and then gets the names that it could not import."""
    if "cryptography" in sys.modules:
        return
    sys.modules["cryptography"] = None  # type: ignore[assignment]
    try:
        from ansible.parsing import vault
    finally:
        del sys.modules["cryptography"]

    @around(vault.VaultAES256, "__init__")
    def make_cipher(original: Function, cipher: object) -> None:
        if not vault.HAS_CRYPTOGRAPHY:
            whole = importlib.util.module_from_spec(vault.__spec__)
            vault.__loader__.exec_module(whole)
            del vault.HAS_CRYPTOGRAPHY, vault.CRYPTOGRAPHY_BACKEND
            vars(vault).update(vars(whole) | vars(vault))
        original(cipher)


def _defer_toml() -> None:
    """Ansible loads all inventory plugins before it tries the first. This one comes last."""
    from ansible.inventory.manager import InventoryManager

    @around(InventoryManager, "_fetch_inventory_plugins")
    def fetch(original: Function, manager: object) -> Iterator[object]:
        *others, last = constants.INVENTORY_ENABLED or [""]
        for names in (others, [last]) if last == "toml" and "yaml" in others else (constants.INVENTORY_ENABLED,):
            with replaced(constants, "INVENTORY_ENABLED", names):
                plugins = original(manager)
            yield from plugins


def _defer_module(name: str) -> None:
    """Is for a module that is imported whole, and used only later."""
    stand_in = sys.modules[name] = ModuleType(name)

    def load(attribute: str) -> Any:
        if attribute.startswith("__"):
            raise AttributeError(attribute)
        if sys.modules[name] is stand_in:
            del sys.modules[name]
        return getattr(importlib.import_module(name), attribute)

    vars(stand_in)["__getattr__"] = load


def _defer_plugins(kind: str, *names: str) -> None:
    """Ansible loads all of its own ahead of time. These now load as those of a collection do."""
    from ansible.plugins import loader

    plugins, folder = getattr(loader, kind + "_loader"), Path(loader.__file__).with_name(kind)

    @around(plugins, "all")
    def common(original: Function, *args: Any, **kwargs: Any) -> Any:
        if not kwargs.get("class_only"):
            return original(*args, **kwargs)
        found, skipped = set(original(path_only=True)), loader._PLUGIN_FILTERS.copy()
        skipped[plugins.package] = {name for name in names if f"{folder}/{name}.py" in found}  # not the user's own
        with replaced(loader, "_PLUGIN_FILTERS", skipped):
            return list(original(*args, **kwargs))
