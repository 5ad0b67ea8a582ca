"""All that the agent changes in Ansible's module helpers: two needless waits, and a bound on output."""

from __future__ import annotations

import subprocess
import time
from types import ModuleType, SimpleNamespace
from typing import Any

_MAX_OUTPUT_BYTES = 64 << 20
_CHUNK_BYTES = 16 << 20


def apply(module: ModuleType) -> None:
    """Is called with each module of a payload once it has been imported."""
    if module.__name__ == "ansible.module_utils.basic":
        vars(module)["subprocess"] = SimpleNamespace(**{**vars(subprocess), "Popen": _Popen})
    elif module.__name__ == "ansible.module_utils.facts.hardware.linux":
        # It polls its threads against a deadline, and sleeps a tenth of a second for each mount.
        vars(module)["time"] = SimpleNamespace(**{**vars(time), "sleep": lambda _: time.sleep(0.001)})


class _Popen(subprocess.Popen):  # type: ignore[type-arg]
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
        self.stdout, self.stderr = _Bounded(self.stdout, self), _Bounded(self.stderr, self)  # type: ignore[assignment]


class _Bounded:
    """A command's output, all of which Ansible would hold in memory several times over."""

    def __init__(self, pipe: Any, process: _Popen) -> None:
        self._pipe, self._process, self._total = pipe, process, 0

    def __getattr__(self, name: str) -> Any:
        return getattr(self._pipe, name)

    def read(self, size: int = _CHUNK_BYTES) -> Any:
        chunk = self._pipe.read(size)
        self._total += len(chunk or b"")
        if self._total > _MAX_OUTPUT_BYTES:
            self._process.kill()
            raise SystemExit("the command printed more than the limit of 64 MiB; send its output to a file")
        return chunk
