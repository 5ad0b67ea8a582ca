"""The part of opera that runs inside Ansible.

Both paths load reporter.py, which sends events.py to opera and installs containment.py and logins.py.
The warm path is server.py: it runs preload.py once, and operation.py in a fork for each
playbook. There modules.py and remote.py hand modules and commands to agents.py.
cache.py serves compiling.py, tables.py and payloads.py, which only save time.
"""
