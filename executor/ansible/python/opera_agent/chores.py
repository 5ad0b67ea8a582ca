"""What Ansible does around a module to bring it a file, without a process for each step."""

from __future__ import annotations

import contextlib
import os
import re
import shutil

# Only what every shell reads in the same way. None has a quote, a space or a pattern.
_PATH = r"/[\w./@+-]+"
_WRAPPED = re.compile(r"/bin/sh -c '([^']*) && sleep 0'")
_HOME = re.compile(r"echo (~(?:[A-Za-z_][\w.-]*)?)", re.ASCII)
_MAKE = re.compile(
    rf'\( umask 77 && mkdir -p "` echo {_PATH} `"&& mkdir "` echo ({_PATH}) `" && echo ([\w.-]+)="` echo \1 `" \)',
    re.ASCII,
)
_CHMOD = re.compile(rf"chmod u\+x((?: {_PATH})+)", re.ASCII)
_REMOVE = re.compile(rf"rm -f -r ({_PATH}/ansible-tmp-[\w.-]+)/? > /dev/null 2>&1", re.ASCII)


def without_a_shell(command: str) -> bytes | None:
    """Returns what the command prints. It leaves any other command, and any failure, for a shell to meet."""
    wrapped = _WRAPPED.fullmatch(command)
    with contextlib.suppress(OSError):
        return _perform(wrapped[1]) if wrapped else None
    return None


def _perform(command: str) -> bytes | None:
    if home := _HOME.fullmatch(command):
        path = os.path.expanduser(home[1])
        return os.fsencode(path + "\n") if re.fullmatch(_PATH, path) else None
    if make := _MAKE.fullmatch(command):
        umask = os.umask(0o077)
        try:
            os.makedirs(make[1])
        finally:
            os.umask(umask)
        return f"{make[2]}={make[1]}\n".encode()
    if chmod := _CHMOD.fullmatch(command):
        for path in chmod[1].split():
            os.chmod(path, os.stat(path).st_mode & 0o7777 | 0o100)
        return b""
    if remove := _REMOVE.fullmatch(command):
        shutil.rmtree(remove[1])
        return b""
    return None


def put(path: str, mode: int, data: bytes) -> int:
    try:
        with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, mode), "wb") as file:
            file.write(data)
    except OSError:
        return 1
    return 0
