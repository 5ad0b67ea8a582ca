"""The callback through which both paths report to opera."""

import os
import sys

_CODE = os.path.dirname(os.path.dirname(__file__))
sys.path.append(_CODE)
try:
    from opera_ansible.reporter import Reporter
finally:
    sys.path.remove(_CODE)


class CallbackModule(Reporter):
    CALLBACK_VERSION = 2.0
    CALLBACK_TYPE = "stdout"
    CALLBACK_NAME = "opera"
