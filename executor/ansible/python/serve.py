"""Starts the warm Ansible. The argument is the ansible-playbook that it stands in for."""

import os
import subprocess
import sys

from opera_ansible import server

if __name__ == "__main__":
    restart = [sys.executable, *subprocess._args_from_interpreter_flags(), *sys.argv]  # type: ignore[attr-defined]
    sys.argv = sys.argv[1:]
    sys.path[0] = os.path.dirname(os.path.realpath(sys.argv[0]))
    server.serve(restart)
