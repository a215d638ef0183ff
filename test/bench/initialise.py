"""Starting in a cluster whose Nodes are all waiting."""

import json
import time

from bench import contestants, usage
from bench.contestants import DEFAULT, FLOOR, MANAGERS, turns
from bench.samples import Plan, Samples
from bench.stage import TIMEOUT, Stage, address_of, name_of
from tools import golang, paths

FLOOR_SOURCE = golang.UPSTREAM / "peer" / "floor"
FLOOR_PROGRAM = paths.DEV_PROGRAMS / "hawser-bench-floor"


def _floor(stage: Stage, count: int) -> float:
    addresses = {name_of(number): address_of(number) for number in range(count)}
    nodes = stage.rig.write("floor.json", json.dumps(addresses))
    where = [f"-server={stage.cluster.url}", f"-ca={stage.cluster.authority.certificate}"]
    began = time.time()
    floor = stage.rig.spawn(
        FLOOR, [FLOOR_PROGRAM, *where, f"-nodes={nodes}"], {"TOKEN": stage.identity.token}
    )
    if floor.wait(TIMEOUT) != 0:
        raise AssertionError(f"the bare client failed: {floor.tail(5)}")
    return stage.wait_until_initialised(range(count), began) - began


def _manager(name: str, stage: Stage, count: int) -> dict[str, float]:
    servers = (stage.cluster.apiserver, stage.cluster.etcd)
    cloud = stage.cloud(count)
    servers_before = usage.cpu_seconds(servers)
    with contestants.start(name, stage, cloud) as replica:
        finished = stage.wait_until_initialised(range(count), replica.started)
        stage.wait_until_quiet()
        return {
            "initialise_seconds": finished - replica.started,
            "initialise_cpu": usage.cpu_seconds(replica.processes),
            "initialise_server_cpu": usage.cpu_seconds(servers) - servers_before,
            "initialise_requests": replica.cloud_requests().total(),
        }


def many_nodes(plan: Plan, samples: Samples) -> None:
    """Initialising many Nodes"""
    with Stage() as stage:
        for number, name in turns((*MANAGERS, FLOOR), plan.rounds):
            # Its own rate limit sets its time, to the second, and it would double the whole run's.
            if name == DEFAULT and number > 0:
                continue
            stage.add_waiting_nodes(range(plan.nodes))
            if name == FLOOR:
                figures = {"initialise_seconds": _floor(stage, plan.nodes)}
            else:
                figures = _manager(name, stage, plan.nodes)
            stage.check_initialised(plan.nodes)
            samples.add(name, **figures)
            stage.remove_nodes()
            stage.free_leases()


def first_node(plan: Plan, samples: Samples) -> None:
    """From the start to the first Node"""
    with Stage() as stage:
        for _, name in turns(MANAGERS, 3 * plan.rounds):
            stage.join(0)
            with contestants.start(name, stage, stage.cloud(1)) as replica:
                finished = stage.wait_until_initialised([0], replica.started)
            stage.check_initialised(1)
            samples.add(name, start_seconds=finished - replica.started)
            stage.remove_nodes()
            stage.free_leases()
