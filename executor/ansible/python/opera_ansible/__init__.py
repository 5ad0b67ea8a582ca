"""The part of opera that runs inside Ansible. patches.py lists all that it changes there.

Both paths load reporter.py, which sends events.py to opera and installs containment.py and logins.py.
The warm path is server.py: it runs preload.py once, and operation.py in a fork for each
playbook. There unforked.py runs tasks in threads, and modules.py and remote.py hand
their modules (parcels.py) and commands to agents.py. cache.py only saves time.
"""
