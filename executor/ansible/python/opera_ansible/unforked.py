"""Runs a task in a thread of the playbook's process, where Ansible would fork a worker for it.

A fork takes with it whatever the task does to its process. A thread gets copies of what Ansible's own code
changes (isolation.py), and runs only code that is known to change nothing else. The moment that a task is
about to load any other plugin, it forks after all, and goes on as the worker that it would have been.
"""

from __future__ import annotations

import contextvars
import inspect
import os
import threading
import traceback
from collections.abc import Callable
from multiprocessing.reduction import ForkingPickler
from typing import Any, NoReturn

import ansible
from ansible.executor import task_result
from ansible.executor.process.worker import WorkerProcess
from ansible.executor.task_executor import TaskExecutor
from ansible.executor.task_queue_manager import FinalQueue
from ansible.plugins import loader
from ansible.plugins.connection import ssh
from ansible.plugins.strategy import StrategyBase
from ansible.utils.display import Display

from . import agents, isolation, turns, waiting
from .patching import Function, around

_ANSIBLE = os.path.dirname(ansible.__file__) + os.sep
# Of each of these kinds, the plugins that change nothing in their process and wait only through turns.py.
_TIDY = {
    "action": """add_host assert command copy debug dnf fail gather_facts group_by include_vars normal package service
        set_fact set_stats shell template unarchive uri yum""",
    "become": "sudo",
    "connection": "local ssh",
    "lookup": """config dict env file fileglob first_found flattened indexed_items items list nested sequence
        subelements template together varnames vars""",
    "shell": "sh",
}
_TIDY_FILES = {kind: {f"{_ANSIBLE}plugins/{kind}/{name}.py" for name in _TIDY[kind].split()} for kind in _TIDY}
# A thread whose task has forked cannot end, or it would do the rest of the task again.
_MAX_STRANDED = 30
_EXECUTOR_PARAMETERS = [*inspect.signature(TaskExecutor).parameters]

_current = threading.local()


class _Playbook:
    """What decides whether the next task forks."""

    is_linear = False
    has_foreign_jinja = False
    stranded = 0
    forking_tasks: set[str] = set()  # noqa: RUF012


def install() -> None:
    around(StrategyBase, "__init__")(_note_strategy)
    around(WorkerProcess, "start")(_start)
    around(FinalQueue, "put")(_put)
    around(loader.PluginLoader, "_load_module_source")(_load_module_source)
    around(loader.PluginLoader, "get_with_context")(_get_plugin)
    around(ssh.Connection, "_bare_run")(_run_ssh)


def _note_strategy(original: Function, strategy: Any, *args: Any, **kwargs: Any) -> None:
    """Under any other, a fork for one task could hold the pipes of another's ssh for as long as it runs."""
    _Playbook.is_linear = inspect.getfile(type(strategy).run.__code__) == _ANSIBLE + "plugins/strategy/linear.py"
    original(strategy, *args, **kwargs)


def _start(original: Function, worker: Any) -> None:
    if _needs_fork(worker._task):
        original(worker)
    else:
        worker._popen, worker._sentinel = _Thread(worker), None


def _needs_fork(task: Any) -> bool:
    if not _Playbook.is_linear or _Playbook.has_foreign_jinja or _Playbook.stranded >= _MAX_STRANDED:
        return True
    if task.timeout or task.async_val or task._uuid in _Playbook.forking_tasks:  # a time-out is a signal
        return True
    action = loader.action_loader.find_plugin(task.action, collection_list=task.collections)
    return bool(action) and action not in _TIDY_FILES["action"]


class _Thread:
    """Stands in for the process of a worker."""

    def __init__(self, worker: Any) -> None:
        self.returncode: int | None = None
        self.pid, self.is_forked = os.getpid(), False
        self.queue = worker._final_q
        self._given = isolation.arguments_of(worker)
        turns.take()
        threading.Thread(target=contextvars.copy_context().run, args=[self._run], daemon=True).start()

    def poll(self) -> int | None:
        return self.returncode

    def terminate(self) -> None:
        """The playbook is ending, and with it the thread."""

    close = terminate

    def _run(self) -> None:
        turns.take()
        _current.thread, status = self, 0
        try:
            _execute(self._given)
        except BaseException:
            traceback.print_exc()
            status = 1
        if self.is_forked:
            os._exit(status)
        self._end(status)

    def _end(self, status: int) -> None:
        self.returncode, self._given = status, {}
        turns.give_up()
        waiting.wake()

    def fork(self) -> None:
        """Returns only in the fork."""
        _Playbook.stranded += 1
        _Playbook.forking_tasks.add(self._given["task"]._uuid)
        with Display()._lock:
            pid = os.fork()
        if pid:
            self._outlive(pid)
        self.is_forked, Display()._final_q = True, self.queue

    def _outlive(self, pid: int) -> NoReturn:
        agents.leave_to_fork()
        with turns.waiting():
            status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        self._end(status)
        while True:
            threading.Event().wait()


def _execute(given: dict[str, Any]) -> None:
    """Does what WorkerProcess._run does, less what it does to its process."""
    host, task, queue = given["host"], given["task"], given["final_q"]
    run: Callable[[], Any] = TaskExecutor(*map(given.get, _EXECUTOR_PARAMETERS)).run
    try:
        if hasattr(task_result, "_RawTaskResult"):  # from 2.19 on
            from ansible._internal._task import TaskContext

            with TaskContext(task):
                queue.send_task_result(task_result._RawTaskResult(host, task, run(), task.dump_attrs()))
        else:
            queue.send_task_result(host.name, task._uuid, run(), task_fields=task.dump_attrs())
    finally:
        given["loader"].cleanup_all_tmp_files()


def _put(original: Function, queue: Any, item: object, *args: Any, **kwargs: Any) -> None:
    """Up to 2.14 a further thread would send it later, when a fork may have sent what follows."""
    if not (hasattr(_current, "thread") and hasattr(queue, "_sem")):
        original(queue, item, *args, **kwargs)
        return
    data = ForkingPickler.dumps(item)
    queue._sem.acquire()
    with queue._wlock:
        queue._send_bytes(data)


def _fork_if_unforked() -> bool:
    """Reports whether a task is running."""
    thread = getattr(_current, "thread", None)
    if thread and not thread.is_forked:
        thread.fork()
    return bool(thread)


def _load_module_source(original: Function, plugins: Any, *args: Any, **kwargs: Any) -> Any:
    """The playbook's own thread evaluates Jinja too. What it has loaded, a task would use unseen."""
    if not (kwargs.get("path") or args[-1]).startswith(_ANSIBLE) and not _fork_if_unforked():
        _Playbook.has_foreign_jinja |= plugins.type in ("filter", "test")
    return original(plugins, *args, **kwargs)


def _get_plugin(original: Function, plugins: Any, *args: Any, **kwargs: Any) -> Any:
    found = original(plugins, *args, **kwargs)
    tidy = _TIDY_FILES.get(plugins.type)
    if tidy and found.object and found.plugin_load_context.plugin_resolved_path not in tidy:
        _fork_if_unforked()
    return found


def _run_ssh(original: Function, connection: Any, *args: Any, **kwargs: Any) -> Any:
    """A password or a key that is given as text goes through pipes, memory or an agent of the process."""
    if any(connection.has_option(name) and connection.get_option(name) for name in ("password", "private_key")):
        _fork_if_unforked()
    with turns.waiting():
        return original(connection, *args, **kwargs)
