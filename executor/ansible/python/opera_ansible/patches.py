"""Every change that opera makes to Ansible's insides, by the file that makes it.

executor/local/patches_test.go checks that this list is whole, and that Ansible still calls what is patched.
A shortcut's gain is how much more processor time a row of `make bench` takes with the shortcut's name in
OPERA_WITHOUT_SHORTCUTS. One that gains under 3% is deleted.
"""

from __future__ import annotations

import os

# Without these, opera would not work as its manual says.
NEEDED = {
    "opera_agent/adjustments": "bounds what a module's command prints, and ends two needless waits in the helpers",
    "containment": "keeps workers in the operation's process group, and bounds what commands print",
    "diffs": "keeps a diff in check mode",
    "facts": "carries other hosts' facts into a role's playbook",
    "logins": "has opera choose each login's keys, jump hosts and connection",
    "passwords": "gives all of a deployment's operations the same generated password for a file of the project",
    "preload": "lets the user's plugins beat those that the server has loaded",
    "project": "moves the paths of the settings to the operation's copy of a project",
    "reporter": "sends results as they are set, and tells a rescue from a failure",
    "roles": "runs a part of a role without the roles that it depends on",
    "settings": "gives a persistent connection its ansible.cfg",
    "trail": "marks temporary folders, so that a stopped operation leaves none",
    "vaults": "notes what the vault decrypts, for opera to mask",
    "waiting": "lets unforked tasks run while Ansible waits for them",
}

# Each has what it spares Ansible, the row, and the gain in percent.
SHORTCUTS = {
    "modules": ("a new ssh, sudo and Python for each module", "roles-1", 345),
    "unforked": ("a fork for each task", "roles-1", 28),
    "parcels": ("unpacking its own modules, and a fork for those that only handle files", "roles-1", 24),
    "remote": ("an ssh or a shell for each temporary folder and small file", "roles-1", 29),
    "payloads": ("searching and compressing each module's helpers", "roles-1", 97),
    "host_facts": ("cleaning a host's facts for each task", "roles-1", 8),
    "plugin_lists": ("searching for its own plugins again and again", "roles-1", 6),
    "templates": ("compiling the same Jinja again", "roles-1", 7),
    "compiling": ("compiling the same Python and regular expressions at each start", "examples", 8),
    "tables": ("parsing the YAML of its settings and plugins at each start", "examples", 19),
    "deferring": ("importing what few playbooks use", "examples", 11),
}

_WITHOUT = os.environ.get("OPERA_WITHOUT_SHORTCUTS", "").split(",")


def is_wanted(shortcut: str) -> bool:
    return shortcut in SHORTCUTS and shortcut not in _WITHOUT
