"""Tells the watchdog what to clear away if the operation is stopped; watchdog.sh reads it."""

from __future__ import annotations

import contextlib
import os
import secrets
import shlex
from typing import Any

from ansible.executor import module_common
from ansible.plugins.action import ActionBase
from ansible.plugins.shell import ShellBase

from .patching import Function, around

_WRAPPER_TEMPLATES = {"ACTIVE_ANSIBALLZ_TEMPLATE", "_ANSIBALLZ_CODE"}
# A module that loses its terminal then deletes what it unpacked, which under sudo nobody else may.
_EXIT_ON_HANGUP = (
    "import signal; signal.getsignal(signal.SIGHUP) or "
    "signal.signal(signal.SIGHUP, lambda number, _: (signal.signal(number, signal.SIG_IGN), sys.exit(128 + number))); "
)


class Trail:
    """Marks the names of the tasks' temporary folders, and notes where they are made."""

    def __init__(self, scratch: str) -> None:
        self._folder = os.path.join(scratch, f"{os.getpgrp()}.trail")
        self._mark = "opera" + secrets.token_hex(6)
        os.mkdir(self._folder)
        self._add_parent("")
        self._mark_folders()
        around(ActionBase, "_make_tmp_path")(self._make_tmp_path)

    def add_connection(self, socket: str) -> None:
        with contextlib.suppress(FileExistsError):
            os.symlink(socket, os.path.join(self._folder, os.path.basename(socket)))

    def _add_parent(self, folder: str) -> None:
        call = shlex.join(["tidy", self._mark, folder]) + "\n"
        with open(os.path.join(self._folder, "calls"), "a+", errors="surrogateescape") as calls:
            calls.seek(0)
            if call not in calls.readlines():
                calls.write(call)

    def _mark_folders(self) -> None:
        generate = ShellBase._generate_temp_dir_name
        ShellBase._generate_temp_dir_name = staticmethod(lambda: f"{generate()}-{self._mark}")
        for name in vars(module_common).keys() & _WRAPPER_TEMPLATES:
            wrapper = getattr(module_common, name).replace("_payload_'", f"_payload_{self._mark}_'")
            setattr(module_common, name, wrapper.replace("temp_path = ", _EXIT_ON_HANGUP + "temp_path = "))

    def _make_tmp_path(self, original: Function, *args: Any, **kwargs: Any) -> Any:
        path = original(*args, **kwargs)
        self._add_parent(os.path.dirname(path.rstrip("/")))  # remote_tmp may be anywhere
        return path
