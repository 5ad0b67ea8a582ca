"""Starts the warm Ansible.

The argument is the ansible-playbook that it stands in for. A second argument
says that it has just restarted itself.
"""

import gc
import os
import subprocess
import sys

from opera_ansible import compiling

if __name__ == "__main__":
    gc.disable()  # until all is loaded
    with compiling.cached_imports():
        from opera_ansible import server

    script, program, *restarted = sys.argv
    flags = subprocess._args_from_interpreter_flags()  # type: ignore[attr-defined]
    sys.argv = [program]
    sys.path[0] = os.path.dirname(os.path.realpath(program))
    server.serve([sys.executable, *flags, script, program, "restarted"], is_fresh=bool(restarted))
