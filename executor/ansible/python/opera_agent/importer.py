"""Imports the files of an AnsiballZ payload from code that was sent and compiled once."""

from __future__ import annotations

import base64
import functools
import importlib
import importlib.machinery
import importlib.util
import io
import marshal
import re
import sys
import zlib
from types import CodeType, ModuleType
from typing import Callable, NamedTuple

from . import adjustments

ROOT = "/ansible_payload.zip/"
# Pythons that agree on this run each other's bytecode.
DIALECT = f"{importlib.util.MAGIC_NUMBER.hex()}-{sys.flags.optimize}"
_MAX_FILES = 2000
# These are imported again and again, and importing them learns nothing about the host.
_SHARED = (
    "ansible.module_utils.basic",
    "ansible.module_utils._internal._ansiballz._loader",
    "ansible.module_utils.facts.default_collectors",
)
_SHARED_STANDARD = ("runpy", "pkgutil")


class File(NamedTuple):
    path: str
    source: Callable[[], bytes]
    code: CodeType | None

    def create_module(self, spec: object) -> None:
        return None

    def exec_module(self, module: ModuleType) -> None:
        exec(self.get_code(module.__name__), vars(module))
        adjustments.apply(module)

    def get_code(self, name: str) -> CodeType:
        return self.code or _compiled(self.source(), self.path)

    def get_source(self, name: str) -> str:
        return importlib.util.decode_source(self.source())


_compiled = functools.partial(compile, mode="exec", dont_inherit=True)


def pack(parts: list[bytes]) -> bytes:
    """Every Python reads this version of marshal."""
    return zlib.compress(marshal.dumps(parts, 2))


@functools.lru_cache(maxsize=16)
def _unpacked(packed: bytes) -> list[bytes]:
    parts: list[bytes] = marshal.loads(zlib.decompress(packed))
    return parts


class Importer:
    """A finder for sys.meta_path that serves the latest payload.

    A file is known by its path, a colon, and what tells its versions apart.
    """

    def __init__(self, fetch: Callable[[list[str]], list[bytes]]) -> None:
        """Given files, fetch returns their packed sources, and their packed bytecode as far as there is any."""
        self._fetch = fetch
        self._known: dict[str, tuple[str, File]] = {}
        self._payload: dict[str, File] = {}
        self._imported: dict[str, File] = {}

    def prepare(self, files: list[str]) -> None:
        """Gets what is new in a payload, and imports what modules share."""
        if len(self._known) > _MAX_FILES:
            self._known.clear()
        if new := [file for file in files if file not in self._known]:
            self._learn(new, *self._fetch(new))
        self._payload = dict(map(self._known.__getitem__, files))
        if any(self._payload.get(name, file) is not file for name, file in self._imported.items()):
            self._forget()  # the operation has its own version of one
        try:
            for name in (*_SHARED_STANDARD, *filter(self._payload.__contains__, _SHARED)):
                importlib.import_module(name)
        except (Exception, SystemExit):  # the module will meet it again, and report it
            self._forget()
        self._imported.update({name: file for name, file in self._payload.items() if name in sys.modules})

    def zipped(self) -> str:
        """Returns the payload as the wrapper holds it, for modules that restart under another interpreter."""
        return _zipped(tuple(self._payload.values()))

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

    def _learn(self, files: list[str], sources: bytes, bytecodes: bytes) -> None:
        def source(index: int) -> bytes:
            return _unpacked(sources)[index]

        for index, (file, bytecode) in enumerate(zip(files, _unpacked(bytecodes))):
            path = file.rpartition(":")[0]
            try:
                code = marshal.loads(bytecode) if bytecode else _compiled(source(index), ROOT + path)
            except (SyntaxError, ValueError):  # for the module to meet, if it imports the file
                code = None
            name = re.sub(r"(/__init__)?\.py$", "", path).replace("/", ".")
            self._known[file] = name, File(ROOT + path, functools.partial(source, index), code)

    def _forget(self) -> None:
        self._imported.clear()
        for name in [name for name in sys.modules if name.partition(".")[0] == "ansible"]:
            del sys.modules[name]


@functools.lru_cache(maxsize=16)
def _zipped(files: tuple[File, ...]) -> str:
    import zipfile  # slow, and most agents never need it

    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        for file in files:
            archive.writestr(file.path[len(ROOT) :], file.source())
    return base64.b64encode(buffer.getvalue()).decode()
