"""Starts, stops and finds the background process of one opera.nodes.Process.

Usage: process-control.py status|start|restart|stop ID

The folder ~/.ID holds its command, log and pid file. The process inherits a
lock on the pid file, so a number that another process has since been given is
never taken for it.
"""

import contextlib
import fcntl
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

SETTLE_SECONDS = 0.5
GRACE_SECONDS = 10
INHERITED = ("HOME", "LANG", "LOGNAME", "PATH", "USER")


def group_exists(group: int) -> bool:
    try:
        os.killpg(group, 0)
    except (ProcessLookupError, PermissionError):
        return False
    return True


def running_group(folder: Path) -> int:
    """Returns the ID of the process's group, or 0 if it is not running."""
    with contextlib.suppress(FileNotFoundError), (folder / "pid").open() as pid_file:
        try:
            fcntl.flock(pid_file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            group = int(pid_file.read() or 0)
            if group and group_exists(group):
                return group
    return 0


def start(folder: Path) -> int:
    # A new file, since a child that left the group may hold the old one's lock.
    with contextlib.suppress(FileNotFoundError):
        (folder / "pid").unlink()
    with (folder / "pid").open("w") as pid_file, (folder / "log").open("ab") as log:
        fcntl.flock(pid_file, fcntl.LOCK_EX)
        logged = log.tell()
        process = subprocess.Popen(
            ["/bin/sh", str(folder / "run")],
            cwd=str(Path.home()),
            env={name: os.environ[name] for name in INHERITED if name in os.environ},
            stdin=subprocess.DEVNULL,
            stdout=log,
            stderr=log,
            pass_fds=[pid_file.fileno()],
            start_new_session=True,
        )
        pid_file.write(str(process.pid))
    try:
        code = process.wait(SETTLE_SECONDS)
    except subprocess.TimeoutExpired:
        return process.pid
    printed = (folder / "log").read_bytes()[logged:][-2000:].decode(errors="replace")
    sys.exit(f"The command must stay in the foreground, but ended at once with exit code {code}.\n{printed}")


def stop(folder: Path) -> None:
    group = running_group(folder)
    for how in (signal.SIGTERM, signal.SIGKILL):
        if not group or not group_exists(group):
            return
        with contextlib.suppress(ProcessLookupError):
            os.killpg(group, how)
        deadline = time.monotonic() + (GRACE_SECONDS if how == signal.SIGTERM else 1)
        while group_exists(group) and time.monotonic() < deadline:
            time.sleep(0.02)


def main(action: str, name: str) -> None:
    folder = Path.home() / f".{name}"
    if action in ("stop", "restart"):
        stop(folder)
    group = running_group(folder)
    if group:
        print("running", group)
    elif action in ("start", "restart"):
        print("started", start(folder))
    else:
        print("stopped")


if __name__ == "__main__":
    main(*sys.argv[1:])
