"""Starts, stops and finds the background process of one opera.nodes.Process.

Usage: process-control.py status|start|restart|stop ID

The folder ~/.ID holds its command, log and pid file. A number that another
process has since been given is never taken for it: it must hold the lock on
the pid file or the log, which it inherits, or have the birth that was noted.
"""

import contextlib
import ctypes
import fcntl
import os
import signal
import subprocess
import sys
import time
from pathlib import Path
from typing import List, Set

SETTLE_SECONDS = 0.5
PATIENCE = ((signal.SIGTERM, 10), (signal.SIGKILL, 5))
INHERITED = ("HOME", "LANG", "LOGNAME", "PATH", "USER")
LINUX = sys.platform == "linux"
PR_SET_CHILD_SUBREAPER = 36


def stat(pid: int) -> List[str]:
    """Returns the fields of proc_pid_stat(5) from the state on, or none if the process has ended."""
    with contextlib.suppress(OSError):
        fields = Path(f"/proc/{pid}/stat").read_bytes().rpartition(b")")[2].decode().split()
        return [] if fields[:1] == ["Z"] else fields
    return []


def birth(pid: int) -> str:
    fields = stat(pid)
    return Path("/proc/sys/kernel/random/boot_id").read_text() + fields[19] if fields else ""


def living(groups: Set[int]) -> Set[int]:
    """Returns those of some process groups that exist, and the groups that were started from them."""
    if not LINUX:
        return {group for group in groups if send(group, 0)}
    stats = {int(name): stat(int(name)) for name in os.listdir("/proc") if name.isdigit()}
    kin = {pid: [int(field) for field in fields[1:4]] for pid, fields in stats.items() if fields}
    members: Set[int] = set()
    while True:
        more = {pid for pid, (parent, group, session) in kin.items() if parent in members or {group, session} & groups}
        if more == members:
            return {kin[pid][1] for pid in members}
        members = more


def send(group: int, how: int) -> bool:
    try:
        os.killpg(group, how)
    except (ProcessLookupError, PermissionError):
        return False
    return True


def running_group(folder: Path) -> int:
    """Returns the ID of the process's group, or 0 if it is not running."""
    with contextlib.suppress(FileNotFoundError), (folder / "pid").open() as pid_file:
        group = int(pid_file.read() or 0)
        if not group or not living({group}):
            return 0
        try:
            fcntl.flock(pid_file, fcntl.LOCK_SH | fcntl.LOCK_NB)
        except BlockingIOError:
            return group
        with contextlib.suppress(OSError):
            if (folder / "log").samefile(f"/proc/{group}/fd/1"):
                return group
        if birth(group) and birth(group) == (folder / "birth").read_text():
            return group
    return 0


def orphans() -> Set[int]:
    """Returns the groups of the processes that have fallen to this one."""
    stats = (stat(int(name)) for name in os.listdir("/proc") if name.isdigit()) if LINUX else ()
    return {int(fields[2]) for fields in stats if fields[1:2] == [str(os.getpid())]}


def start(folder: Path) -> int:
    if LINUX:  # A daemon then becomes our child, and can be found.
        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)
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
    (folder / "birth").write_text(birth(process.pid))
    try:
        code = process.wait(SETTLE_SECONDS)
    except subprocess.TimeoutExpired:
        return process.pid
    end({process.pid} | orphans())
    while orphans():  # One may have left its group just as that was ended.
        end(orphans())
    printed = (folder / "log").read_bytes()[logged:][-2000:].decode(errors="replace")
    sys.exit(f"The command must stay in the foreground, but ended at once with exit code {code}.\n{printed}")


def end(groups: Set[int]) -> None:
    for how, seconds in PATIENCE:
        groups = living(groups)
        for group in groups:
            send(group, how)
        deadline = time.monotonic() + seconds
        while groups and time.monotonic() < deadline:
            time.sleep(0.02)
            groups = living(groups)
    if groups:
        sys.exit(f"The process group {min(groups)} cannot be ended. Does it run as another user?")


def main(action: str, name: str) -> None:
    folder = Path.home() / f".{name}"
    group = running_group(folder)
    if group and action in ("stop", "restart"):
        end({group})
        group = 0
    if group:
        print("running", group)
    elif action in ("start", "restart"):
        print("started", start(folder))
    else:
        print("stopped")


if __name__ == "__main__":
    main(*sys.argv[1:])
