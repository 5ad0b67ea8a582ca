"""Imports the files of an AnsiballZ payload from code that was compiled once.

The payload's wrapper still runs unchanged, and still writes its zip file for
the modules that restart under another interpreter.
"""

from __future__ import annotations

import base64
import functools
import importlib
import importlib.machinery
import importlib.util
import io
import re
import sys
import time
import zipfile
from types import CodeType, ModuleType, SimpleNamespace
from typing import NamedTuple

_ROOT = "/ansible_payload.zip/"
_ZIP_START = re.compile(rb'ZIPDATA = """|^zip_data=\'', re.MULTILINE)
_MAX_FILES = 2000
# Every module imports these, and importing them reads nothing from the environment.
_SHARED = ("ansible.module_utils.basic", "ansible.module_utils._internal._ansiballz._loader")
# This polls its threads against a deadline, and sleeps a tenth of a second for each mount.
_MOUNT_FACTS = "ansible.module_utils.facts.hardware.linux"


class File(NamedTuple):
    path: str
    source: bytes
    code: CodeType | None

    def create_module(self, spec: object) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        exec(self.get_code(module.__name__), vars(module))
        if module.__name__ == _MOUNT_FACTS:
            vars(module)["time"] = SimpleNamespace(**{**vars(time), "sleep": lambda _: time.sleep(0.001)})

    def get_code(self, name: str) -> CodeType:
        return self.code or _compiled(self.source, self.path)

    def get_source(self, name: str) -> str:
        return importlib.util.decode_source(self.source)


_compiled = functools.partial(compile, mode="exec", dont_inherit=True)


class Importer:
    """A finder for sys.meta_path that serves the latest payload."""

    def __init__(self) -> None:
        self._known: dict[tuple[str, int, int], File] = {}
        self._payload: dict[str, File] = {}
        self._imported: dict[str, File] = {}

    def prepare(self, wrapper: bytes) -> None:
        """Compiles what is new in a payload, and imports what all modules share."""
        self._payload = dict(self._files(wrapper))
        if not self._imported or any(self._payload.get(name) is not file for name, file in self._imported.items()):
            self._import_shared()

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
            return [(_module_name(entry.filename), self._file(archive, entry)) for entry in archive.infolist()]

    def _file(self, archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> File:
        key = (entry.filename, entry.CRC, entry.file_size)
        if key not in self._known:
            path, source = _ROOT + entry.filename, archive.read(entry)
            try:
                self._known[key] = File(path, source, _compiled(source, path))
            except (SyntaxError, ValueError):  # for the module to meet, if it imports the file
                self._known[key] = File(path, source, None)
        return self._known[key]

    def _import_shared(self) -> None:
        _forget_ansible()
        try:
            for name in _SHARED:
                if name in self._payload:
                    importlib.import_module(name)
        except (Exception, SystemExit):  # the module will meet it again, and report it
            _forget_ansible()
        self._imported = {name: file for name, file in self._payload.items() if name in sys.modules}


def _module_name(filename: str) -> str:
    return re.sub(r"(/__init__)?\.py$", "", filename).replace("/", ".")


def _forget_ansible() -> None:
    for name in [name for name in sys.modules if name.partition(".")[0] in ("ansible", "ansible_collections")]:
        del sys.modules[name]
