"""The main job, for a host that runs with hawser-local however it was installed."""

from urllib.parse import urlsplit

from e2e.steps import is_listening
from harness import (
    SHUTDOWN_TAINT,
    condition,
    eventually,
    has_taint,
    http_get,
    ingress,
    instance,
    node,
    service,
)

CLUSTER_CIDR = "10.244.0.0/16"
NODES = ("node-1", "node-2")


def inventory(rig, **settings):
    return rig.inventory(map(instance, NODES), **settings)


def initialise_nodes(kube, host, *, labelled=False):
    for number, name in enumerate(NODES):
        labels = {"hawser/provider": "local"} if labelled else {}
        kube.create(node(name, labels=labels, pod_cidrs=[f"10.244.{number}.0/24"]))
    host.wait_until(lambda: not any(map(has_taint, kube.list("nodes"))), "initialised Nodes")
    assert kube.get("nodes", "node-1")["spec"]["providerID"] == "local://i-node-1"


def is_routed(item):
    return (condition(item, "NetworkUnavailable") or {}).get("status") == "False"


def serve_traffic(kube, rig, cloud):
    node_port = kube.create(service("web", ports=[8080]))["spec"]["ports"][0]["nodePort"]
    for name in NODES:
        rig.backend(cloud.address(name), node_port, name)
    (address,) = eventually(lambda: ingress(kube.get("services", "web")))
    url = f"http://{address}:8080/"
    assert eventually(lambda: http_get(url)) in NODES
    return url


def remove_node(kube, cloud):
    cloud.update("node-2", state="stopped")
    kube.set_ready("node-2", "Unknown")
    eventually(lambda: has_taint(kube.get("nodes", "node-2"), SHUTDOWN_TAINT))
    cloud.update("node-2", state="terminated")
    eventually(lambda: not kube.find("nodes", "node-2"))


def run(kube, rig, cloud, host, *, labelled=False):
    initialise_nodes(kube, host, labelled=labelled)
    eventually(lambda: all(map(is_routed, kube.list("nodes"))))
    url = serve_traffic(kube, rig, cloud)
    remove_node(kube, cloud)
    kube.delete("services", "web")
    eventually(lambda: not kube.find("services", "web"))
    eventually(lambda: not is_listening(urlsplit(url).hostname, urlsplit(url).port))
    eventually(lambda: kube.events("web", "DeletedLoadBalancer"))
