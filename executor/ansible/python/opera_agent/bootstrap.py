"""The first code that the target runs. Standard input holds the other modules, in order."""

import json
import sys
import types

if sys.version_info < (3, 8):  # noqa: UP036
    sys.exit("Python is too old")

for name, source in json.loads(sys.stdin.buffer.readline()):
    module = sys.modules[name] = types.ModuleType(name)
    module.__package__ = "opera_agent"
    exec(compile(source, "<" + name + ">", "exec"), vars(module))
sys.modules["opera_agent.agent"].main()
