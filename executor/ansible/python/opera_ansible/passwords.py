"""Has all operations of a deployment generate the same password for the same file of the project.

By hand, the first host writes that file and the others read it. Here each has a copy of the
project, at the same time and maybe on another machine, so they derive it from a secret instead.
"""

from __future__ import annotations

import hashlib
import hmac
import os
import string
import sys
from typing import Any

from ansible.plugins.loader import lookup_loader

from .patching import Function, around

_SALT_CHARACTERS = string.ascii_letters + string.digits + "./"


def install(secret: str, root: str, top: str) -> None:
    """Files outside top, such as /dev/null, are left to Ansible."""
    if not secret:
        return
    patched: set[str] = set()

    @around(lookup_loader, "get")
    def load(original: Function, name: str, *args: Any, **kwargs: Any) -> Any:
        plugin = original(name, *args, **kwargs)
        module = type(plugin).__module__
        if (
            module.endswith(".password")
            and module not in patched
            and hasattr(sys.modules[module], "_read_password_file")
        ):
            patched.add(module)
            _derive(sys.modules[module], secret, root, top)
        return plugin


def _derive(lookup: Any, secret: str, root: str, top: str) -> None:
    file = ""

    def seed_for(purpose: str) -> str | None:
        if not file.startswith(top):
            return None
        return hmac.new(
            secret.encode(), os.fsencode(f"{purpose} {os.path.relpath(file, root)}"), hashlib.sha256
        ).hexdigest()

    @around(lookup, "_read_password_file")
    def read(original: Function, path: bytes) -> Any:
        nonlocal file
        file = os.path.abspath(os.fsdecode(path))
        return original(path)

    @around(lookup, "random_password")
    def generate(original: Function, length: int, chars: str, seed: str | None = None) -> Any:
        return original(length, chars, seed_for("password") if seed is None else seed)

    @around(lookup, "random_salt")
    def salt(_: Function, length: int = 8) -> Any:
        return lookup.random_password.__wrapped__(length, _SALT_CHARACTERS, seed_for("salt"))
