"""Tells opera what Ansible decrypts, so that it can mask that. vault.go reads the file."""

from __future__ import annotations

import contextlib
import json
import os
import re
from collections.abc import Iterator
from typing import Any

import yaml
from ansible import context
from ansible.errors import AnsibleError
from ansible.parsing.vault import VaultLib, is_encrypted_file

from .patching import Function, around

_DECRYPTED, _SUPERSEDED = "decrypted.jsonl", "superseded.json"
_MAX_SEARCHED = 1 << 20
_NO_SECRET = re.compile(r"(?i)|~|null|true|false|yes|no|on|off")


def install(scratch: str) -> None:
    told: set[bytes] = set()

    @around(VaultLib, "decrypt_and_get_vault_id")
    def tell(original: Function, *given: Any, **named: Any) -> Any:
        """This also runs in workers, which must keep off the channel."""
        decrypted = original(*given, **named)
        if decrypted[0] not in told and len(decrypted[0]) <= _MAX_SEARCHED:
            told.add(decrypted[0])
            with open(os.path.join(scratch, _DECRYPTED), "ab", buffering=0) as file:
                file.write(json.dumps(_secrets(decrypted[0].decode(errors="replace"))).encode() + b"\n")
        return decrypted


def catch_up(loader: Any, scratch: str) -> None:
    """Ansible reads the inventory, the playbook and its roles before it loads a callback.

    What has been superseded it never reads.
    """
    if not loader._vault.secrets:
        return
    with contextlib.suppress(FileNotFoundError), open(os.path.join(scratch, _SUPERSEDED), encoding="utf-8") as earlier:
        for ciphertext in json.load(earlier):
            with contextlib.suppress(AnsibleError):
                loader._vault.decrypt(ciphertext.encode())
    paths = set(loader._FILE_CACHE)
    for source in context.CLIARGS.get("inventory") or []:
        paths.add(source)
        for folder, folders, names in os.walk(source):
            folders[:] = set(folders) - {"group_vars", "host_vars"}
            paths.update(os.path.join(folder, name) for name in names)
    for path in paths:
        with contextlib.suppress(OSError, AnsibleError), open(path, "rb") as file:
            if is_encrypted_file(file, count=len("$ANSIBLE_VAULT")):
                loader._vault.decrypt(file.read())


def _secrets(text: str) -> list[str]:
    """Returns a vault's text and, if that is a file of variables or an inventory, their values."""
    values = [match[1] for match in re.findall(r"""(?:^|\s)\w+=(["']?)(.+?)\1(?=\s|$)""", text)]
    with contextlib.suppress(yaml.YAMLError, RecursionError):
        values += _values(yaml.compose(text, yaml.BaseLoader))
    return [text, *(value for value in values if not _NO_SECRET.fullmatch(value))]


def _values(node: Any) -> Iterator[str]:
    if isinstance(node, yaml.ScalarNode):
        yield node.value
    elif node is not None:
        for entry in node.value:
            yield from _values(entry[1] if isinstance(node, yaml.MappingNode) else entry)
