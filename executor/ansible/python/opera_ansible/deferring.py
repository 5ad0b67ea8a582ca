"""Leaves large libraries that few playbooks need to be imported when they are used."""

from __future__ import annotations

import importlib.util
import sys
from typing import Any

from ansible import constants
from ansible.release import __version__ as version

from .patching import Function, around, replaced

_RARE_CONNECTIONS = frozenset(("paramiko_ssh", "psrp", "winrm"))


def install() -> None:
    """Must come before ansible.cli is imported."""
    has_vault = constants.DEFAULT_VAULT_PASSWORD_FILE or constants.DEFAULT_VAULT_IDENTITY_LIST
    if not has_vault and version < "2.19":  # from then on SSH needs it too
        _defer_cryptography()
    _defer_rare_connections()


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


def _defer_rare_connections() -> None:
    """Ansible loads all of its own ahead of time. These now load as those of a collection do."""
    from ansible.plugins import loader

    skipped = loader._PLUGIN_FILTERS.copy()
    skipped[loader.connection_loader.package] = _RARE_CONNECTIONS

    @around(loader.connection_loader, "all")
    def common(original: Function, *args: Any, **kwargs: Any) -> Any:
        if not kwargs.get("class_only"):
            return original(*args, **kwargs)
        with replaced(loader, "_PLUGIN_FILTERS", skipped):
            return list(original(*args, **kwargs))
