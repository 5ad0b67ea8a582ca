"""The first code that the target runs. Standard input holds the other modules, in order."""

import importlib.util
import marshal
import sys
import types
import zlib

if sys.version_info < (3, 8):  # noqa: UP036
    sys.exit("Python is too old")

packed = sys.stdin.buffer.read(int(sys.stdin.buffer.readline()))
magic, modules = marshal.loads(zlib.decompress(packed))
for name, source, bytecode in modules:
    module = sys.modules[name] = types.ModuleType(name)
    module.__package__ = "opera_agent"
    is_same_python = magic == importlib.util.MAGIC_NUMBER
    exec(marshal.loads(bytecode) if is_same_python else compile(source, "<" + name + ">", "exec"), vars(module))
sys.modules["opera_agent.agent"].main()
