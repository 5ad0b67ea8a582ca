"""The agent: a warm Python on the target, which forks for each of Ansible's modules.

It arrives over standard input and lives in memory only. It needs Python 3.8
and nothing but the standard library; elsewhere modules take the plain path.
"""
