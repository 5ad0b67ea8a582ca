import sys
from pathlib import Path

with (Path.home() / "log").open("a") as log:
    print("connected", sys.argv[1:], file=log)
