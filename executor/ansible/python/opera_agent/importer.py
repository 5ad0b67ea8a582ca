"""Imports the files of an AnsiballZ payload from code that was compiled once.

The payload's wrapper still runs unchanged, and still writes its zip file for
the modules that restart under another interpreter.
"""

from __future__ import annotations

import base64
import functools
import hashlib
import importlib
import importlib.machinery
import importlib.util
import io
import marshal
import re
import sys
import zipfile
from types import CodeType, ModuleType
from typing import Callable, NamedTuple

from . import adjustments

ROOT = "/ansible_payload.zip/"
# Pythons that agree on this run each other's bytecode.
DIALECT = f"{importlib.util.MAGIC_NUMBER.hex()}-{sys.flags.optimize}"
_ZIP_START = re.compile(rb'ZIPDATA = """|^zip_data=\'', re.MULTILINE)
_MAX_FILES = 2000
# These are imported again and again, and importing them learns nothing about the host.
_SHARED = (
    "ansible.module_utils.basic",
    "ansible.module_utils._internal._ansiballz._loader",
    "ansible.module_utils.facts.default_collectors",
)


class File(NamedTuple):
    path: str
    source: bytes
    code: CodeType | None

    def create_module(self, spec: object) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        exec(self.get_code(module.__name__), vars(module))
        adjustments.apply(module)

    def get_code(self, name: str) -> CodeType:
        return self.code or _compiled(self.source, self.path)

    def get_source(self, name: str) -> str:
        return importlib.util.decode_source(self.source)


_compiled = functools.partial(compile, mode="exec", dont_inherit=True)


class Importer:
    """A finder for sys.meta_path that serves the latest payload."""

    def __init__(self, fetch: Callable[[dict[str, str]], list[bytes]]) -> None:
        """Given the digests of files by name, fetch returns for each its bytecode or nothing."""
        self._fetch = fetch
        self._known: dict[tuple[str, int, int], File] = {}
        self._payload: dict[str, File] = {}
        self._imported: dict[str, File] = {}

    def prepare(self, wrapper: bytes) -> None:
        """Compiles what is new in a payload, and imports what modules share."""
        self._payload = dict(self._files(wrapper))
        if any(self._payload.get(name, file) is not file for name, file in self._imported.items()):
            self._forget()  # the operation has its own version of one
        try:
            for name in filter(self._payload.__contains__, _SHARED):
                importlib.import_module(name)
        except (Exception, SystemExit):  # the module will meet it again, and report it
            self._forget()
        self._imported.update({name: file for name, file in self._payload.items() if name in sys.modules})

    def find_spec(self, name: str, path: object = None, target: object = None) -> object:
        file = self._payload.get(name)
        if file is None:
            return None
        spec = importlib.machinery.ModuleSpec(name, file, origin=file.path)  # type: ignore[arg-type]
        spec.has_location = True
        folder, _, base = file.path.rpartition("/")
        if base == "__init__.py":
            spec.submodule_search_locations = [folder]
        return spec

    def _files(self, wrapper: bytes) -> list[tuple[str, File]]:
        start = _ZIP_START.search(wrapper)
        if start is None:
            return []
        end = wrapper.index(start.group()[-1:], start.end())
        if len(self._known) > _MAX_FILES:
            self._known.clear()
        with zipfile.ZipFile(io.BytesIO(base64.b64decode(wrapper[start.end() : end]))) as archive:
            keys = {entry.filename: (entry.filename, entry.CRC, entry.file_size) for entry in archive.infolist()}
            new = {name: archive.read(name) for name, key in keys.items() if key not in self._known}
        if new:
            fetched = self._fetch({name: hashlib.sha256(source).hexdigest() for name, source in new.items()})
            for (name, source), bytecode in zip(new.items(), fetched):
                self._known[keys[name]] = _file(ROOT + name, source, bytecode)
        return [(_module_name(name), self._known[key]) for name, key in keys.items()]

    def _forget(self) -> None:
        self._imported.clear()
        for name in [name for name in sys.modules if name.partition(".")[0] == "ansible"]:
            del sys.modules[name]


def _file(path: str, source: bytes, bytecode: bytes) -> File:
    try:
        return File(path, source, marshal.loads(bytecode) if bytecode else _compiled(source, path))
    except (SyntaxError, ValueError):  # for the module to meet, if it imports the file
        return File(path, source, None)


def _module_name(filename: str) -> str:
    return re.sub(r"(/__init__)?\.py$", "", filename).replace("/", ".")
