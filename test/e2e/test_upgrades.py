"""Replacing a plugin under a running host, and what a leader does when its plugin stays down."""

import json
import random
import signal
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from e2e.leases import ENDLESS_LEASE, LEASE, foreign_lease, lease
from e2e.steps import (
    join,
    lists,
    names,
    serve,
    wait_for_ingress,
    wait_for_routes,
    wait_for_warning,
    wait_until_initialized,
)
from harness import (
    consistently,
    eventually,
    free_port,
    has_taint,
    ingress,
    instance,
    node,
    service,
)

GRACE = "--plugin-down-grace=500ms"


def churn(kube, inventory, steps, stop):
    """Adds Nodes and Services and takes old ones away. Returns those that should be left.

    Each step takes one of `steps`, so that slow restarts cannot use up the machines.
    """
    nodes, services, port = {}, [], free_port()
    for step, name in enumerate(inventory.instances):
        while not stop.wait(0.1) and not steps.acquire(blocking=False):
            pass
        if stop.is_set():
            break
        nodes[name] = f"10.244.{step // 16}.{step % 16 * 16}/28"
        kube.create(node(name, pod_cidrs=[nodes[name]]))
        kube.create(service(name, ports=[port]))
        services.append(name)
        if step >= 8:
            kube.delete("services", services.pop(0))
            oldest = next(iter(nodes))
            kube.delete("nodes", oldest)
            del nodes[oldest]
    return nodes, services


@pytest.mark.parametrize("restarts", [10, pytest.param(50, marks=pytest.mark.full)])
def test_restarts_under_churn_cost_no_failover_list_or_resource(
    cluster, kube, rig, start_host, restarts
):
    machines = [instance(f"m{n}", f"127.1.{n // 250}.{n % 250 + 1}") for n in range(restarts * 30)]
    inventory = rig.inventory(machines, latency="20ms")
    plugin = rig.plugin("local", inventory.path)
    host = start_host("--cloud-provider=local", plugin, serve=True)
    host.wait_for_log('Started controller controller="service"')
    eventually(lambda: host.get("/readyz"))
    leader, listed = lease(kube), lists(cluster)
    steps, stop, pauses = threading.Semaphore(0), threading.Event(), random.Random(restarts)

    with ThreadPoolExecutor() as pool:
        churning = pool.submit(churn, kube, inventory, steps, stop)
        try:
            for count in range(restarts):
                steps.release(len(machines) // restarts)
                time.sleep(pauses.uniform(0, 0.3))
                plugin.signal(signal.SIGKILL if count % 2 else signal.SIGTERM)
                plugin.wait()
                plugin.start()
                host.wait_for_log("Plugin is up", count=count + 2)
        finally:
            stop.set()
        nodes, services = churning.result()

    def agree():
        state = json.loads(inventory.state_file.read_text())
        assert sorted((r["node"], r["destination"]) for r in state["routes"]) == sorted(
            nodes.items()
        )
        items = [s for s in kube.list("services") if s["metadata"]["name"] != "kubernetes"]
        assert {item["metadata"]["name"] for item in items} == set(services)
        made = [
            (b["uid"], [b["address"]], {e["node"] for e in b["backends"]})
            for b in state["loadBalancers"]
        ]
        wanted = [(item["metadata"]["uid"], ingress(item), set(nodes)) for item in items]
        assert sorted(made) == sorted(wanted)
        return not any(map(has_taint, kube.list("nodes")))

    host.wait_until(agree, "cluster and cloud to agree")
    assert names(kube, "nodes") == set(nodes)
    same = ("holderIdentity", "acquireTime", "leaseTransitions")
    assert [lease(kube)[key] for key in same] == [leader[key] for key in same]
    assert lists(cluster) == listed
    assert host.metrics().total("hawser_plugin_restarts_total", plugin="local") == restarts


def test_an_upgrade_may_add_and_take_away_capabilities(kube, scripted, start_host):
    plugin = scripted(capabilities={"instances": True, "routes": True})
    join(kube, plugin, "n1", pod_cidrs=["10.244.1.0/24"])
    start_host(plugin)
    kube.create(service("web"))
    wait_for_routes(plugin, {"10.244.1.0/24": "n1"})
    wait_for_warning(kube, "web", "serves no load balancers")

    plugin.stop()
    plugin.description.capabilities.routes = False
    plugin.description.capabilities.load_balancers = plugin.description.capabilities.fencing = True
    plugin.start()
    wait_for_ingress(kube, "web")
    plugin.add("n2")
    kube.create(node("n2", pod_cidrs=["10.244.2.0/24"]))
    wait_until_initialized(kube, "n2")

    consistently(lambda: plugin.route_table() == {"10.244.1.0/24": "n1"}, duration=0.5)
    assert lease(kube)["leaseTransitions"] == 0


def test_a_leader_gives_way_only_to_a_replica_whose_plugin_works(kube, scripted, start_host):
    def call():
        annotations = kube.get("leases", LEASE, "kube-system")["metadata"]["annotations"]
        return json.loads(annotations["hawser/handover"])

    first, second = scripted(), scripted(start=False)
    leader = start_host(first, GRACE, *ENDLESS_LEASE)
    leader.wait_until_leading()
    standby = start_host(second, GRACE, *ENDLESS_LEASE)
    standby.wait_for_log("Another replica leads")

    first.stop()
    eventually(lambda: call()["failing"] == ["sim"])
    consistently(lambda: leader.running and "to" not in call(), duration=2)
    assert lease(kube)["leaseTransitions"] == 0

    second.start()
    standby.wait_until_leading()
    assert leader.wait() == 1
    assert leader.lines("gave way to")
    serve(kube, "web")
    assert lease(kube)["leaseTransitions"] == 1
    with pytest.raises(KeyError):
        call()


def test_a_plugin_gets_no_call_while_its_predecessor_holds_its_own_lease(
    kube, scripted, start_host
):
    plugin, other = (
        scripted(predecessor_lease={"namespace": "kube-system", "name": "old"}),
        scripted("other"),
    )
    kube.create(foreign_lease("old", "upstream"))
    join(kube, plugin, "n1")
    host = start_host(plugin, other, *ENDLESS_LEASE, serve=True)
    kube.create(service("web"))

    serve(kube, "elsewhere", annotations={"hawser/provider": "other"})
    wait_for_warning(kube, "web", "waits for the Lease kube-system/old")
    assert {call.method for call in plugin.history} == {"Describe"}
    assert plugin.may_write_until == 0
    # A rollout would otherwise never get as far as stopping the predecessor.
    eventually(lambda: host.get("/readyz"))

    kube.patch("leases", "old", {"spec": {"holderIdentity": ""}}, "kube-system")
    wait_for_ingress(kube, "web")
    assert lease(kube, "old")["holderIdentity"] == lease(kube)["holderIdentity"]
    assert host.stop() == 0
    assert lease(kube, "old")["holderIdentity"] == ""


@pytest.mark.full
def test_a_child_that_waits_for_its_predecessor_is_not_killed_as_stuck(
    kube, rig, scripted, start_host
):
    plugin = scripted(predecessor_lease={"namespace": "kube-system", "name": "old"})
    socket = plugin.flag.split("=", 2)[2]
    child = rig.write(
        "bin/hawser-linked", f'#!/bin/sh\nln -sf "{socket}" "${{1#--socket=}}"\nexec sleep 600\n'
    )
    child.chmod(0o755)
    kube.create(foreign_lease("old", "upstream"))
    path = f"{child.parent}:/usr/bin:/bin"
    host = start_host("--cloud-provider=linked", *ENDLESS_LEASE, env={"PATH": path})
    kube.create(service("web"))
    wait_for_warning(kube, "web", "waits for the Lease kube-system/old")
    (pid,) = host.children()

    # A child is killed once it has been down for 60 s, which is looked at every 10 s.
    consistently(lambda: host.children() == [pid], duration=72)


def test_losing_the_predecessors_lease_stops_the_host(kube, scripted, start_host):
    plugin = scripted(predecessor_lease={"namespace": "kube-system", "name": "old"})
    host = start_host(plugin, *ENDLESS_LEASE)
    serve(kube, "web")

    kube.patch("leases", "old", {"spec": {"holderIdentity": "upstream"}}, "kube-system")

    assert host.wait() == 1
    assert host.lines("another may hold kube-system/old")
