"""Takes an AnsiballZ wrapper apart, so that an agent gets each of its files once and unpacks none."""

from __future__ import annotations

import _imp
import base64
import contextlib
import functools
import io
import marshal
import os
import re
import zipfile
from importlib.machinery import SourceFileLoader
from typing import Any

import ansible

from opera_agent import importer, wire

from . import cache, patches, payloads, versions
from .agents import Unavailable
from .patching import audited

_BUILTIN = os.path.realpath(os.path.join(os.path.dirname(ansible.__file__), "modules"))
# These change nothing in their process that opera_agent/resident.py does not put back.
_RESIDENT = {"blockinfile", "copy", "file", "lineinfile", "ping", "slurp", "stat"}
_MADE_UP = ("ansible/__init__.py", "ansible/module_utils/__init__.py")
_RESPAWN = "ansible/module_utils/common/respawn.py:"
# What is left of the wrapper without its zip file, by the line that holds the arguments: up to 2.18, and since.
_SHORT_WRAPPERS = {
    re.compile(rb"^    ANSIBALLZ_PARAMS = (?P<params>.*)$", re.MULTILINE): b"""import runpy
from ansible.module_utils import basic
basic._ANSIBLE_ARGS = %(params)b.encode()
runpy.run_module(%(name)b, {"_module_fqn": %(name)b, "_modlib_path": ""}, "__main__", alter_sys=True)
print('{"msg": "New-style module did not handle its own exit", "failed": true}')
raise SystemExit(1)""",
    re.compile(
        rb"^profile=(?P<profile>.*),\n.*\nrlimit_nofile=0,\nparams=(?P<params>.*),\nextensions=\{\},$", re.MULTILINE
    ): b"""from ansible.module_utils._internal._ansiballz import _loader
_loader.run_module(
    json_params=%(params)b.encode(), profile=%(profile)b, module_fqn=%(name)b, modlib_path="", extensions={}
)""",
}


class Parcel:
    """A module as an agent is asked to run it."""

    def __init__(self, wrapper: bytes, path: str, arguments: dict[str, Any]) -> None:
        before, self._zipped, after = _split(wrapper)
        self.program = before + wire.ZIP_VARIABLE.encode() + after
        files, name = _files(self._zipped), _builtin_name(path)
        # A module that may restart under another interpreter needs the zip file on the disk.
        may_restart = any(file.startswith(_RESPAWN) for file in files)
        short = _short_wrapper(self.program, name) if name and not may_restart and patches.is_wanted("parcels") else b""
        self.program = short or self.program
        is_resident = bool(short) and name in _RESIDENT and not arguments.get("validate")
        self.request = {"do": "module", "files": files, "needs_zip": not short, "is_resident": is_resident}

    def supply(self, files: list[str], dialect: str) -> list[bytes]:
        """Returns what an agent's importer fetches."""
        is_same_python = dialect == importer.DIALECT
        return cache.passing.get(["parcel", files, is_same_python], lambda: self._packed(files, is_same_python))

    def _packed(self, files: list[str], is_same_python: bool) -> list[bytes]:
        with _opened(self._zipped) as archive:
            sources = {path: archive.read(path) for path in (file.rpartition(":")[0] for file in files)}
        own = [path for path in sources if path.startswith("ansible/") and payloads.installed(path) == sources[path]]

        def pack() -> list[bytes]:
            bytecodes = [_bytecode(path) if is_same_python and path in own else b"" for path in sources]
            return [importer.pack([*sources.values()]), importer.pack(bytecodes)]

        if sources.keys() - {*own, *_MADE_UP}:  # the user's code is not kept
            return pack()
        return cache.lasting.get(["parcel", is_same_python, [*sources], *sources.values()], pack)


def _split(wrapper: bytes) -> tuple[bytes, bytes, bytes]:
    """Returns the zip file, and the code on either side of the string that holds it in 2.14, up to 2.18, or since."""
    for name, quote in ((b"ZIPDATA = ", b'"""'), (b"ZIPDATA = ", b"'"), (b"\nzip_data=", b"'")):
        before, found, rest = wrapper.partition(name + quote)
        if found and b"_ANSIBALLZ_WRAPPER" in before:
            zipped, _, after = rest.partition(quote)
            return before + name, zipped, after
    raise Unavailable("the module is not built on AnsibleModule")


def _opened(zipped: bytes) -> zipfile.ZipFile:
    return zipfile.ZipFile(io.BytesIO(base64.b64decode(zipped)))


@functools.lru_cache(maxsize=64)
def _files(zipped: bytes) -> list[str]:
    with _opened(zipped) as archive:
        return [f"{entry.filename}:{entry.CRC:x}-{entry.file_size}" for entry in archive.infolist()]


def _builtin_name(path: str) -> str:
    """Returns nothing unless the module and its helpers are all of a known Ansible's own."""
    folder, file = os.path.split(os.path.realpath(path))
    is_own = folder == _BUILTIN and versions.is_known() and payloads.uses_only_ansibles_helpers()
    return file.removesuffix(".py") if is_own else ""


def _short_wrapper(wrapper: bytes, module: str) -> bytes:
    if b"\n    import resource\n" in wrapper:  # up to 2.18, to raise the limit of open files
        return b""
    for line, short in _SHORT_WRAPPERS.items():
        if found := line.search(wrapper):
            return bytes(_filled(short, found, module))
    return b""


@audited
def _filled(short: bytes, found: re.Match[bytes], module: str) -> bytes:
    parts = {key.encode(): text for key, text in found.groupdict().items()}
    return short % {**parts, b"name": repr("ansible.modules." + module).encode()}


def _bytecode(path: str) -> bytes:
    """Takes it from the installation, where it mostly lies beside the source."""
    with contextlib.suppress(ImportError, OSError, SyntaxError, ValueError):
        code = SourceFileLoader("", os.path.join(os.path.dirname(ansible.__path__[0]), path)).get_code("")
        _imp._fix_co_filename(code, importer.ROOT + path)  # type: ignore[attr-defined]
        return marshal.dumps(code)
    return b""
