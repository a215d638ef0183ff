"""The short form of ./dev test faults: each kind of fault, once."""

import copy
import itertools
import math

import pytest

from faults import invariants
from faults.kinds import KINDS
from faults.run import running

QUICK = ("kill-leader", "rotate-cloud-keys")
LONG = (
    ("kill-standby", "kill-plugin", "kill-standby-plugin", "stop-standby", "stop-plugin"),
    ("kill-apiserver",),
    ("kill-etcd",),
    ("silence-standby",),
    ("stop-apiserver", "stop-etcd"),
    ("compact-etcd", "revoke-right"),
    ("silence-leader",),
    ("silence-cloud",),
    ("rotate-token", "rotate-certificate"),
    ("revoke-cloud-right", "lose-cloud-replies"),
)
PAST_THE_LEASE = "stop-leader"


def survive(kinds, logs, length=2.0):
    with running(seed=1, logs=logs) as run:
        run.once_each(kinds, length)
    assert run.outcome.problems == [], f"the logs are in {logs}"
    return run.world.history


def test_every_kind_of_fault_is_made():
    assert sorted([*QUICK, *itertools.chain(*LONG), PAST_THE_LEASE]) == sorted(KINDS)


def test_a_killed_leader_and_rotated_keys_break_no_promise(tmp_path):
    history = survive(QUICK, tmp_path)
    assert len(history.terms()) >= 2

    # The same logs, of a world in which these acts were wrong, break every promise.
    other = copy.deepcopy(history)
    for machine in other.machines:
        machine.died, machine.address = math.inf, f"not {machine.address}"
    for life in other.balancers.values():
        life.deleted = math.inf
    # Only the hosts' writes are left, so that it is they that are judged.
    other.api_writes = {
        key: write
        for key, write in other.api_writes.items()
        if write.replica and write.resource != "leases"
    }
    other.foreign |= other.balancers.keys()
    promises = {problem.partition(":")[0] for problem in invariants.broken(other)}
    assert promises == {f"promise {number}" for number in range(1, 6)}


@pytest.mark.full
@pytest.mark.parametrize("kinds", LONG, ids="+".join)
def test_faults_break_no_promise(kinds, tmp_path):
    survive(kinds, tmp_path)


@pytest.mark.full
def test_a_leader_that_thaws_after_its_term_breaks_no_promise(tmp_path):
    survive([PAST_THE_LEASE], tmp_path, length=12.0)
