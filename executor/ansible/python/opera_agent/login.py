"""Tells whether a module that was started afresh, behind a new shell and a new sudo, would differ."""

from __future__ import annotations

import glob
import os
import pwd
import subprocess
import sys

from .stamp import Stamp

# What Python and the C library read as they start, and what sudo does.
_FILES = """
    /etc/passwd /etc/group /etc/localtime /etc/ld.so.cache /etc/os-release /etc/nsswitch.conf ~/.ssh/rc
"""
_SUDO_FILES = """
    /etc/environment /etc/default/locale /etc/locale.conf /etc/login.defs /etc/sudo.conf /etc/sudoers ~/.pam_environment
"""
_SUDO_FOLDERS = "/etc/sudoers.d /etc/pam.d /etc/security /etc/security/limits.d"
_SHOW = "export -p; umask; ulimit -a"


class Login:
    """The files are watched. The shell is asked, since what it reads may read anything else."""

    def __init__(self) -> None:
        self._stamp = Stamp([*sys.path, *_FILES.split()])
        if "SUDO_UID" in os.environ:
            self._stamp.watch(_SUDO_FILES.split())
            for folder in _SUDO_FOLDERS.split():
                self._stamp.watch([folder, *glob.glob(folder + "/*")])
        self._shell: bytes | None = None

    def watch_shell(self) -> None:
        if self._shell is None:
            self._shell = _what_the_shell_sets()

    def is_stale(self) -> bool:
        return self._stamp.is_stale() or (self._shell is not None and self._shell != _what_the_shell_sets())


def _what_the_shell_sets() -> bytes:
    """Starts the SSH user's shell as sshd does."""
    try:
        account = pwd.getpwuid(os.getuid() or int(os.environ.get("SUDO_UID", "0")))
        is_self = account.pw_uid == os.getuid()

        def leave_root() -> None:
            os.initgroups(account.pw_name, account.pw_gid)
            os.setgid(account.pw_gid)
            os.setuid(account.pw_uid)

        shell = account.pw_shell or "/bin/sh"
        home = os.path.expanduser("~") if is_self else account.pw_dir
        names = {"USER": account.pw_name, "LOGNAME": account.pw_name, "SHELL": shell, "SSH_CLIENT": "0 0 0"}
        return subprocess.check_output(
            [shell, "-c", _SHOW if shell.endswith(("/bash", "/sh")) else f"exec /bin/sh -c '{_SHOW}'"],
            env={**names, "HOME": home, "PATH": "/usr/local/bin:/usr/bin:/bin"},
            preexec_fn=None if is_self else leave_root,
        )
    except (KeyError, OSError, ValueError, subprocess.SubprocessError):
        return os.urandom(8)  # unlike any other answer
