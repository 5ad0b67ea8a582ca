"""Runs a Python script and saves the named entries of os.environ however it ends.

Arguments: the script, the file to save to, NAME=ALIAS for each input whose
name a shell cannot export, and the names of the outputs.
"""

import atexit
import functools
import os
import runpy
import sys
from collections.abc import Callable


def save(path: str, names: "list[str]", pid: int) -> None:
    if os.getpid() != pid:
        return
    with open(path, "wb") as file:
        for name in names:
            if name in os.environ:
                file.write(os.fsencode(name + "=" + os.environ[name]) + b"\0")


def after(first: "Callable[[], None]", then: "Callable[..., object]") -> "Callable[..., object]":
    def both(*args: object, **kwargs: object) -> object:
        first()
        return then(*args, **kwargs)

    return both


def main() -> None:
    script, path = sys.argv[1:3]
    outputs = []
    for argument in sys.argv[3:]:
        name, renamed, alias = argument.partition("=")
        if renamed:
            os.environ[name] = os.environ[alias]
        else:
            outputs.append(name)
    save_now = functools.partial(save, path, outputs, os.getpid())
    atexit.register(save_now)
    for ending in ("execv", "execve", "_exit"):  # these pass atexit by
        setattr(os, ending, after(save_now, getattr(os, ending)))
    sys.argv = [script]
    sys.path[0] = os.path.dirname(os.path.abspath(script))
    runpy.run_path(os.path.abspath(script), run_name="__main__")


if __name__ == "__main__":
    main()
