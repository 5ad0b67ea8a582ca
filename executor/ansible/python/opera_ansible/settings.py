"""What opera tells Ansible about one operation; setup.go writes it."""

from __future__ import annotations

import json
import os
from typing import Any, NamedTuple

from .patching import Function, around, replaced

VARIABLE = "OPERA_ANSIBLE"


class Settings(NamedTuple):
    restore: dict[str, str | None]
    scratch: str
    logins: str
    # The name of the operation's own host. One that runs on a whole inventory has none.
    host: str
    # The project's folder, from the working folder, and the secret from which its passwords follow.
    root: str
    seed: str


def take() -> Settings:
    """Reads the settings and gives tasks the environment that the user had.

    Otherwise a playbook that runs Ansible itself would load opera's callback.
    """
    settings = Settings(**json.loads(os.environ.pop(VARIABLE)))
    _keep_config_for_connections()
    for name, value in settings.restore.items():
        if value is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = value
    return settings


def _keep_config_for_connections() -> None:
    """A persistent connection, as to a network device, is a new Python that looks for ansible.cfg itself."""
    from ansible.executor import task_executor

    config = {name: value for name, value in os.environ.items() if name == "ANSIBLE_CONFIG"}

    @around(task_executor, "start_connection")
    def start(original: Function, *args: Any, **kwargs: Any) -> Any:
        with replaced(os, "environ", {**os.environ, **config}):
            return original(*args, **kwargs)
