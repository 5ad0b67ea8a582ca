"""Turns Ansible's callbacks into events for opera."""

from __future__ import annotations

import os
from typing import Any

from ansible import constants, context
from ansible.executor.stats import AggregateStats
from ansible.plugins.callback import CallbackBase
from ansible.plugins.loader import callback_loader

from . import containment, diffs, events, passwords, roles, settings, vaults, wording
from .facts import Facts
from .logins import Logins
from .patching import Function, around
from .trail import Trail

# These report a change although they touch only Ansible's own inventory.
_INVENTORY_ACTIONS = ("add_host", "group_by")
_COMMAND_ACTIONS = ("command", "shell", "raw", "script")


class Reporter(CallbackBase):  # type: ignore[misc]
    """Is created once, before the first task and before any worker is forked."""

    def __init__(self) -> None:
        super().__init__()
        self._folder = os.getcwd()
        # The working folder is nested where some of the operation's files lie above it.
        self._top = self._folder.removesuffix("/opera-work" * self._folder.count("/opera-work")) + os.sep
        self._tasks_begun = 0
        self._plays: list[str] = []
        self._unmatched: list[str] = []
        self._idle_tags = set(context.CLIARGS["tags"]) - {"all", "always", "tagged", "untagged"}
        self._is_rescued = False
        around(AggregateStats, "increment")(self._notice_rescue)
        events.hide_from_children()
        given = settings.take()
        containment.install()
        self._scratch = given.scratch
        vaults.install(given.scratch)
        passwords.install(given.seed, os.path.abspath(given.root), self._top)
        Logins(given.logins, Trail(given.scratch))
        self._shows_diffs = diffs.install(given.scratch, lambda task: self._described(task).get("file"))
        self._facts, self._own_host = Facts(given.scratch), given.host
        _send_stats_as_they_are_set()
        for folder in filter(os.path.isdir, constants.config.get_config_value("DEFAULT_CALLBACK_PLUGIN_PATH")):
            callback_loader.add_directory(folder)

    def v2_playbook_on_start(self, playbook: Any) -> None:
        vaults.catch_up(playbook.get_loader(), self._scratch)

    def v2_playbook_on_play_start(self, play: Any) -> None:
        self._facts.give(play)
        roles.leave_out_dependencies(play)
        self._plays.append(", ".join(map(str, play.hosts)) if events.is_list(play.hosts) else str(play.hosts))

    def v2_playbook_on_no_hosts_matched(self) -> None:
        self._unmatched.append(self._plays[-1])

    def v2_playbook_on_stats(self, stats: Any) -> None:
        self._facts.save()
        if self._plays and self._unmatched == self._plays:
            events.send(unmatched=self._unmatched)
            return
        for hosts in self._unmatched:
            events.log(f'skipped a play: no host matches "{hosts}"', "warning")
        for tag in sorted(self._idle_tags):
            events.log(f'no task that ran has the tag "{tag}"', "warning")

    def v2_playbook_on_task_start(self, task: Any, is_conditional: bool) -> None:
        self._tasks_begun += 1
        self._idle_tags -= set(map(str, task.tags))
        events.send(task=self._described(task))

    def v2_playbook_on_handler_task_start(self, task: Any) -> None:
        self.v2_playbook_on_task_start(task, False)

    def v2_runner_on_ok(self, result: Any) -> None:
        host, task, data = _parts(result)
        self._log_success(host, data)
        if data.get("changed") and _action(task) not in _INVENTORY_ACTIONS:
            events.send(changed=self._described(task, host))
            elsewhere = str(task.delegate_to or ("" if host == self._own_host else host))
            for diff in diffs.of(task, data) if self._shows_diffs else []:
                events.send(diff={**diff, "task": self._described(task), "host": elsewhere})

    def v2_runner_on_skipped(self, result: Any) -> None:
        host, task, data = _parts(result)
        events.log(_outcome("skipped", host))
        if task.check_mode and task.changed_when != [False] and _skipped_by_module(task, data):
            events.send(unchecked=self._described(task, host))

    def v2_runner_on_failed(self, result: Any, ignore_errors: bool = False) -> None:
        host, task, data = _parts(result)
        self._handle_warnings(data)
        events.log(_outcome("failed, ignored" if ignore_errors else "failed", host, wording.details(data)))
        is_rescued, self._is_rescued = self._is_rescued, False
        if not ignore_errors and not is_rescued:
            failure = {"cause": "failed", "message": wording.summary(data)}
            events.send(failure={**failure, "task": self._described(task, host)})

    def v2_runner_on_unreachable(self, result: Any) -> None:
        host, task, data = _parts(result)
        events.log(_outcome("unreachable", host, wording.details(data)))
        if not task.ignore_unreachable:
            items = [item for item in data.get("results") or [] if item.get("unreachable")]
            untouched = self._tasks_begun == 1 and not items and bool(self._own_host)
            failure = {"cause": "unreachable", "message": wording.summary(items[0] if items else data)}
            events.send(failure={**failure, "task": self._described(task, host), "untouched": untouched})

    def v2_runner_item_on_ok(self, result: Any) -> None:
        host, _, data = _parts(result)
        self._log_success(host, data, f" (item {self._get_item_label(data)})")

    def v2_runner_item_on_failed(self, result: Any) -> None:
        host, _, data = _parts(result)
        events.log(_outcome(f"failed (item {self._get_item_label(data)})", host, wording.details(data)))

    def v2_runner_retry(self, result: Any) -> None:
        host, _, data = _parts(result)
        events.log(_outcome(f"trying again after attempt {data.get('attempts')}", host))

    def _notice_rescue(self, original: Function, stats: Any, what: str, host: str) -> None:
        """Ansible counts a rescue just before it reports the failure, and tells callbacks nothing of it."""
        original(stats, what, host)
        self._is_rescued |= what == "rescued"

    def _log_success(self, host: str, data: Any, item: str = "") -> None:
        self._handle_warnings(data)
        shown = wording.shown(data) if data.get("_ansible_verbose_always") and "censored" not in data else ""
        events.log(_outcome(("changed" if data.get("changed") else "ok") + item, host, shown))

    def _described(self, task: Any, host: str = "") -> dict[str, object]:
        path, _, line = (task.get_path() or "").rpartition(":")
        described: dict[str, object] = {"name": str(task.get_name())}
        if host and host != self._own_host:
            described["host"] = host
        if path.startswith(self._top) and line.isdigit():
            described.update(file=os.path.relpath(path, self._folder), line=int(line))
        return described


def _parts(result: Any) -> tuple[str, Any, Any]:
    """Returns the host's name, the task and its data, which are public from 2.19 on."""
    if hasattr(result, "result"):
        return result.host.get_name(), result.task, result.result
    return result._host.get_name(), result._task, result._result


def _action(task: Any) -> str:
    return str(task.action).rpartition(".")[2]


def _outcome(word: str, host: str, text: str = "") -> str:
    return word + ("" if host == "opera" else f" on {host}") + (f": {text}" if text else "")


def _skipped_by_module(task: Any, data: Any) -> bool:
    """Tells a module without check mode from a false condition or an empty loop."""
    if data.get("results"):
        return any(_skipped_by_module(task, item) for item in data["results"])
    if "censored" in data:  # no_log hides the reason too
        return not task.when or _action(task) in _COMMAND_ACTIONS
    return "skip_reason" not in data and "skipped_reason" not in data


def _send_stats_as_they_are_set() -> None:
    """A callback would see them only at the end, or censored by no_log."""
    outputs = events.Outputs()

    def send(original: Function, stats: Any, which: str, what: object, host: str | None = None) -> None:
        original(stats, which, what, host)
        if host is None:
            outputs.set(which, stats.custom["_run"][which])
        elif host != "_run":  # update_custom_stats passes a new name on with this for no host
            events.log(f'"{which}" is no result, since set_stats has per_host; remove that to return it', "warning")

    around(AggregateStats, "set_custom_stats")(send)
    around(AggregateStats, "update_custom_stats")(send)
