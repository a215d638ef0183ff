"""Upstream's controller manager and ours share one Lease, and only its holder acts."""

import itertools
import signal
import threading

import pytest

from e2e.leases import LEASE, lease, timings
from harness import consistently, eventually, has_taint, instance, node
from upstream.peer import manager

# They differ, since each candidate must go by the holder's duration.
DURATIONS = {"upstream": 6, "ours": 8}
NODES = [f"node-{index}" for index in range(1000)]


class Contest:
    """Nodes keep joining, so a second active manager would have something to write."""

    def __init__(self, cluster, rig):
        self._cluster, self._rig = cluster, rig
        self._inventory = rig.inventory(instance(name, "10.0.0.1") for name in NODES)
        self._identities = {who: cluster.identity(who, manager.RULES) for who in DURATIONS}
        self._over = threading.Event()
        self._joined = []
        self._joining = threading.Thread(target=self._join)
        self._joining.start()

    def _join(self):
        for name in NODES:
            if self._over.wait(0.2):
                return
            self._cluster.kube.create(node(name))
            self._joined.append(name)

    def close(self):
        self._over.set()
        self._joining.join()

    def start(self, who):
        flags = [*timings(DURATIONS[who], DURATIONS[who] - 1), "--configure-cloud-routes=false"]
        identity = self._identities[who]
        if who == "upstream":
            return manager.start(self._rig, identity, manager.cloud_config(self._inventory), *flags)
        flags += ["--cloud-provider=local", f"--cloud-config={self._inventory.path}"]
        return self._rig.host(*flags, identity=identity)

    def _writes(self):
        """Renewals count only if they succeed, and other writes even if they fail."""
        events = [
            event
            for event in self._cluster.writes("nodes", "leases")
            if event["objectRef"]["resource"] == "nodes" or event["responseStatus"]["code"] < 300
        ]
        return sorted(events, key=lambda event: event["requestReceivedTimestamp"])

    def turns(self):
        """Who wrote, in order, and to what first."""
        runs = itertools.groupby(self._writes(), lambda event: event["user"]["username"])
        return [(who, next(events)["objectRef"]["resource"]) for who, events in runs]

    def wait_until_active(self, who):
        eventually(lambda: self.turns()[-1][0] == who, f"{who} to take the Lease")
        before = len(self._joined)
        eventually(lambda: not has_taint(self._cluster.kube.get("nodes", self._joined[before])))

    def stand_by(self, who):
        """Starts a candidate, and sees it wait for longer than either duration."""

        def reads():
            return sum(
                (event["user"]["username"], event["verb"]) == (who, "get")
                and event.get("objectRef", {}).get("name") == LEASE
                for event in self._cluster.audit_events()
            )

        turns, before = self.turns(), reads()
        process = self.start(who)
        eventually(lambda: reads() > before, f"{who} to read the Lease")
        consistently(lambda: self.turns() == turns, duration=max(DURATIONS.values()) + 1)
        assert process.running
        return process


@pytest.fixture
def contest(cluster, rig):
    made = Contest(cluster, rig)
    yield made
    made.close()


@pytest.mark.parametrize("end", [signal.SIGTERM, signal.SIGKILL], ids=lambda end: end.name)
def test_the_lease_passes_both_ways(kube, contest, end):
    order = ["upstream", "ours", "upstream"]
    leader = contest.start(order[0])
    contest.wait_until_active(order[0])
    for who in order[1:]:
        standby = contest.stand_by(who)
        leader.signal(end)
        contest.wait_until_active(who)
        assert lease(kube)["leaseDurationSeconds"] == DURATIONS[who]
        leader = standby
    assert contest.turns() == [(who, "leases") for who in order]
    assert lease(kube)["leaseTransitions"] == 2


def test_ours_writes_nothing_after_a_freeze_in_which_upstream_took_over(contest):
    ours = contest.start("ours")
    contest.wait_until_active("ours")
    contest.stand_by("upstream")
    ours.signal(signal.SIGSTOP)
    contest.wait_until_active("upstream")
    ours.signal(signal.SIGCONT)
    ours.wait_for_log("leaderelection lost")
    contest.wait_until_active("upstream")
    assert contest.turns() == [("ours", "leases"), ("upstream", "leases")]


def test_candidates_that_start_together_elect_one(contest):
    candidates = [contest.start(who) for who in DURATIONS]
    winner, _ = eventually(contest.turns)[0]
    contest.wait_until_active(winner)
    turns = [(winner, "leases")]
    consistently(lambda: contest.turns() == turns, duration=max(DURATIONS.values()) + 1)
    assert all(candidate.running for candidate in candidates)
