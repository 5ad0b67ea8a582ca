"""Installs, compares and removes the release of one opera.nodes.Helm.

The release carries the node's id as a label, so no other is ever touched. Each
revision's description holds a digest of what it was made from.
"""

import base64
import hashlib
import json
import os
import re
import shutil
import subprocess
import sys
import tempfile
from decimal import Decimal
from pathlib import Path
from typing import Any, Dict, Iterator, List, Optional

MISSING = (
    "helm is not on the PATH; install it with `brew install helm`, "
    "`conda install -c conda-forge kubernetes-helm`, or as https://helm.sh/docs/intro/install/ says"
)
AMOUNTS = re.compile(r"/(resources|hard|limits|capacity)/|Limit$")
QUANTITY = re.compile(r"(\d+(?:\.\d*)?|\.\d+)(m|k|[KMGTP]i|[MGTP])?")
UNITS = {"m": Decimal("0.001"), "k": Decimal(1000)}
UNITS.update({unit: Decimal(1000) ** power for power, unit in enumerate("MGTP", 2)})
UNITS.update({unit + "i": Decimal(1024) ** power for power, unit in enumerate("KMGTP", 1)})


class Release:
    def __init__(self, asked: Dict[str, Any], scratch: Path) -> None:
        self.asked, self.name, self.scratch = asked, asked["name"], scratch
        self.label = "opera.id=" + (asked["id"] or "imported")
        self.flags = ["--namespace=" + asked["namespace"]] if asked["namespace"] else []
        if asked["context"]:
            self.flags.append("--kube-context=" + asked["context"])
        if asked["credentials"]:
            self.flags.append("--kubeconfig=" + self.private_file("kubeconfig", asked["credentials"]))
        elif asked["kubeconfig"]:
            self.flags.append("--kubeconfig=" + os.path.expanduser(asked["kubeconfig"]))
        self.is_helm3 = self.helm("version", "--short").startswith("v3.")

    def private_file(self, name: str, text: str) -> str:
        path = self.scratch / name
        path.touch(mode=0o600)
        path.write_text(text, encoding="utf-8")
        return str(path)

    def helm(self, *arguments: str) -> str:
        done = subprocess.run(["helm", *arguments, *self.flags], stdin=subprocess.DEVNULL, capture_output=True)
        if done.returncode != 0:
            complaint = re.sub(r"(?m)^Error: ", "", done.stderr.decode(errors="replace"))
            sys.exit(f"helm {arguments[0]} failed: {complaint}")
        return done.stdout.decode()

    def listed(self, *selection: str) -> Optional[Dict[str, Any]]:
        every = ["--all"] if self.is_helm3 else []
        found = json.loads(self.helm("list", *every, f"--filter=^{re.escape(self.name)}$", "--output=json", *selection))
        return found[0] if found else None

    def is_foreign(self) -> bool:
        return not self.asked["take_over"] and bool(self.listed()) and not self.listed("--selector=" + self.label)

    def description(self) -> str:
        made_from = [self.asked[name] for name in ("values", "version", "repository")]
        if not self.asked["chart_folder"]:
            made_from.append(self.asked["chart"])
        else:
            chart = Path(self.asked["chart"])
            for path in sorted([chart, *chart.rglob("*")]):
                if path.is_file():
                    made_from += [str(path.relative_to(chart)), hashlib.sha256(path.read_bytes()).hexdigest()]
        return "By opera, from " + hashlib.sha256(json.dumps(made_from, sort_keys=True).encode()).hexdigest()[:16]

    def reach(self) -> Dict[str, Any]:
        self.listed()
        return {}

    def install(self) -> Dict[str, Any]:
        if self.is_foreign():
            sys.exit(
                f"there is a release {self.name} that this node did not install; "
                "choose another name, or give the node `take_over: true`"
            )
        present = self.listed()
        if present and present["status"].startswith("pending-"):
            # A killed helm leaves the release locked. This unlocks it, and deletes nothing.
            self.helm("rollback", self.name, str(present["revision"]), "--no-hooks")
        options = [
            "--install",
            "--create-namespace",
            "--reset-values",
            "--values=" + self.private_file("values.json", json.dumps(self.asked["values"], ensure_ascii=False)),
            "--labels=" + self.label,
            "--description=" + self.description(),
        ]
        options += self.waiting()
        for name, flag in (("version", "--version"), ("repository", "--repo")):
            if self.asked[name]:
                options.append(f"{flag}={self.asked[name]}")
        if self.asked["chart_folder"] and os.path.isdir(self.asked["chart"]):
            options.append("--dependency-update")
        if not self.is_helm3:
            options.append("--force-conflicts")  # or it could not put back what was edited by hand
        self.helm("upgrade", self.name, self.asked["chart"], *options)
        return {"revision": int((self.listed() or {})["revision"])}

    def waiting(self) -> List[str]:
        return [f"--timeout={self.asked['timeout']}s", *(["--wait"] if self.asked["wait"] else [])]

    def remove(self) -> Dict[str, Any]:
        if self.listed() and not self.is_foreign():
            self.helm("uninstall", self.name, *self.waiting())
        return {}

    def manifest(self) -> Dict[str, Any]:
        return {"manifest": self.helm("get", "manifest", self.name) if self.listed() else ""}

    def compare(self) -> Dict[str, Any]:
        if not self.listed():
            return {"changes": ["the release is not installed"]}
        with_resources = ["--show-resources"] if self.is_helm3 else []
        status = json.loads(self.helm("status", self.name, "--output=json", *with_resources))
        info = status["info"]
        if info["status"] != "deployed":
            return {"changes": [f"the release is {info['status']}"]}
        if info["description"] != self.description():
            return {"changes": ["the release has another chart or other values"]}
        live = [thing for things in (info.get("resources") or {}).values() for thing in things]
        return {"changes": list(differences(self.asked["objects"], live, status["namespace"]))}


def differences(wanted: List[Any], live: List[Any], namespace: str) -> Iterator[str]:
    def identity(thing: Dict[str, Any]) -> List[Any]:
        return [thing.get("kind"), thing.get("metadata", {}).get("name")]

    for thing in wanted:
        if not thing or thing.get("kind", "").endswith("List"):
            continue
        places = (None, thing["metadata"].pop("namespace", None) or namespace)
        twins = [x for x in live if identity(x) == identity(thing) and x["metadata"].get("namespace") in places]
        for key, text in (thing.pop("stringData", None) or {}).items():
            thing["data"] = {**(thing.get("data") or {}), key: base64.b64encode(str(text).encode()).decode()}
        thing.pop("status", None)
        if not twins:
            yield "{} {} is gone".format(*identity(thing))
        elif not holds(twins[0], thing, ""):
            yield "{} {} has been edited".format(*identity(thing))


def holds(live: Any, wanted: Any, path: str) -> bool:
    """Whether an object still has all that the chart gave it. The cluster adds defaults, and drops what is empty."""
    if isinstance(wanted, dict):
        return all(holds((live or {}).get(key), item, f"{path}/{key}") for key, item in wanted.items())
    if isinstance(wanted, list):
        return all(any(holds(other, item, path) for other in live or []) for item in wanted)
    if wanted is None or wanted == live or (not wanted and live is None):
        return True
    if wanted == "":
        return not path.startswith("/data/")
    return bool(AMOUNTS.search(path)) and quantity(wanted) == quantity(live)


def quantity(amount: Any) -> Any:
    match = QUANTITY.fullmatch(str(amount))
    return Decimal(match[1]) * UNITS.get(match[2], 1) if match else amount


def main(question: str) -> None:
    asked = json.loads(question)
    if asked["chart_folder"]:
        asked["chart"] = os.path.join(asked["chart_folder"], asked["chart"])
    if not shutil.which("helm"):
        sys.exit(MISSING)
    with tempfile.TemporaryDirectory(prefix="opera-helm-") as scratch:
        print(json.dumps(getattr(Release(asked, Path(scratch)), asked["action"])()))
