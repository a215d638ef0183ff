"""What it costs to run a cluster that needs nothing done."""

import contextlib
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

from bench import contestants, usage
from bench.contestants import MANAGERS, Replica, turns
from bench.samples import Plan, Samples
from bench.stage import METADATA_ONLY, Stage, name_of
from harness.kube import path_of
from harness.objects import timestamp

_UPDATES_A_SECOND = 100
_SETTLE_SECONDS = 6.0  # More than one period of the lifecycle controllers.


@contextlib.contextmanager
def _all_at_once(stage: Stage, machines: int) -> Iterator[dict[str, Replica]]:
    """With nothing to write, they can all lead, and so meet the very same load."""
    with contextlib.ExitStack() as running:
        replicas = {}
        for name in MANAGERS:
            lease = f"--leader-elect-resource-name={name}"
            replica = contestants.start(name, stage, stage.cloud(machines), lease)
            replicas[name] = running.enter_context(replica)
            replica.wait_for_log("successfully acquired lease")
        yield replicas


def _send_heartbeats(stage: Stage, nodes: int, seconds: float) -> int:
    began = time.monotonic()
    headers = {"Content-Type": "application/strategic-merge-patch+json", **METADATA_ONLY}

    def send(turn: int) -> None:
        time.sleep(max(0, began + turn / _UPDATES_A_SECOND - time.monotonic()))
        # The message makes it a change even within one second of the last.
        ready = {"type": "Ready", "lastHeartbeatTime": timestamp(), "message": f"{began} {turn}"}
        path = path_of("nodes", name_of(turn % nodes), sub="status")
        stage.kube.raw("PATCH", path, {"status": {"conditions": [ready]}}, headers)

    with ThreadPoolExecutor(4) as pool:
        return len(list(pool.map(send, range(int(seconds * _UPDATES_A_SECOND)))))


def heartbeats(plan: Plan, samples: Samples) -> None:
    """Under a stream of Node status updates"""
    with Stage() as stage:
        stage.add_initialised_nodes(range(plan.nodes))
        with _all_at_once(stage, plan.nodes) as replicas:
            time.sleep(_SETTLE_SECONDS)
            for _ in range(plan.rounds):
                before = {name: usage.cpu_seconds(r.processes) for name, r in replicas.items()}
                sent = _send_heartbeats(stage, plan.nodes, plan.window_seconds / 2)
                for name, replica in replicas.items():
                    used = usage.cpu_seconds(replica.processes) - before[name]
                    samples.add(name, heartbeat_cpu=used * 60 * _UPDATES_A_SECOND / sent)


def not_ready(plan: Plan, samples: Samples) -> None:
    """With Nodes that are not Ready"""
    silent = plan.nodes // 10
    with Stage() as stage:
        # Few are Ready, or the refresh of addresses at the start would be counted too.
        stage.add_initialised_nodes(range(silent), ready="Unknown")
        stage.add_initialised_nodes(range(silent, silent + 10))
        with _all_at_once(stage, silent + 10) as replicas:
            time.sleep(_SETTLE_SECONDS)
            for _ in range(plan.rounds):
                before = {name: r.cloud_requests().total() for name, r in replicas.items()}
                time.sleep(plan.window_seconds)
                for name, replica in replicas.items():
                    made = replica.cloud_requests().total() - before[name]
                    samples.add(name, not_ready_requests=made * 60 / plan.window_seconds)
        stage.check_initialised(silent + 10)


def footprint(plan: Plan, samples: Samples) -> None:
    """Memory in a large cluster"""
    nodes = 5 * plan.nodes
    with Stage() as stage:
        stage.add_initialised_nodes(range(nodes))
        stage.add_services(plan.services)
        for _, name in turns(MANAGERS, plan.rounds):
            cloud = stage.cloud(nodes, balancers=True)
            with contestants.start(name, stage, cloud) as replica:
                with usage.PeakMemory(replica.processes) as peak:
                    replica.wait_for_balancers(plan.services, replica.started)
                    time.sleep(_SETTLE_SECONDS)
                    stage.wait_until_quiet()
                memory = usage.memory(replica.processes)
            stage.check_served(plan.services)
            samples.add(
                name,
                memory=memory.private,
                peak_memory=max(peak.private, memory.private),
                proportional_memory=memory.proportional,
            )
            stage.free_leases()
