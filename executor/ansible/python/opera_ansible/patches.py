"""Every change that opera makes to Ansible's insides, by the file that makes it.

executor/local/patches_test.go checks that this list is whole, and that Ansible still calls what is patched.
A shortcut's gain is how much more processor time a row of `make bench` takes with the shortcut's name in
OPERA_WITHOUT_SHORTCUTS. One that gains under 3% is deleted.
"""

from __future__ import annotations

import os

# Without these, opera would not work as its manual says.
NEEDED = {
    "containment": "keeps workers in the operation's process group, and bounds what commands print",
    "diffs": "keeps a diff in check mode, and notes what the vault decrypts",
    "facts": "carries other hosts' facts into a role's playbook",
    "logins": "has opera choose each login's keys, jump hosts and connection",
    "preload": "lets the user's plugins beat those that the server has loaded",
    "project": "moves the paths of the settings to the operation's copy of a project",
    "reporter": "sends results as they are set, and tells a rescue from a failure",
    "roles": "runs a part of a role without the roles that it depends on",
    "settings": "gives a persistent connection its ansible.cfg",
    "trail": "marks temporary folders, so that a stopped operation leaves none",
    "waiting": "lets unforked tasks run while Ansible waits for them",
}

# Each has what it spares Ansible, the row, and the gain in percent.
SHORTCUTS = {
    "modules": ("a new ssh, sudo and Python for each module", "roles-1", 0),
    "unforked": ("a fork for each task", "roles-1", 0),
    "parcels": ("unpacking its own modules, and a fork for those that only handle files", "roles-1", 0),
    "remote": ("an ssh or a shell for each temporary folder and small file", "roles-1", 0),
    "payloads": ("searching and compressing each module's helpers", "roles-1", 0),
    "host_facts": ("cleaning a host's facts for each task", "roles-1", 0),
    "plugin_lists": ("searching for its own plugins again and again", "roles-1", 0),
    "templates": ("compiling the same Jinja again", "playbook-20", 0),
    "compiling": ("compiling the same Python and regular expressions at each start", "examples", 0),
    "tables": ("parsing the YAML of its settings and plugins at each start", "examples", 0),
    "deferring": ("importing what few playbooks use", "examples", 0),
}

_WITHOUT = os.environ.get("OPERA_WITHOUT_SHORTCUTS", "").split(",")


def is_wanted(shortcut: str) -> bool:
    return shortcut in SHORTCUTS and shortcut not in _WITHOUT
