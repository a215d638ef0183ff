"""Runs hawserctl, with its two output streams apart."""

import json
import os
import subprocess
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness import Object, program

CIDR = "--cluster-cidr=10.244.0.0/16"


@dataclass(frozen=True)
class Outcome:
    code: int
    data: bytes
    err: str

    @property
    def out(self) -> str:
        return self.data.decode()

    @property
    def json(self) -> Any:
        assert self.data, f"it exited with {self.code} and said: {self.err}"
        return json.loads(self.data)


class Tool:
    """Its HOME and working folder are `folder`, and it inherits only PATH."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.env = {"PATH": os.environ["PATH"], "HOME": str(folder), "TMPDIR": str(folder)}

    def __call__(
        self, *args: str | Path, env: Mapping[str, str] | None = None, stdin: str = ""
    ) -> Outcome:
        done = subprocess.run(
            [program("hawserctl"), *args],
            input=stdin.encode(),
            env=self.env | dict(env or {}),
            cwd=self.folder,
            capture_output=True,
            check=False,
            timeout=120,
        )
        return Outcome(done.returncode, done.stdout, done.stderr.decode())


def objects(plan: Object) -> dict[str, Object]:
    """Returns a plan's objects, by "KIND NAME"."""
    return {f"{each['kind']} {each['name']}": each for each in plan["objects"]}


def targets(change: Object, part: str = "cluster") -> dict[str, str | None]:
    """Returns the new value of each field."""
    return {each["field"]: each["to"] for each in change[part]}


def messages(plan: Object, part: str) -> dict[str, str]:
    return {f"{each['kind']} {each['name']}": each["message"] for each in plan[part]}
