"""The whole job: a real API server, the host, and hawser-gcp as its child."""

import json
from concurrent.futures import ThreadPoolExecutor

import pytest

import harness
from clouds.core import objects
from clouds.core.faults import Fault
from clouds.gcp.simulator import PROJECT, REGION, ZONES
from e2e.gcp.balancers import NEG, TYPE, members_of
from e2e.steps import endpoint_slice, register, zone_of_new_volume
from harness import HOST_RULES, SHUTDOWN_TAINT, consistently, eventually, has_taint, ingress, rule

RULES = [
    *HOST_RULES,
    rule("configmaps", "get create"),
    rule("endpointslices", "list watch", "discovery.k8s.io"),
    rule("persistentvolumes", "list watch patch"),
]


@pytest.fixture
def start_host(gcp, cluster, rig):
    def start(*args, lines=()):
        return rig.host(
            "--cloud-provider=gce",
            f"--cloud-config={rig.write('gce.conf', gcp.config(*lines))}",
            "--leader-elect=false",
            "--cluster-cidr=10.244.0.0/16,fd00:244::/56",
            *args,
            identity=cluster.identity("gcp-ccm", RULES),
            env=gcp.environment(),
        )

    yield start
    rig.close()


def frontends(gcp):
    return {
        (each["IPAddress"], each["IPProtocol"]) for each in gcp.named("forwardingRules").values()
    }


def test_nodes_routes_and_volumes(gcp, kube, start_host):
    start_host(
        "--allocate-node-cidrs",
        "--controllers=*,volume-label-controller",
        "--node-monitor-period=200ms",
        "--node-not-found-grace=1s",
    )
    register(kube, [each.name for each in gcp.nodes])
    node = kube.get("nodes", "node-1")
    assert node["spec"]["providerID"] == f"gce://{PROJECT}/{ZONES[1]}/node-1"
    assert node["status"]["addresses"] == [{"type": "InternalIP", "address": "10.128.0.3"}]
    assert node["metadata"]["labels"]["topology.kubernetes.io/region"] == REGION
    eventually(lambda: len(gcp.named("routes")) == 6)

    gcp.add_disk("data", ZONES[2], ZONES[0])
    zone = zone_of_new_volume(kube, gcePersistentDisk={"pdName": "data"})
    assert zone == f"{ZONES[0]}__{ZONES[2]}"

    gcp.named("instances")["node-1"]["status"] = "TERMINATED"
    kube.set_ready("node-1", "Unknown")
    eventually(lambda: has_taint(kube.get("nodes", "node-1"), SHUTDOWN_TAINT))

    gcp.delete(gcp.named("instances")["node-1"])
    eventually(lambda: kube.find("nodes", "node-1") is None)
    eventually(lambda: len(gcp.named("routes")) == 4)
    for name in ("node-0", "node-2"):
        kube.delete("nodes", name)
    eventually(lambda: gcp.snapshot() == {})


@pytest.mark.parametrize(
    ("action", "code"),
    [
        ("instances.list", "forbidden"),
        ("instances.list", "quotaExceeded"),
        ("routes.insert", "QUOTA_EXCEEDED"),
    ],
)
def test_trouble_in_the_cloud_deletes_no_node(gcp, kube, start_host, action, code):
    start_host("--allocate-node-cidrs", "--node-monitor-period=100ms", "--node-not-found-grace=0s")
    register(kube, [each.name for each in gcp.nodes[:1]])
    eventually(lambda: len(gcp.named("routes")) == 2)
    fault = gcp.inject(Fault(action=action, code=code, times=None))
    node = gcp.nodes[1]
    kube.create(
        harness.node(node.name, tainted=False, ready="Unknown", provider_id=node.provider_id)
    )
    eventually(lambda: fault.fired)
    consistently(lambda: len(kube.list("nodes")) == 2)


def test_pod_cidrs_from_alias_ranges(gcp, kube, start_host):
    start_host(
        "--allocate-node-cidrs",
        "--cidr-allocator-type=CloudAllocator",
        "--configure-cloud-routes=false",
        "--cluster-cidr=10.64.0.0/14",
    )
    register(kube, [each.name for each in gcp.nodes])
    assert eventually(lambda: kube.get("nodes", "node-2")["spec"].get("podCIDRs")) == [
        "10.64.2.0/24"
    ]
    assert gcp.writes == []


def test_load_balancers_and_endpoint_groups(gcp, kube, start_host):
    start_host(lines=["network-endpoint-groups = true"])
    register(kube, [each.name for each in gcp.nodes])
    backend_config = {"cloud.google.com/backend-config": '{"default": "c"}'}
    items = [
        harness.service("outer", annotations=backend_config),
        harness.service("inner", annotations={TYPE: "Internal"}),
        harness.service(
            "pods", annotations={NEG: '{"exposed_ports": {"80": {}}}'}, type="ClusterIP"
        ),
    ]
    outer, inner, _ = (objects.service(uid=kube.create(item)["metadata"]["uid"]) for item in items)
    kube.create(endpoint_slice("pods", "pods", {"addresses": ["10.64.1.5"], "nodeName": "node-1"}))
    for name, finalizer in (("outer", "netlb"), ("inner", "ilb")):
        (address,) = eventually(lambda name=name: ingress(kube.get("services", name)))
        assert (
            f"gke.networking.io/l4-{finalizer}-v1"
            in kube.get("services", name)["metadata"]["finalizers"]
        )
        kube.patch("services", name, {"spec": {"ports": [{"port": 53, "protocol": "UDP"}]}})
        eventually(lambda address=address: (address, "UDP") in frontends(gcp))
    cluster_id = kube.get("configmaps", "ingress-uid", "kube-system")["data"]["provider-uid"]
    assert list(gcp.named("instanceGroups")) == [f"k8s-ig--{cluster_id}"]
    assert (
        "backend-config has no effect"
        in eventually(lambda: kube.events("outer", "AnnotationIgnored"))[0]["message"]
    )

    eventually(lambda: gcp.members("networkEndpointGroups").get(ZONES[1]))
    status = eventually(
        lambda: kube.get("services", "pods")["metadata"]["annotations"].get(f"{NEG}-status")
    )
    assert list(json.loads(status)["network_endpoint_groups"].values()) == list(
        gcp.named("networkEndpointGroups")
    )
    kube.patch("endpointslices", "pods", {"endpoints": []})
    eventually(lambda: not gcp.members("networkEndpointGroups")[ZONES[1]])

    kube.delete("nodes", "node-2")
    eventually(lambda: members_of(gcp, outer) == members_of(gcp, inner) == ["node-0", "node-1"])
    kube.patch("services", "pods", {"metadata": {"annotations": {NEG: None}}})
    for name in ("outer", "inner"):
        kube.delete("services", name)
    eventually(lambda: not kube.find("services", "outer") and not kube.find("services", "inner"))
    eventually(lambda: not kube.get("services", "pods")["metadata"].get("annotations"))
    assert gcp.snapshot() == {}


@pytest.mark.full
def test_a_thousand_nodes_take_few_calls(gcp, kube, start_host):
    names = [gcp.add_instance(f"node-x{n}", ZONES[n % 3]).name for n in range(1000)]
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda name: kube.create(harness.node(name)), names))
    start_host()
    zoned = "topology.kubernetes.io/zone"
    eventually(lambda: not kube.list("nodes", labelSelector=f"!{zoned}", limit="1"), timeout=400)
    eventually(lambda: not any(map(has_taint, kube.list("nodes"))))
    calls = len(gcp.calls_to("instances.list")) + len(gcp.calls_to("instances.get"))
    print(f"instance calls: {calls}")
    assert calls <= 30
