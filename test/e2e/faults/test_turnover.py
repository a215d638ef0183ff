"""Nodes and Services that have come and gone leave nothing behind in memory."""

import pytest

from faults import growth
from harness import condition, ingress, instance, node, service

ROUNDS, AT_ONCE = 60, 50
# A third of the run has 2,000 objects, so this is about 200 bytes for each.
ALLOWED_MIB = 0.4


def come_and_go(kube, inventory, host, names):
    def served():
        nodes = [item for item in kube.list("nodes") if item["metadata"]["name"] in names]
        routed = [(condition(item, "NetworkUnavailable") or {}).get("status") for item in nodes]
        balanced = [item for item in kube.list("services", "default") if ingress(item)]
        return routed.count("False") == len(balanced) == len(names)

    def left():
        items = kube.list("nodes") + kube.list("services", "default")
        return [item for item in items if item["metadata"]["name"] in names]

    inventory.add(*map(instance, names))
    for index, name in enumerate(names):
        kube.create(node(name, pod_cidrs=[f"10.244.{index}.0/24"]))
    for name in names:
        kube.create(service(name, ports=[8080]))
    host.wait_until(served, "routes and load balancers")
    for name in names:
        kube.delete("services", name)
    inventory.remove(*names)
    for name in names:
        kube.set_ready(name, "Unknown")
    host.wait_until(lambda: not left(), "Nodes and Services to go")


@pytest.mark.full
@pytest.mark.unsanitized
@pytest.mark.timeout(1200)
def test_memory_levels_off_though_no_name_is_used_twice(kube, rig, start_local):
    inventory = rig.inventory([instance("witness")])
    kube.create(node("witness"))
    host = start_local(inventory)
    host.wait_until_leading()
    pids = {"host": host.pid, "plugin": host.children()[0]}
    samples = {process: [] for process in pids}

    for turn in range(ROUNDS):
        come_and_go(kube, inventory, host, [f"turn-{turn}-{index}" for index in range(AT_ONCE)])
        for process, pid in pids.items():
            samples[process].append(growth.sample(pid))

    trends = [trend for process in pids for trend in growth.trends(process, samples[process])]
    print(*trends, sep="\n")
    assert [trend for trend in trends if not trend.flat] == []
    for trend in trends:
        if trend.measure == growth.MEMORY:
            assert trend.thirds[2] - trend.thirds[1] <= ALLOWED_MIB, trend
