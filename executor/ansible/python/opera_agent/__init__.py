"""The agent: a warm Python on the target, which runs Ansible's modules.

It forks for each (child.py), but for a few of Ansible's own that are known to leave nothing behind (resident.py).
It arrives over standard input and lives in memory only. It needs Python 3.8
and nothing but the standard library; elsewhere modules take the plain path.
"""
