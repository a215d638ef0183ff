"""How long nothing is done after the leader gets a signal."""

import signal
import time

from bench import contestants
from bench.contestants import MANAGERS, turns
from bench.samples import Plan, Samples
from bench.stage import Stage


def _wait_for_renewal(stage: Stage) -> None:
    """A leader that dies just after one keeps its Lease the longest."""

    def version() -> str:
        lease = stage.kube.get("leases", "cloud-controller-manager", "kube-system")
        return str(lease["metadata"]["resourceVersion"])

    before, deadline = version(), time.monotonic() + 30
    while version() == before:
        if time.monotonic() > deadline:
            raise AssertionError("the leader does not renew its Lease")
        time.sleep(0.02)


def _pause(name: str, stage: Stage, number: signal.Signals) -> float:
    cloud = stage.cloud(2)
    began = stage.join(0)
    with contestants.start(name, stage, cloud) as leader:
        stage.wait_until_initialised([0], began)
        with contestants.start(name, stage, cloud) as standby:
            standby.wait_for_log("attempting to acquire")
            time.sleep(1)
            _wait_for_renewal(stage)
            signalled = time.time()
            for process in leader.processes:
                process.signal(number)
            # Not before, or the old leader might do the work.
            while leader.manager.running and time.time() < signalled + 60:
                time.sleep(0.002)
            stage.join(1)
            resumed = stage.wait_until_initialised([1], signalled)
            standby.wait_for_log("successfully initialized node")
    stage.check_initialised(2)
    stage.remove_nodes()
    stage.free_leases()
    return resumed - signalled


def failover(plan: Plan, samples: Samples) -> None:
    """The leader is stopped or killed"""
    with Stage() as stage:
        for _, name in turns(MANAGERS, plan.rounds):
            samples.add(
                name,
                sigterm_seconds=_pause(name, stage, signal.SIGTERM),
                sigkill_seconds=_pause(name, stage, signal.SIGKILL),
            )
