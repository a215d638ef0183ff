"""The pod CIDR allocator."""

import signal

import pytest

from e2e.steps import (
    initialized_node,
    join,
    rules_without,
    versions,
    wait_for_condition,
    wait_for_event,
    wait_for_routes,
    wait_for_warning,
    wait_until_initialized,
)
from harness import eventually, instance, node, rule

ALLOCATOR = "--controllers=*,node-ipam-controller"
CLAIM = "hawser/pod-cidr-claim"
METRIC = "node_ipam_controller_cidrset_"


def wait_for_cidrs(kube, name):
    return eventually(lambda: kube.get("nodes", name)["spec"].get("podCIDRs"), f"CIDRs for {name}")


def test_a_joining_node_gets_free_blocks_of_both_families_and_routes(kube, sim, start_host):
    kube.create(initialized_node("metal", "metal://1", pod_cidrs=["10.244.0.128/25"]))
    kube.create(initialized_node("bare", "metal://2"))
    foreign = versions(kube, "nodes")
    sim.add("n1")
    start_host(
        sim, ALLOCATOR, "--node-cidr-mask-size-ipv4=26", "--service-cluster-ip-range=10.244.0.0/25"
    )
    kube.create(node("n1"))

    assert wait_for_cidrs(kube, "n1") == ["10.244.1.0/26", "fd00:244::/64"]

    item = wait_until_initialized(kube, "n1")
    assert item["spec"]["podCIDR"] == "10.244.1.0/26"
    assert CLAIM not in item["metadata"].get("annotations", {})
    wait_for_routes(sim, {"10.244.1.0/26": "n1", "fd00:244::/64": "n1"})
    assert versions(kube, "nodes", "metal", "bare") == foreign


def test_a_full_range_says_so_until_a_node_is_deleted(kube, sim, start_host):
    join(kube, sim, "n1", "n2", "n3")
    host = start_host(sim, ALLOCATOR, "--cluster-cidr=10.244.0.0/23", serve=True)

    wait_for_warning(kube, "n3", "the range 10.244.0.0/23 is full")
    event = wait_for_event(kube, "n3", "CIDRNotAvailable", "n3 status is now: CIDRNotAvailable")
    assert (event["type"], event["source"]["component"]) == ("Normal", "cidrAllocator")
    eventually(lambda: host.metrics().total(f"{METRIC}usage_cidrs") == 1)

    freed = wait_for_cidrs(kube, "n1")
    wait_for_cidrs(kube, "n2")
    kube.delete("nodes", "n1")
    assert wait_for_cidrs(kube, "n3") == freed
    labels = {"clusterCIDR": "10.244.0.0/23"}
    eventually(lambda: host.metrics().total(f"{METRIC}cidrs_allocations_total", **labels) == 3)
    assert host.metrics().total(f"{METRIC}cidrs_releases_total", **labels) == 1


def test_the_flag_alone_allocates_only_in_place_of_a_predecessor(kube, sim, start_host):
    sim.add("n1")
    kube.create(node("n1"))
    host = start_host(sim, "--allocate-node-cidrs")
    assert "podCIDR" not in wait_until_initialized(kube, "n1")["spec"]
    assert not [line for line in host.lines("Started controller") if "node-ipam" in line]

    sim.description.predecessor_allocated_pod_cidrs = True
    sim.start()

    assert wait_for_cidrs(kube, "n1") == ["10.244.0.0/24", "fd00:244::/64"]


def test_bad_flags_for_an_inherited_allocator_are_shown_on_the_node(kube, scripted, start_host):
    sim = scripted(predecessor_allocated_pod_cidrs=True)
    join(kube, sim, "n1")
    start_host(sim, "--allocate-node-cidrs", "--node-cidr-mask-size-ipv4=8")
    wait_for_warning(kube, "n1", "--node-cidr-mask-size-ipv4 is 8")


def test_a_refused_write_is_reported_and_retried(cluster, kube, sim, start_host):
    join(kube, sim, "n1")
    identity = cluster.identity("no-node-patch", rules_without("nodes", "patch"))
    start_host(sim, ALLOCATOR, identity=identity)
    wait_for_event(kube, "n1", "CIDRAssignmentFailed")
    wait_for_warning(kube, "n1", "cannot patch")

    cluster.grant(identity.user, [rule("nodes", "patch")])

    assert wait_for_cidrs(kube, "n1") == ["10.244.0.0/24", "fd00:244::/64"]


def test_claims_that_an_earlier_leader_left_are_settled(kube, sim, start_host):
    join(kube, sim, "kept", annotations={CLAIM: "10.244.7.0/24"})
    join(kube, sim, "rival-1", "rival-2", annotations={CLAIM: "10.244.0.0/24"})
    join(kube, sim, "served", pod_cidrs=["10.244.9.0/24"], annotations={CLAIM: "10.244.7.0/24"})

    start_host(sim, ALLOCATOR, "--cluster-cidr=10.244.0.0/16")

    assert wait_for_cidrs(kube, "kept") == ["10.244.7.0/24"]
    assert wait_for_cidrs(kube, "rival-1") != wait_for_cidrs(kube, "rival-2")
    eventually(lambda: not any(n["metadata"].get("annotations") for n in kube.list("nodes")))


def test_the_cloud_allocator_waits_for_the_instance_to_have_ranges(kube, rig, start_local):
    inventory = rig.inventory([instance("n1")], routes=False)
    start_local(inventory, ALLOCATOR, "--cidr-allocator-type=CloudAllocator", "--cluster-cidr=")
    kube.create(node("n1"))
    wait_for_warning(kube, "n1", "no range for Pods")

    inventory.update("n1", podCIDRs=["10.9.1.0/24", "fd00:9::/112"])

    assert wait_for_cidrs(kube, "n1") == ["10.9.1.0/24", "fd00:9::/112"]
    wait_for_condition(kube, "nodes", "n1", "NetworkUnavailable", "False")


def test_the_cloud_allocator_names_a_plugin_that_has_no_ranges(kube, sim, start_host):
    join(kube, sim, "n1")
    start_host(sim, ALLOCATOR, "--cidr-allocator-type=CloudAllocator")
    wait_for_warning(kube, "n1", "plugin sim gives no pod CIDRs")


@pytest.mark.parametrize("rounds", [3, pytest.param(20, marks=pytest.mark.full)])
def test_no_cidr_is_given_twice_by_hosts_that_are_killed_or_overlap(kube, sim, start_host, rounds):
    def start():
        return start_host(sim, "--controllers=node-ipam", "--leader-elect=false")

    hosts = [start(), start()]
    for turn in range(rounds):
        # One host's cache goes stale, and the other dies in the middle of its writes.
        hosts[1].signal(signal.SIGSTOP)
        join(kube, sim, *(f"n{turn}-{i}" for i in range(10)))
        hosts[1].signal(signal.SIGCONT)
        hosts.pop(0).kill()
        hosts.append(start())
        wait_for_cidrs(kube, f"n{turn}-0")
        kube.delete("nodes", f"n{turn}-0")

    given = eventually(lambda: [c for n in kube.list("nodes") for c in n["spec"]["podCIDRs"]])
    assert len(set(given)) == len(given) == rounds * 9 * 2
