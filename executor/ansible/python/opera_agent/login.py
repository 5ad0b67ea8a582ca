"""Tells whether a module that was started afresh, behind a new shell and a new sudo, would differ."""

from __future__ import annotations

import glob
import os
import pwd
import re
import subprocess
import sys

from .stamp import Stamp

# What Python and the C library read as they start, and what sudo does.
_FILES = """
    /etc/passwd /etc/group /etc/localtime /etc/ld.so.cache /etc/os-release /etc/nsswitch.conf ~/.ssh/rc
"""
_SUDO_FILES = """
    /etc/environment /etc/default/locale /etc/locale.conf /etc/login.defs /etc/sudo.conf /etc/sudoers /etc/shadow
    ~/.pam_environment
"""
_SUDO_FOLDERS = "/etc/sudoers.d /etc/pam.d /etc/security /etc/security/limits.d"
_SHOW = "export -p; umask; ulimit -a"
_BASH_FILES = ["/etc/bash.bashrc", "/etc/bash/bashrc", "/etc/bashrc"]
# The trace of a .bashrc that returns at once unless the shell is interactive, and then of _SHOW.
_INERT = re.compile(rb"(\+ ('\[' -z '' '\]'|case \$- in|return)\n)*\+ export -p\n\+ umask\n\+ ulimit -a\n")


class Login:
    """The files are watched. The shell is asked, if what it reads may read anything else."""

    def __init__(self) -> None:
        self._stamp = Stamp([*sys.path, *_FILES.split()])
        if "SUDO_UID" in os.environ:
            self._stamp.watch(_SUDO_FILES.split())
            for folder in _SUDO_FOLDERS.split():
                self._stamp.watch([folder, *glob.glob(folder + "/*")])
        self._shell: bytes | None = None
        self._is_shell_inert = False

    def is_stale(self, is_behind_shell: bool, is_for_module: bool) -> bool:
        if self._stamp.is_stale():
            return True
        if not is_behind_shell or self._is_shell_inert:
            return False
        if self._shell is not None:
            return is_for_module and self._shell != self._ask_shell()
        self._shell = self._ask_shell()
        return False

    def _ask_shell(self) -> bytes:
        """Starts the SSH user's shell as sshd does, and returns what it sets."""
        try:
            account = pwd.getpwuid(int(os.environ.get("SUDO_UID", os.getuid())))
            is_self = account.pw_uid == os.getuid()
            shell, home = account.pw_shell or "/bin/sh", os.path.expanduser("~") if is_self else account.pw_dir
            if self._shell is None:
                self._stamp.watch([*_BASH_FILES, home + "/.bashrc"])
            if not is_self and os.getuid() != 0:
                return b""  # only root may; such an agent lasts only until a command of another user

            def leave_root() -> None:
                os.initgroups(account.pw_name, account.pw_gid)
                os.setgid(account.pw_gid)
                os.setuid(account.pw_uid)

            names = {"USER": account.pw_name, "LOGNAME": account.pw_name, "SHELL": shell, "SSH_CLIENT": "0 0 0"}
            arguments = ["-xc", _SHOW] if shell.endswith(("/bash", "/sh")) else ["-c", f"exec /bin/sh -c '{_SHOW}'"]
            answer = subprocess.run(
                [shell, *arguments],
                env={**names, "HOME": home, "PATH": "/usr/local/bin:/usr/bin:/bin"},
                preexec_fn=None if is_self else leave_root,
                capture_output=True,
                check=True,
            )
        except (KeyError, OSError, ValueError, subprocess.SubprocessError):
            return os.urandom(8)  # unlike any other answer
        self._is_shell_inert = bool(_INERT.fullmatch(answer.stderr))
        return answer.stdout
