"""Hawser alone, at the usual size and at ten times that."""

import itertools
import time

from bench import contestants, usage
from bench.contestants import HAWSER, Replica
from bench.samples import Plan, Samples
from bench.stage import TIMEOUT, Stage, moment
from harness import eventually

USUAL, TENFOLD = "usual", "tenfold"
_ARRIVALS = 10


def _costs(kind: str, stage: Stage, replica: Replica, end: float, count: int) -> dict[str, float]:
    """Time and CPU in ms, and memory in KiB, for each object."""
    stage.wait_until_quiet(2.5)
    renewals = [
        moment(e["requestReceivedTimestamp"]) for e in stage.writes("leases", replica.started)()
    ]
    return {
        f"{kind}_time": (end - replica.started) * 1000 / count,
        f"{kind}_cpu": usage.cpu_seconds(replica.processes) * 1000 / count,
        f"{kind}_memory": usage.memory(replica.processes).private * 1024 / count,
        "renewal_gap": max(b - a for a, b in itertools.pairwise([*renewals, time.time()])),
    }


def _longest_wait_in_a_refresh(stage: Stage, count: int) -> float:
    """With so short a period, one refresh of all Nodes follows another without a break."""
    cloud = stage.cloud(count + _ARRIVALS)
    with contestants.start(HAWSER, stage, cloud, "--node-status-update-frequency=100ms") as replica:
        replica.wait_for_log("successfully acquired lease")
        eventually(lambda: replica.cloud_requests()["get_instance"] > 2, timeout=TIMEOUT)
        waits = []
        for number in range(count, count + _ARRIVALS):
            joined = stage.join(number)
            time.sleep(0.4)
            waits.append(stage.wait_until_initialised([number], joined) - joined)
        return max(waits)


def nodes(plan: Plan, samples: Samples) -> None:
    """Ten times the Nodes"""
    for size, count in ((USUAL, plan.nodes), (TENFOLD, 10 * plan.nodes)):
        with Stage() as stage:
            stage.add_waiting_nodes(range(count))
            with contestants.start(HAWSER, stage, stage.cloud(count)) as replica:
                end = stage.wait_until_initialised(range(count), replica.started)
                costs = _costs("node", stage, replica, end, count)
            stage.check_initialised(count)
            stage.free_leases()
            samples.add(size, **costs, refresh_wait=_longest_wait_in_a_refresh(stage, count))


def services(plan: Plan, samples: Samples) -> None:
    """Ten times the Services"""
    backends = plan.nodes // 10
    for size, count in ((USUAL, plan.services), (TENFOLD, 10 * plan.services)):
        with Stage() as stage:
            stage.add_initialised_nodes(range(backends))
            stage.add_services(count)
            with contestants.start(HAWSER, stage, stage.cloud(backends, balancers=True)) as replica:
                replica.wait_for_balancers(count, replica.started)
                stage.wait_until_quiet()
                end = max(moment(e["stageTimestamp"]) for e in stage.writes("services", 0)())
                costs = _costs("service", stage, replica, end, count)
            stage.check_served(count)
            samples.add(size, **costs)
