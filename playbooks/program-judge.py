"""Tells whether the program of a Process, Service or Container stays up, and whether it is healthy.

main takes a JSON object, and exits with a message for the user if the answer is no.

    find        shell text that prints "running PID [RESTARTS]" if the program runs
    explain     shell text that prints why it does not
    isolated    whether it has a network of its own, so that no other program can hold its port

To see whether it stays up:

    settings    its command and environment, in which port numbers are looked for
    supervised  whether something starts it again when it ends

Otherwise:

    health      a URL, a port or a command that must answer, if any
    prelude     shell text to run before that command

Without Linux's /proc, only find and health are asked.
"""

import base64
import contextlib
import http.client
import json
import os
import re
import signal
import socket
import struct
import subprocess
import sys
import time
import urllib.error
import urllib.parse
import urllib.request
from pathlib import Path
from subprocess import PIPE, STDOUT
from typing import Any, Dict, Iterable, List, NamedTuple, Set, Tuple

# A program that has run this long is taken to be past its start.
STARTUP_SECONDS = 10
ANSWER_SECONDS = 5
SAMPLE_SECONDS = 0.05
QUIET_SAMPLES = 4

Question = Dict[str, Any]


class Task(NamedTuple):
    state: str
    parent: int
    session: int
    born: float


class Socket(NamedTuple):
    address: str
    port: int
    listens: bool


def read_tasks(files: Iterable[Path]) -> Dict[int, Task]:
    tasks = {}
    for file in files:
        with contextlib.suppress(OSError, IndexError):  # it has just ended
            fields = file.read_bytes().rpartition(b")")[2].decode().split()
            born = int(fields[19]) / os.sysconf("SC_CLK_TCK")
            tasks[int(file.parent.name)] = Task(fields[0], int(fields[1]), int(fields[3]), born)
    return tasks


def processes() -> Dict[int, Task]:
    return read_tasks(Path("/proc", name, "stat") for name in entries("/proc") if name.isdigit())


def entries(folder: str) -> List[str]:
    try:
        return os.listdir(folder)
    except OSError:
        return []


def family(leader: int) -> Dict[int, Task]:
    """Returns the living processes in a leader's session, with their descendants."""
    living = {pid: task for pid, task in processes().items() if leader and task.state != "Z"}
    members: Dict[int, Task] = {}
    while True:
        more = {pid: task for pid, task in living.items() if leader in (pid, task.session) or task.parent in members}
        if len(more) == len(members):
            return members
        members = more


def age(members: Dict[int, Task]) -> float:
    """Returns how long a family had run when this script started."""
    if not members:
        return STARTUP_SECONDS
    return processes()[os.getpid()].born - min(task.born for task in members.values())


def tcp_sockets() -> Dict[str, Socket]:
    """Returns this machine's TCP sockets by the name that their descriptors link to."""
    found = {}
    for table, kind in (("tcp", socket.AF_INET), ("tcp6", socket.AF_INET6)):
        with contextlib.suppress(OSError):
            for line in Path("/proc/net", table).read_text().splitlines()[1:]:
                fields = line.split()
                words, port = fields[1].split(":")
                packed = b"".join(struct.pack("=I", int(word, 16)) for word in re.findall(".{8}", words))
                address = socket.inet_ntop(kind, packed)
                found[f"socket:[{fields[9]}]"] = Socket(address, int(port, 16), fields[3] == "0A")
    return found


def descriptors(pids: Iterable[int]) -> Set[str]:
    links = set()
    for pid in pids:
        for number in entries(f"/proc/{pid}/fd"):
            with contextlib.suppress(OSError):
                links.add(os.readlink(f"/proc/{pid}/fd/{number}"))
    return links


def listeners(port: int) -> Dict[str, Socket]:
    return {name: each for name, each in tcp_sockets().items() if each.listens and each.port == port}


def shell(text: str, seconds: float = 60) -> Tuple[int, str]:
    """Returns the exit code of shell text, and what it printed."""
    with subprocess.Popen(["/bin/sh", "-e"], stdin=PIPE, stdout=PIPE, stderr=STDOUT, start_new_session=True) as process:
        try:
            printed = process.communicate(f"{{\n{text}\n}} </dev/null\n".encode(), seconds)[0]
        except subprocess.TimeoutExpired:
            os.killpg(process.pid, signal.SIGKILL)
            return 124, f"no answer within {seconds} seconds"
    return process.returncode, printed.decode(errors="replace").strip()[-2000:]


def find(question: Question) -> Tuple[bool, int, int]:
    """Returns whether the program runs, its process ID and how often it was restarted."""
    match = re.search(r"^running (\d+) ?(\d*)", shell(question["find"])[1], re.MULTILINE)
    return (True, int(match[1]), int(match[2] or 0)) if match else (False, 0, 0)


def settle(pid: int, question: Question) -> None:
    """Waits until a program has ended or is past its start, where it would meet a port that is taken.

    That is when it has nothing to do. One that is told a port on which another
    program listens must also have opened a socket, be it as that one's client.
    """
    numbers = re.findall(r"\b\d{2,5}\b", str(question["settings"]))
    named = set() if question.get("isolated") else set(map(int, numbers))
    deadline, quiet = time.monotonic() + STARTUP_SECONDS, 0
    while quiet < QUIET_SAMPLES and time.monotonic() < deadline:
        members = family(pid)
        if not members:
            return
        threads = read_tasks(Path(f"/proc/{p}/task/{t}/stat") for p in members for t in entries(f"/proc/{p}/task"))
        busy = any(thread.state in "RD" for thread in threads.values())
        sockets = tcp_sockets() if named and not busy else {}
        contested = any(each.listens and each.port in named for each in sockets.values())
        quiet = 0 if busy or (contested and descriptors(members).isdisjoint(sockets)) else quiet + 1
        time.sleep(SAMPLE_SECONDS)


def check_stays_up(question: Question) -> None:
    # Under a supervisor it may fail a few times while what it needs comes up.
    tries, pause = (6, 0.5) if question["supervised"] else (1, 0)
    for _ in range(tries):
        pid = find(question)[1]
        time.sleep(pause)
        settle(pid, question)
        if pid and find(question)[1] == pid:
            return
    sys.exit("It does not stay up. " + shell(question["explain"])[1])


def ask_url(url: urllib.parse.SplitResult) -> None:
    shown = url._replace(netloc=url.netloc.rpartition("@")[2]).geturl()
    request = urllib.request.Request(shown)
    if url.username:
        login = urllib.parse.unquote_to_bytes(f"{url.username}:{url.password or ''}")
        request.add_unredirected_header("Authorization", "Basic " + base64.b64encode(login).decode())
    try:
        urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request, timeout=ANSWER_SECONDS).close()
    except urllib.error.HTTPError as error:
        sys.exit(f"{shown} answers with status {error.code}.")
    except (OSError, http.client.HTTPException) as error:
        sys.exit(f"{shown} does not answer: {getattr(error, 'reason', error)}")


def ask_port(address: str, port: int) -> None:
    try:
        with socket.create_connection((address, port), ANSWER_SECONDS) as connection:
            # A container's published port accepts any connection, and hangs up if nothing is behind it.
            connection.settimeout(0.2)
            with contextlib.suppress(socket.timeout):
                if not connection.recv(1):
                    sys.exit(f"Port {port} does not answer: it hangs up at once.")
    except OSError as error:
        sys.exit(f"Port {port} does not answer: {error.strerror or error}")


def check_answer_is_own(port: int, members: Dict[int, Task], may_be_proxy: bool) -> None:
    """Fails if the answer came from another program, which this one may yet die of."""
    held = listeners(port)
    if not held or not members or not descriptors(members).isdisjoint(held):
        return
    born = min(task.born for task in members.values())
    for pid, task in processes().items():
        if not may_be_proxy and pid != 1 and task.born < born and not descriptors([pid]).isdisjoint(held):
            sys.exit(f"Port {port} is taken by another program, with the process ID {pid}.")
    if age(members) < STARTUP_SECONDS:
        sys.exit(f"Another program answers on port {port}, and this one has only just started.")


def check_health(question: Question) -> None:
    runs, pid, restarts = find(question)
    if not runs:
        sys.exit("It is not running. " + shell(question["explain"])[1])
    members = family(pid)
    if restarts and age(members) < STARTUP_SECONDS:
        sys.exit("It ended a moment ago, and was started again. " + shell(question["explain"])[1])
    if question.get("isolated"):
        members = {}
    health = question["health"]
    if health in (None, ""):  # Without jinja2_native, Ansible writes none as nothing.
        return
    health = health.strip() if isinstance(health, str) else json.dumps(health)
    endpoint = re.fullmatch(r"(?:\[?([\w.:-]+)\]?:)?(\d+)", health)
    if re.match("https?://", health):
        url = urllib.parse.urlsplit(health)
        ask_url(url)
        check_answer_is_own(url.port or (443 if url.scheme == "https" else 80), members, may_be_proxy=True)
    elif endpoint:
        port, own = int(endpoint[2]), descriptors(members)
        bound = [each.address for name, each in listeners(port).items() if name in own or not members]
        ask_port(endpoint[1] or next((address for address in bound if address.strip("0.:")), "localhost"), port)
        check_answer_is_own(port, members, may_be_proxy=bool(endpoint[1]))
    else:
        code, printed = shell(f"cd\n{question['prelude']}{health}", 2 * ANSWER_SECONDS)
        if code:
            sys.exit(f"The health command failed with exit code {code}. {printed}")


def main(text: str) -> None:
    question = json.loads(text)
    (check_stays_up if "settings" in question else check_health)(question)
