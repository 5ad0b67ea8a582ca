"""Ends a fork as an interpreter ends, but for the slow freeing of memory that it shares."""

from __future__ import annotations

import atexit
import contextlib
import gc
import io
import sys
import threading
import traceback
from typing import Callable


def exit_status(program: Callable[[], object]) -> int:
    status = 0
    try:
        program()
    except SystemExit as end:
        if isinstance(end.code, int):
            status = end.code
        elif end.code is not None:
            print(end.code, file=sys.stderr)
            status = 1
    except BaseException:
        traceback.print_exc()
        status = 1
    return status


def run_to_end(program: Callable[[], object]) -> int:
    """Returns the exit status. The caller then leaves by os._exit."""
    status = exit_status(program)
    threading._shutdown()  # type: ignore[attr-defined]
    atexit._run_exitfuncs()
    # What the parent froze is not among these objects.
    left_open = [item for item in gc.get_objects() if type(item) in (io.TextIOWrapper, io.BufferedWriter)]
    for stream in (*left_open, sys.stdout, sys.stderr):
        with contextlib.suppress(OSError, ValueError):
            stream.flush()
    del left_open
    gc.collect()
    return status
