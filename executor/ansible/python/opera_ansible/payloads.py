"""Shares between operations what Ansible works out from files that seldom change.

Entries are keyed by content, and lie in the server's folder.
"""

from __future__ import annotations

import ast
import contextlib
import functools
import hashlib
import io
import os
import pickle
import pkgutil
import tempfile
import zipfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ansible.executor import module_common
from ansible.plugins.loader import module_utils_loader
from ansible.utils.collection_loader import _collection_finder

from .patching import Function, around, replaced

_FOLDER = Path("cache").absolute()
_MAX_ENTRIES = 1000


def install() -> None:
    module_common.compile = compile  # so that it can be replaced for that module alone
    around(module_common, "recursive_finder")(_add_module_utils)
    around(_collection_finder, "_meta_yml_to_dict")(_read_collection_metadata)


def _add_module_utils(original: Function, name: str, fqn: str, source: bytes, archive: Any, *rest: Any) -> Any:
    """Ansible parses dozens of files to find a module's imports, and then compresses them."""
    folders = [folder for folder in module_utils_loader._get_paths(subdirs=False) if os.path.isdir(folder)]
    if set(folders) - {os.path.realpath(module_common._MODULE_UTILS_PATH), module_common._MODULE_UTILS_PATH}:
        return original(name, fqn, source, archive, *rest)
    key = (fqn, bytes(source), archive.compression, [getattr(argument, "module_names", None) for argument in rest])
    entry = _load(key)
    if entry is None or not _collections_match(entry[0]):
        zipped = io.BytesIO()
        parse = functools.partial(_parse_for_imports, source)
        with zipfile.ZipFile(zipped, "w", archive.compression) as fresh, replaced(module_common, "compile", parse):
            metadata = original(name, fqn, source, fresh, *rest)
        entry = zipped.getvalue(), metadata
        _save(key, entry)
        _trim()
    # Reopening the caller's empty archive on these bytes saves compressing them again.
    buffer = archive.fp
    buffer.write(entry[0])
    archive.__init__(buffer, "a", archive.compression)
    return entry[1]


def _parse_for_imports(module: bytes, source: bytes | str, *arguments: Any) -> Any:
    """Of a module's helpers, Ansible wants to know only what they import, and whether at the top level."""
    if source == module or isinstance(source, str):  # text is what Ansible has made up itself
        return compile(source, *arguments)
    imports = _load(("imports", bytes(source)))
    if imports is None:
        tree = compile(source, *arguments)
        imports = "\n".join(
            ast.unparse(node) if node in tree.body else "if True: " + ast.unparse(node) for node in _imports(tree)
        )
        _save(("imports", bytes(source)), imports)
    return compile(imports, *arguments)


def _imports(node: ast.AST) -> Iterator[ast.AST]:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, (ast.Import, ast.ImportFrom)):
            yield child
        elif not isinstance(child, ast.expr):
            yield from _imports(child)


def _collections_match(zipped: bytes) -> bool:
    """A collection may have been replaced, or be shadowed by one beside the playbook."""
    if b"ansible_collections/" not in zipped:
        return True
    with zipfile.ZipFile(io.BytesIO(zipped)) as archive:
        for path in archive.namelist():
            parts = path.split("/", 3)
            if parts[0] == "ansible_collections" and len(parts) == 4 and _read(parts) != archive.read(path):
                return False
    return True


def _read(parts: list[str]) -> bytes:
    with contextlib.suppress(ImportError, OSError):
        return pkgutil.get_data(".".join(parts[:3]), parts[3]) or b""
    return b""


def _read_collection_metadata(original: Function, text: bytes, content_id: object) -> Any:
    metadata = _load(text)
    if metadata is None:
        metadata = original(text, content_id)
        _save(text, metadata)
    return metadata


def _path(key: object) -> Path:
    return _FOLDER / hashlib.sha256(ascii(key).encode()).hexdigest()


def _load(key: object) -> Any:
    with contextlib.suppress(OSError):
        return pickle.loads(_path(key).read_bytes())
    return None


def _save(key: object, value: object) -> None:
    with contextlib.suppress(OSError):
        _FOLDER.mkdir(exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=_FOLDER, delete=False) as file:
            pickle.dump(value, file)
        os.replace(file.name, _path(key))


def _trim() -> None:
    with contextlib.suppress(OSError):
        for oldest in sorted(_FOLDER.iterdir(), key=os.path.getmtime)[:-_MAX_ENTRIES]:
            oldest.unlink()
