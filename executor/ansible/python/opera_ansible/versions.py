"""Which versions of ansible-core take the warm path."""

import ansible
from ansible.release import __version__

from . import cache

INSTALLED: str = __version__
_OLDEST, _NEWEST_TESTED = (2, 14), (2, 20)
_RELEASE = tuple(map(int, INSTALLED.split(".")[:2]))
_PASSED: list[object] = ["self-check", INSTALLED, ansible.__file__]


def is_too_old() -> bool:
    return _RELEASE < _OLDEST


def is_known() -> bool:
    """The shortcuts that rest on having read Ansible's code are not taken with a newer one."""
    return _RELEASE <= _NEWEST_TESTED


def is_untested() -> bool:
    """If so, opera runs self_check.yaml first."""
    return not is_known() and not cache.lasting.load(_PASSED)


def note_self_check_passed() -> None:
    cache.lasting.save(_PASSED, True)
