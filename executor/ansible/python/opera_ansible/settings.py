"""What opera tells Ansible about one operation; setup.go writes it."""

from __future__ import annotations

import json
import os
from typing import NamedTuple

VARIABLE = "OPERA_ANSIBLE"


class Settings(NamedTuple):
    restore: dict[str, str | None]
    scratch: str
    address: str
    socket_folder: str
    ssh_options: list[str]
    ssh_host_options: list[str]


def take() -> Settings:
    """Reads the settings and gives tasks the environment that the user had.

    Otherwise a playbook that runs Ansible itself would load opera's callback.
    """
    settings = Settings(**json.loads(os.environ.pop(VARIABLE)))
    for name, value in settings.restore.items():
        if value is None:
            os.environ.pop(name, None)
        else:
            os.environ[name] = value
    return settings
