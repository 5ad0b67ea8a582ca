"""All that the agent changes in Ansible's module helpers: two needless waits, and a bound on output."""

from __future__ import annotations

import subprocess
import time
from types import ModuleType, SimpleNamespace
from typing import Any

from .bounded import BoundedPopen


def apply(module: ModuleType) -> None:
    """Is called with each module of a payload once it has been imported."""
    if module.__name__ == "ansible.module_utils.basic":
        vars(module)["subprocess"] = SimpleNamespace(**{**vars(subprocess), "Popen": _Popen})
    elif module.__name__ == "ansible.module_utils.facts.hardware.linux":
        # It polls its threads against a deadline, and sleeps a tenth of a second for each mount.
        vars(module)["time"] = SimpleNamespace(**{**vars(time), "sleep": lambda _: time.sleep(0.001)})


class _Popen(BoundedPopen):
    """Differs from Popen only for AnsibleModule.run_command, which it knows by its preexec_fn."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        hook: Any = kwargs.get("preexec_fn")
        if getattr(hook, "__qualname__", "") != "AnsibleModule.run_command.<locals>.preexec":
            super().__init__(*args, **kwargs)
            return
        # The hook only sets a umask, if given one, but rules out the much cheaper vfork.
        umask = dict(zip(hook.__code__.co_freevars, hook.__closure__)).get("umask")
        if umask and not umask.cell_contents:
            del kwargs["preexec_fn"]
        super().__init__(*args, **kwargs)
        self.bound()
