"""Plants one bug for each promise in the host's source, and has the simulation catch it.

A copy of the source file is patched and compiled as the build compiled the original. Linked ahead
of the libraries, its object takes the original's place. Nothing in the checkout changes.
"""

import json
import os
import re
import shlex
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest

from tools import paths

# Those that the default suite runs.
SEEDS = range(1, 201)


@dataclass(frozen=True)
class Bug:
    name: str
    file: str
    right: str
    wrong: str
    violation: str

    def planted(self):
        source = (paths.ROOT / self.file).read_text()
        assert source.count(self.right) == 1, (
            f"the bug {self.name} no longer applies: {self.file} must hold `{self.right}` once, "
            f"and holds it {source.count(self.right)} times. Bring {Path(__file__).name} up to date"
        )
        return source.replace(self.right, self.wrong)


BUGS = [
    Bug(
        "a-blind-plugin-is-believed",
        "host/controllers/lifecycle/verdict.cc",
        "if (!testimony.sight.ok())",
        "if (false)",
        "the Node of a living instance was deleted",
    ),
    Bug(
        "the-clouds-addresses-are-dropped",
        "host/controllers/node/addresses.cc",
        "from_cloud.empty() && !node.provided_node_ip",
        "from_cloud.empty() || !node.provided_node_ip",
        "a Node was untainted without its addresses",
    ),
    Bug(
        "a-pending-delete-counts-as-done",
        "host/controllers/service/sync.cc",
        "if (IsUnfinished(answer)) unfinished =",
        "if (IsFailed(answer.result)) unfinished =",
        "a load balancer exists with no finalizer",
    ),
    Bug(
        "a-running-key-is-queued-again",
        "host/work/work_queue.cc",
        "if (entry.running || entry.queued) return;",
        'if ((entry.running && name() != "service") || entry.queued) return;',
        "two writers act on",
    ),
    Bug(
        "another-controllers-class-is-served",
        "host/controllers/service/assignment.cc",
        "Lists(policy_.extra_classes, name) &&",
        "Lists(policy_.extra_classes, name) ||",
        "a foreign Service was changed",
    ),
]
each_bug = pytest.mark.parametrize("bug", BUGS, ids=lambda bug: bug.name)


def compile_command(file):
    """The build's command for `file`, less its input and output."""
    database = json.loads((paths.DEV_BUILD / "compile_commands.json").read_text())
    (entry,) = (each for each in database if each["file"] == str(paths.ROOT / file))
    words = shlex.split(entry["command"])
    return words[: words.index("-o")]


def link_arguments():
    """The simulation's objects, then its flags and libraries."""
    rules = (paths.DEV_BUILD / "build.ninja").read_text()
    edge = re.search(r"^build tests/simulation_test: \S+ ([^|\n]+).*\n((?:  .*\n)+)", rules, re.M)
    assert edge, "build.ninja has no rule for tests/simulation_test"
    variables = dict(re.findall(r"^  (\w+) = (.*)", edge[2], re.M))
    flags = (variables.get(name, "") for name in ("FLAGS", "LINK_FLAGS", "LINK_LIBRARIES"))
    return shlex.split(" ".join([edge[1], *flags]))


def build_with(bug, folder):
    source, compiled, program = folder / Path(bug.file).name, folder / "bug.o", folder / "program"
    source.write_text(bug.planted())
    compiler, *flags = compile_command(bug.file)
    for arguments in (
        [*flags, "-w", "-o", compiled, "-c", source],
        ["-o", program, compiled, *link_arguments()],
    ):
        subprocess.run([compiler, *arguments], cwd=paths.DEV_BUILD, check=True)
    return program


def violation_of(program, seed):
    done = subprocess.run(
        [program, "--gtest_filter=*KeepsEveryPromise*"],
        env=os.environ | {"HAWSER_SEEDS": str(seed)},
        capture_output=True,
        text=True,
        check=False,
    )
    found = re.search(r'Which is: "(.+)"', done.stdout)
    return found[1] if found else ""


@each_bug
def test_the_patch_applies(bug):
    assert bug.wrong in bug.planted()


@pytest.mark.full
@each_bug
def test_the_simulation_catches_it(bug, tmp_path):
    program = build_with(bug, tmp_path)

    seed = next((seed for seed in SEEDS if bug.violation in violation_of(program, seed)), None)

    assert seed is not None, f"none of {len(SEEDS)} seeds shows: {bug.violation}"
    replayed = violation_of(program, seed)
    assert bug.violation in replayed
    assert violation_of(paths.DEV_BUILD / "tests" / "simulation_test", seed) == ""
    print(f"{bug.name}: seed {seed}: {replayed}")
