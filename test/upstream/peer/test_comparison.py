"""The same scenarios under both managers leave the same Nodes, Services, Events and cloud."""

import pytest

from e2e.steps import PROVIDED_IP, addresses, annotate, initialized_node
from harness import (
    SHUTDOWN_TAINT,
    ControlPlane,
    condition,
    eventually,
    has_taint,
    ingress,
    instance,
    node,
    service,
)
from upstream.peer.differences import deliberate
from upstream.peer.worlds import World, Worlds

EXCLUDED = "node.kubernetes.io/exclude-from-external-load-balancers"
ANSWER = "local.example.com/answer"
# What any Service that is served shows.
SERVED = ("Owner annotation", "Service condition")


@pytest.fixture(scope="module")
def second_plane():
    with ControlPlane() as plane:
        yield plane


@pytest.fixture
def both(request, cluster, second_plane, rig):
    older = getattr(request, "param", "InstancesV2") == "Instances"
    upstream, ours = (World(each, rig, older_instances=older) for each in (second_plane, cluster))
    yield Worlds(rig, upstream, ours)
    rig.close()
    second_plane.wipe()


each_interface = pytest.mark.parametrize("both", ["InstancesV2", "Instances"], indirect=True)


def join(both, *names, **options):
    for name in names:
        both.do(lambda w, name=name: w.kube.create(node(name, **options)))
        both.wait(lambda w, name=name: not has_taint(w.kube.get("nodes", name)))


def serve(both, name, **options):
    both.do(lambda w: w.kube.create(service(name, **options)))
    both.wait(lambda w: ingress(w.kube.get("services", name)))


def wait_for_backends(both, *names):
    both.wait(lambda w: w.cloud()["default/web"]["backends"] == list(names))


def routable(world, name):
    return (condition(world.kube.get("nodes", name), "NetworkUnavailable") or {}).get("status")


@each_interface
def test_nodes_join(both):
    listed = [
        {"type": "InternalIP", "address": "10.0.0.7"},
        {"type": "InternalIP", "address": "10.0.0.8"},
        {"type": "InternalIP", "address": "fd00::7"},
        {"type": "ExternalIP", "address": "203.0.113.7"},
        {"type": "InternalDNS", "address": "rich.lab.example.com"},
    ]
    labels = {"example.com/rack": "r1", "example.com/own": "cloud", "node.kubernetes.io/x": "y"}
    for name in ("rich", "one-ip", "two-ips"):
        both.do(lambda w, n=name: w.inventory.add(instance(n, addresses=listed, labels=labels)))
    both.do(lambda w: w.inventory.add(instance("bare", "10.0.0.9", type="", zone="", region="")))
    join(both, "a", "bare")
    join(both, "renamed", provider_id="local://i-b", addresses=[("Hostname", "kubelet-name")])
    join(both, "rich", labels={"example.com/own": "kubelet", "topology.kubernetes.io/zone": "old"})
    join(both, "one-ip", annotations={PROVIDED_IP: "10.0.0.8"})
    join(both, "two-ips", annotations={PROVIDED_IP: "fd00::7,10.0.0.7"})
    both.compare({})


def test_nodes_that_cannot_join(both):
    join(both, "a")
    both.do(lambda w: w.kube.create(node("unknown")))
    both.do(lambda w: w.kube.create(node("b", annotations={PROVIDED_IP: "10.9.9.9"})))
    both.compare(deliberate("Warnings about Nodes"))


def test_an_invalid_label(both):
    both.do(lambda w: w.inventory.update("a", labels={"example.com/bad": "no spaces!"}))
    both.do(lambda w: w.kube.create(node("a")))
    both.compare(deliberate("Invalid labels", "Warnings about Nodes"))


def test_initialised_nodes_change(both):
    beta = {"failure-domain.beta.kubernetes.io/zone": "beta-only"}
    join(both, "a")
    both.do(lambda w: w.kube.create(initialized_node("b", "local://i-b", labels=beta)))
    both.do(lambda w: w.kube.create(node("c", tainted=False)))
    moved = [{"type": "InternalIP", "address": "10.0.1.1"}]
    both.do(lambda w: w.inventory.update("a", addresses=moved, zone="lab-b", type="large"))
    both.wait(lambda w: addresses(w.kube.get("nodes", "a")) == [("InternalIP", "10.0.1.1")])
    both.compare({})


@each_interface
def test_an_instance_stops_and_starts(both):
    join(both, "a", "b")
    both.do(lambda w: w.inventory.update("a", state="stopped"))
    both.do(lambda w: w.kube.set_ready("a", "Unknown"))
    both.wait(lambda w: has_taint(w.kube.get("nodes", "a"), SHUTDOWN_TAINT))
    both.compare({})
    both.do(lambda w: w.inventory.update("a", state="running"))
    both.compare({})
    both.do(lambda w: w.kube.set_ready("a", "True"))
    both.wait(lambda w: not has_taint(w.kube.get("nodes", "a"), SHUTDOWN_TAINT))
    both.compare({})


@each_interface
def test_an_instance_is_destroyed(both):
    join(both, "a", "b", "c")
    both.do(lambda w: w.inventory.remove("a", "b"))
    both.do(lambda w: w.kube.set_ready("a", "Unknown"))
    both.wait(lambda w: not w.kube.find("nodes", "a"))
    both.compare({})


def test_a_missing_instance_whose_kubelet_is_alive(both):
    join(both, "a", "b")
    both.do(lambda w: w.inventory.remove("a"))
    both.do(lambda w: w.kube.set_ready("a", "False"))
    both.compare(deliberate("Deleting Nodes", "Warnings about Nodes"))


def test_credentials_for_the_wrong_account(both):
    both.do(lambda w: w.inventory.remove("a", "b", "c"))
    both.do(lambda w: w.kube.create(initialized_node("b", "local://i-b")))
    both.do(lambda w: w.kube.create(initialized_node("a", "local://i-a", ready="Unknown")))
    both.compare(deliberate("Deleting Nodes", "Warnings about Nodes"))


def test_a_node_of_another_cloud(both):
    join(both, "b")
    serve(both, "web")
    both.do(lambda w: w.kube.create(initialized_node("foreign", "other://1")))
    both.compare(deliberate("Foreign Nodes", *SERVED))
    both.do(lambda w: w.kube.set_ready("foreign", "Unknown"))
    eventually(lambda: not both.upstream.kube.find("nodes", "foreign"))
    both.compare(deliberate("Foreign Nodes", *SERVED))


def test_a_service_lives_and_dies(both):
    join(both, "a", "b")
    serve(both, "web")
    both.compare(deliberate(*SERVED))
    ports = [{"name": "https", "port": 443}]
    both.do(lambda w: w.kube.patch("services", "web", {"spec": {"ports": ports}}))
    both.wait(lambda w: w.cloud()["default/web"]["ports"] == [443])
    both.compare(deliberate(*SERVED))
    both.do(lambda w: w.kube.delete("services", "web"))
    both.wait(lambda w: not w.kube.find("services", "web"))
    both.compare({})


def test_a_service_changes_its_type(both):
    join(both, "a")
    serve(both, "web", externalTrafficPolicy="Local")
    both.do(lambda w: w.kube.patch("services", "web", {"spec": {"type": "NodePort"}}))
    both.wait(lambda w: "default/web" not in w.cloud())
    both.compare({})


def test_backends_come_and_go(both):
    join(both, "a")
    serve(both, "web")
    join(both, "b", "c")
    wait_for_backends(both, "a", "b", "c")
    both.do(lambda w: w.kube.set_ready("c", "False"))
    both.do(lambda w: w.kube.patch("nodes", "c", {"spec": {"unschedulable": True}}))
    both.do(lambda w: w.kube.patch("nodes", "b", {"metadata": {"labels": {EXCLUDED: ""}}}))
    both.do(lambda w: w.kube.delete("nodes", "a"))
    wait_for_backends(both, "c")
    both.compare(deliberate(*SERVED))
    both.do(lambda w: w.kube.delete("nodes", "c"))
    wait_for_backends(both)
    both.compare(deliberate(*SERVED))


def test_a_node_that_has_not_joined_is_no_backend(both):
    join(both, "a")
    both.do(lambda w: w.kube.create(node("unknown")))
    serve(both, "web")
    both.compare(deliberate("Uninitialised backends", "Warnings about Nodes", *SERVED))


def test_a_service_with_no_nodes(both):
    serve(both, "web")
    both.compare(deliberate(*SERVED))


def test_services_that_are_not_ours(both):
    join(both, "a")
    both.do(lambda w: w.kube.create(service("classed", loadBalancerClass="example.com/other")))
    both.do(lambda w: w.kube.create(service("inner", type="ClusterIP")))
    serve(both, "web")
    both.compare(deliberate(*SERVED))


def test_a_service_that_the_cloud_refuses(both):
    join(both, "a")
    both.do(lambda w: w.kube.create(service("web", ports=[{"port": 9, "protocol": "SCTP"}])))
    both.wait(lambda w: w.kube.events("web", "SyncLoadBalancerFailed"))
    both.compare(deliberate(*SERVED))
    both.do(lambda w: w.kube.delete("services", "web"))
    both.wait(lambda w: not w.kube.find("services", "web"))
    both.compare(deliberate("Delete without get"))


def test_a_status_is_wiped(both):
    join(both, "a")
    serve(both, "web")
    wiped = {"status": {"loadBalancer": None}}
    both.do(lambda w: w.kube.patch("services", "web", wiped, subresource="status"))
    both.compare(deliberate("Repairs", *SERVED))
    both.do(lambda w: annotate(w.kube, "services", "web", {"example.com/touched": "1"}))
    both.compare(deliberate(*SERVED))


def test_a_finalizer_is_stripped(both):
    join(both, "a")
    serve(both, "web")
    both.do(lambda w: w.kube.patch("services", "web", {"metadata": {"finalizers": None}}))
    both.compare(deliberate("Repairs", *SERVED))


def test_a_service_is_forced_out(both):
    def force_out(world):
        with world.manager_paused():
            world.kube.patch("services", "web", {"metadata": {"finalizers": None}})
            world.kube.delete("services", "web")

    join(both, "a")
    serve(both, "web")
    both.compare(deliberate(*SERVED))
    both.do(force_out)
    both.compare(deliberate("Vanished Services"))


def test_a_load_balancer_takes_its_time(both):
    join(both, "a")
    both.do(lambda w: w.kube.create(service("web", annotations={ANSWER: "retry"})))
    both.compare(deliberate("Work in progress", *SERVED))
    both.do(lambda w: annotate(w.kube, "services", "web", {ANSWER: None}))
    both.wait(lambda w: ingress(w.kube.get("services", "web")))
    both.compare(deliberate("Work in progress", *SERVED))


def test_a_load_balancer_is_implemented_elsewhere(both):
    join(both, "a")
    both.do(lambda w: w.kube.create(service("web", annotations={ANSWER: "elsewhere"})))
    both.wait(lambda w: w.kube.events("web", "EnsuringLoadBalancer"))
    both.compare(deliberate("Owner annotation"))


def test_a_node_comes_back_without_its_pod_range(both):
    join(both, "a", pod_cidrs=["172.16.0.0/24"])
    both.wait(lambda w: routable(w, "a") == "False")
    both.do(lambda w: w.kube.delete("nodes", "a"))
    join(both, "a")
    both.compare(deliberate("Nodes without Pod ranges"))


def test_a_route_reaches_beyond_the_cluster(both):
    join(both, "a", pod_cidrs=["10.244.0.0/15"])
    both.wait(lambda w: routable(w, "a") == "False")
    both.do(lambda w: w.kube.delete("nodes", "a"))
    both.compare(deliberate("Wide routes"))
    assert list(both.ours.cloud()["routes"]) == ["10.244.0.0/15"]


def test_routes_come_and_go(both):
    join(both, "a", pod_cidrs=["10.244.1.0/24", "fd00:244:0:1::/64"])
    join(both, "b", pod_cidrs=["10.244.2.0/24"])
    join(both, "c")
    both.wait(lambda w: routable(w, "a") == routable(w, "b") == "False")
    both.compare({})
    both.do(lambda w: w.kube.delete("nodes", "b"))
    both.wait(lambda w: len(w.cloud()["routes"]) == 2)
    both.compare({})


def test_a_route_that_the_cloud_refuses(both):
    join(both, "a")
    both.do(
        lambda w: w.kube.create(initialized_node("x", "local://i-x", pod_cidrs=["10.244.9.0/24"]))
    )
    both.wait(lambda w: routable(w, "x") == "True")
    both.compare({})
