"""Routes to the Nodes' pod CIDRs."""

import grpc

from e2e.scripted import Hold, address, failed, in_turn, pending
from e2e.steps import (
    join,
    serve,
    wait_for_condition,
    wait_for_event,
    wait_for_routes,
    warnings,
)
from harness import condition, eventually, instance, node
from harness.stubs import pb

OFTEN = "--route-reconciliation-period=200ms"
ONE, TWO, THREE, SIX = "10.244.1.0/24", "10.244.2.0/24", "10.244.3.0/24", "fd00:244:0:1::/64"


def wait_for_network(kube, name, unavailable="False"):
    return wait_for_condition(kube, "nodes", name, "NetworkUnavailable", unavailable)


def seed(plugin, cidr, target="", **fields):
    plugin.routes[cidr] = pb.Route(
        name=f"r-{cidr}", destination_cidr=cidr, node_name=target, **fields
    )


def wait_for_passes(plugin):
    goal = len(plugin.calls("ListRoutes")) + 3
    eventually(lambda: len(plugin.calls("ListRoutes")) >= goal)


def test_routes_follow_nodes_without_waiting_for_a_period(kube, rig, start_local):
    def routed():
        state = inventory.state_file.read_text()
        return [cidr for cidr in (ONE, TWO, SIX) if cidr in state]

    inventory = rig.inventory([instance("n1", "10.0.0.1", "fd00::1"), instance("n2")])
    start_local(inventory)
    kube.create(node("n2"))
    kube.create(node("n1", pod_cidrs=[ONE, SIX]))

    state = wait_for_network(kube, "n1")
    assert (state["reason"], state["message"]) == (
        "RouteCreated",
        "RouteController created a route",
    )
    assert routed() == [ONE, SIX]
    assert condition(kube.get("nodes", "n1"), "Ready")["status"] == "True"
    assert condition(kube.get("nodes", "n2"), "NetworkUnavailable") is None

    kube.patch("nodes", "n2", {"spec": {"podCIDR": TWO, "podCIDRs": [TWO]}})
    wait_for_network(kube, "n2")
    kube.delete("nodes", "n1")
    eventually(lambda: routed() == [TWO])


def test_only_wrong_routes_wholly_inside_the_cluster_cidr_are_deleted(kube, sim, start_host):
    join(kube, sim, "n1", pod_cidrs=[ONE, SIX])
    join(kube, sim, "n2", pod_cidrs=[TWO], ready="False")
    join(kube, sim, "n3", pod_cidrs=[THREE])
    join(kube, sim, "outside", pod_cidrs=["172.16.0.0/24"])
    left_alone = ["0.0.0.0/0", "::/0", "10.0.0.0/8", "10.244.0.0/15", "192.168.0.0/24", "pl-1234"]
    for cidr in left_alone:
        seed(sim, cidr, blackhole=True)
    seed(sim, ONE, "n1")
    seed(sim, "FD00:244:0:1:0::/64", "n1")
    seed(sim, TWO, "n2", blackhole=True)
    seed(sim, THREE, "n1")
    seed(sim, "10.244.7.0/24", "n1")
    seed(sim, "10.244.8.0/24", "long-gone")
    seed(sim, "10.244.9.0/24", blackhole=True)

    start_host(sim)

    right = {ONE: "n1", "FD00:244:0:1:0::/64": "n1", TWO: "n2", THREE: "n3"}
    wait_for_routes(sim, dict.fromkeys(left_alone, "") | right | {"172.16.0.0/24": "outside"})
    for name in ("n1", "n2", "n3", "outside"):
        wait_for_network(kube, name)
    assert not sim.routes[TWO].blackhole
    requests = [call.request for call in sim.calls("ChangeRoutes")]
    deleted = [route for request in requests for route in request.deletes]
    assert sorted(route.name for route in deleted) == [
        f"r-10.244.{n}.0/24" for n in (2, 3, 7, 8, 9)
    ]
    assert sim.routes[THREE].name == kube.get("nodes", "n3")["metadata"]["uid"]


def test_a_failed_route_is_reported_on_its_node_alone_and_retried(kube, sim, start_host):
    join(kube, sim, "n1", pod_cidrs=[ONE, SIX])
    join(kube, sim, "n2", pod_cidrs=[TWO])
    join(kube, sim, "n3", pod_cidrs=[THREE])
    sim.on_create_route[SIX] = failed("the table is full")
    sim.on_create_route[THREE] = in_turn(pending(), pending())
    start_host(sim)

    state = wait_for_network(kube, "n1", "True")
    assert state["reason"] == "NoRouteCreated"
    assert state["message"] == "RouteController failed to create a route"
    event = wait_for_event(kube, "n1", "FailedToCreateRoute", "the table is full")
    uid = event["involvedObject"]["uid"]
    assert event["message"].startswith(f"Could not create route {uid} {SIX} for node n1 after ")
    assert (event["type"], event["source"]["component"]) == ("Warning", "route_controller")
    wait_for_network(kube, "n2")
    wait_for_network(kube, "n3")

    del sim.on_create_route[SIX]
    wait_for_network(kube, "n1")
    assert warnings(kube, "n2") == warnings(kube, "n3") == []


def test_a_failed_list_or_a_short_answer_proves_nothing(kube, sim, start_host):
    join(kube, sim, "n1", pod_cidrs=[ONE])
    sim.on_call["ListRoutes"] = lambda _, call: call.abort(grpc.StatusCode.UNAVAILABLE, "page 2")
    sim.on_call["ChangeRoutes"] = pb.ChangeRoutesResponse(create_results=[{"outcome": 1}] * 2)
    host = start_host(sim)
    host.wait_for_log("page 2")
    assert sim.calls("ChangeRoutes") == []
    assert condition(kube.get("nodes", "n1"), "NetworkUnavailable") is None

    del sim.on_call["ListRoutes"]
    wait_for_network(kube, "n1", "True")

    sim.on_call.clear()
    wait_for_network(kube, "n1")
    assert sim.route_table() == {ONE: "n1"}


def test_drift_is_repaired_and_its_absence_is_silent(cluster, kube, sim, start_host):
    join(kube, sim, "n1", pod_cidrs=[ONE])
    start_host(sim, OFTEN)
    wait_for_network(kube, "n1")
    wait_for_passes(sim)
    assert (len(sim.calls("ChangeRoutes")), len(cluster.writes("nodes"))) == (1, 1)

    sim.routes.clear()
    wait_for_routes(sim, {ONE: "n1"})

    theirs = {"type": "NetworkUnavailable", "status": "False", "reason": "CalicoIsUp"}
    patch = {"status": {"conditions": [theirs]}}
    kube.patch("nodes", "n1", patch, subresource="status", strategic=True)
    eventually(lambda: wait_for_network(kube, "n1")["reason"] == "RouteCreated")


def test_a_route_to_an_address_is_replaced_when_the_node_loses_it(kube, sim, start_host):
    join(kube, sim, "n1", pod_cidrs=[ONE])
    seed(sim, ONE, "n1", next_hop_addresses=[sim.instances["n1"].addresses[0].address])
    start_host(sim, "--node-status-update-frequency=200ms")
    wait_for_network(kube, "n1")
    assert sim.calls("ChangeRoutes") == []

    sim.add("n1", addresses=[address("10.9.9.9")])

    request = eventually(lambda: sim.calls("ChangeRoutes"))[0].request
    assert [route.destination_cidr for route in (*request.deletes, *request.creates)] == [ONE, ONE]
    assert request.nodes[0].addresses == [address("10.9.9.9")]


def test_a_cidr_that_moves_during_a_call_ends_up_at_its_new_node(kube, sim, start_host):
    join(kube, sim, "witness")
    join(kube, sim, "old", pod_cidrs=[ONE])
    hold = sim.on_call["ChangeRoutes"] = Hold()
    start_host(sim)
    hold.wait_for_call()

    kube.delete("nodes", "old")
    join(kube, sim, "old", pod_cidrs=[TWO])
    join(kube, sim, "new", pod_cidrs=[ONE])
    hold.release()

    wait_for_network(kube, "old")
    assert sim.route_table()[TWO] == "old"
    wait_for_routes(sim, {ONE: "new", TWO: "old"})


def test_changes_are_split_at_the_plugins_limit(kube, scripted, start_host):
    plugin = scripted(limits={"max_route_changes_per_call": 3})
    want = {f"10.244.{index}.0/24": f"n{index}" for index in range(8)}
    for index, (cidr, name) in enumerate(want.items()):
        join(kube, plugin, name, pod_cidrs=[cidr])
        seed(plugin, cidr, f"n{(index + 1) % 8}")

    start_host(plugin)

    wait_for_routes(plugin, want)


def test_routes_can_be_turned_off(kube, sim, start_host):
    join(kube, sim, "n1", pod_cidrs=[ONE])
    start_host(sim, "--configure-cloud-routes=false")

    serve(kube, "canary")

    assert sim.calls("ListRoutes", "ChangeRoutes") == []
    assert condition(kube.get("nodes", "n1"), "NetworkUnavailable") is None
