"""How long a new Node waits for its route and its load balancers."""

import statistics
import time

from bench import contestants
from bench.contestants import MANAGERS, turns
from bench.samples import Plan, Samples
from bench.stage import TIMEOUT, Stage, moment, name_of
from harness import condition, eventually

_ROUTES = ("--allocate-node-cidrs", "--configure-cloud-routes", "--cluster-cidr=10.244.0.0/16")
# Upstream looks at routes every 10 s, so the Nodes come evenly over that time.
_ROUTE_PERIOD = 10.0
_ARRIVALS = 10


def _wait_for_route(stage: Stage, number: int) -> float:
    """Returns when the Node was marked as routed: the last write of its status."""

    def routed() -> bool:
        found = condition(stage.kube.get("nodes", name_of(number)), "NetworkUnavailable")
        return found is not None and found["status"] == "False"

    eventually(routed, f"the route of {name_of(number)}", timeout=TIMEOUT)
    time.sleep(0.05)  # The audit log follows the reply.
    writes = stage.writes("nodes", 0)()
    return max(
        moment(event["stageTimestamp"])
        for event in writes
        if event["objectRef"]["name"] == name_of(number)
    )


def route(plan: Plan, samples: Samples) -> None:
    """A new Node's route"""
    with Stage() as stage:
        for _, name in turns(MANAGERS, plan.rounds):
            stage.join(0, pod_cidrs=["10.244.0.0/24"])
            with contestants.start(name, stage, stage.cloud(_ARRIVALS + 1, routes=True), *_ROUTES):
                first = _wait_for_route(stage, 0)
                joined = {}
                for number in range(1, _ARRIVALS + 1):
                    due = first + (number - 0.5) * _ROUTE_PERIOD / _ARRIVALS
                    time.sleep(max(0, due - time.time()))
                    joined[number] = stage.join(number, pod_cidrs=[f"10.244.{number}.0/24"])
                time.sleep(0.5)
                waits = [_wait_for_route(stage, number) - at for number, at in joined.items()]
            samples.add(name, route_seconds=statistics.mean(waits))
            stage.remove_nodes()
            stage.free_leases()


def backends(plan: Plan, samples: Samples) -> None:
    """A new Node in every load balancer"""
    nodes = plan.nodes // 10
    with Stage() as stage:
        stage.add_initialised_nodes(range(nodes))
        stage.add_services(plan.services)
        for _, name in turns(MANAGERS, plan.rounds):
            with contestants.start(name, stage, stage.cloud(nodes + 1, balancers=True)) as replica:

                def updates() -> int:
                    requests = replica.cloud_requests()
                    return requests["ensure_load_balancer"] + requests["update_load_balancer"]

                def settled() -> bool:
                    before = updates()
                    time.sleep(1)
                    return updates() == before

                replica.wait_for_balancers(plan.services, replica.started)
                eventually(settled, timeout=TIMEOUT)
                stage.wait_until_quiet()
                stage.check_served(plan.services)
                before = updates()
                joined = stage.join(nodes)
                finished = replica.wait_for_balancers(plan.services, joined)
                eventually(settled, timeout=TIMEOUT)
                each = (updates() - before) / plan.services
            samples.add(name, backend_seconds=finished - joined, backend_updates=each)
            stage.kube.delete("nodes", name_of(nodes))
            stage.free_leases()
