"""Spares Ansible most of the work of packing a module."""

from __future__ import annotations

import ast
import contextlib
import functools
import io
import os
import pkgutil
import zipfile
from collections.abc import Iterator
from typing import Any

import ansible
from ansible.executor import module_common
from ansible.plugins.loader import module_utils_loader
from ansible.release import __version__ as version

from . import cache
from .patching import Function, around, replaced

_SITE = os.path.dirname(ansible.__path__[0]) + os.sep


def install() -> None:
    module_common.compile = compile  # so that it can be replaced for that module alone
    around(module_common, "recursive_finder")(_add_module_utils)


def uses_only_ansibles_helpers() -> bool:
    folders = {folder for folder in module_utils_loader._get_paths(subdirs=False) if os.path.isdir(folder)}
    return not folders - {os.path.realpath(module_common._MODULE_UTILS_PATH), module_common._MODULE_UTILS_PATH}


def _add_module_utils(original: Function, name: str, fqn: str, source: bytes, archive: Any, *rest: Any) -> Any:
    """Ansible parses dozens of files to find a module's imports, and then compresses them."""
    if not uses_only_ansibles_helpers():
        return original(name, fqn, source, archive, *rest)
    # What other modules get also depends on which collections there are.
    is_builtin = fqn.startswith("ansible.modules.") and installed(fqn.replace(".", "/") + ".py") == source
    kept = cache.lasting if is_builtin else cache.passing
    extensions = [getattr(argument, "module_names", None) for argument in rest]
    key = ["helpers", version, fqn, source, archive.compression, extensions]
    zipped, metadata, files, digest = kept.load(key) or (b"", None, [], "")
    if digest != _digest(files):
        packed = io.BytesIO()
        parse = functools.partial(_parse_for_imports, source)
        with zipfile.ZipFile(packed, "w", archive.compression) as fresh, replaced(module_common, "compile", parse):
            metadata = original(name, fqn, source, fresh, *rest)
        zipped, files = packed.getvalue(), fresh.namelist()
        kept.save(key, (zipped, metadata, files, _digest(files)))
    # Reopening the caller's empty archive on these bytes saves compressing them again.
    buffer = archive.fp
    buffer.write(zipped)
    archive.__init__(buffer, "a", zipfile.ZIP_STORED)  # only the module itself is still to come
    return metadata


def _parse_for_imports(module: bytes, source: bytes | str, *arguments: Any) -> Any:
    """Of a module's helpers, Ansible wants to know only what they import, and whether at the top level."""
    if source == module or isinstance(source, str):  # text is what Ansible has made up itself
        return compile(source, *arguments)

    def only_imports() -> str:
        tree = compile(source, *arguments)
        return "\n".join(("" if node in tree.body else "if True: ") + ast.unparse(node) for node in _imports(tree))

    return compile(cache.lasting.get(["imports", source], only_imports), *arguments)


def _imports(node: ast.AST) -> Iterator[ast.AST]:
    for child in ast.iter_child_nodes(node):
        if isinstance(child, (ast.Import, ast.ImportFrom)):
            yield child
        elif not isinstance(child, ast.expr):
            yield from _imports(child)


def _digest(files: list[str]) -> str:
    """A helper may have been edited, or its collection be shadowed by one beside the playbook."""
    return cache.digest([_stamp(name) if name.startswith("ansible/") else installed(name) for name in files])


def _stamp(name: str) -> object:
    """Is cheaper than reading Ansible's own files. No edit leaves their time of change as it was."""
    with contextlib.suppress(OSError):
        status = os.stat(_SITE + name)
        return status.st_ino, status.st_size, status.st_ctime_ns
    return None


def installed(name: str) -> bytes:
    """Returns what Ansible would now pack under a name, or nothing if it makes that file up."""
    *package, rest = name.split("/", 3 if name.startswith("ansible_collections/") else 1)
    with contextlib.suppress(ImportError, OSError, ValueError):
        return pkgutil.get_data(".".join(package), rest) or b""
    return b""
