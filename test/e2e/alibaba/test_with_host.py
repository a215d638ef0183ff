"""The whole job: a real API server, the host, and the plugin as its child."""

from concurrent.futures import ThreadPoolExecutor

import pytest

import harness
from clouds.alibaba.account import REGION, ZONES, Instance
from clouds.core.checks import no_writes
from clouds.core.faults import Failure, Fault
from e2e.alibaba.predecessor import seed_clb, seed_nlb
from e2e.alibaba.world import CLB, GATE, KINDS, NLB, PODS, spelled_out, weights
from e2e.ctl.tool import CIDR, Tool, objects
from e2e.leases import foreign_lease
from e2e.steps import (
    endpoint_slice,
    finalizers,
    initialized_node,
    wait_for_condition,
    wait_for_ingress,
    wait_for_warning,
    wait_until_gone,
    zone_of_new_volume,
)
from harness import HOST_RULES, SHUTDOWN_TAINT, eventually, has_taint, rule

RULES = [
    *HOST_RULES,
    rule("endpointslices", "list watch", "discovery.k8s.io"),
    rule("pods", "list watch"),
    rule("pods/status", "patch"),
    rule("persistentvolumes", "get list watch patch"),
]


@pytest.fixture
def flags(cloud, rig):
    config = rig.write("alibaba.json", cloud.config())
    return (
        "--cloud-provider=alicloud",
        f"--cloud-config={config}",
        "--plugin-arg=--token-config=",
        CIDR,
    )


@pytest.fixture
def start_host(cloud, cluster, rig, flags):
    identity = cluster.identity("alibaba", RULES)
    yield lambda *args: rig.host(*flags, *args, identity=identity, env=cloud.environment())
    rig.close()


def create_service(kube, kind, name, target, annotations=(), **spec):
    if kind.load_balancer_class:
        spec["loadBalancerClass"] = kind.load_balancer_class
    ports = [{"port": 80, "targetPort": 8080, "nodePort": target}]
    annotations = spelled_out(kind.annotations | dict(annotations))
    return kube.create(harness.service(name, ports=ports, annotations=annotations, **spec))


def join_initialized(kube, cloud):
    for each in cloud.account.instances.values():
        kube.create(initialized_node(each.name, each.provider_id, REGION))


def routes(cloud):
    return {cidr: entry["hop"] for cidr, entry in cloud.snapshot()["tables"]["vtb-1"].items()}


def test_everything_is_created_changed_and_deleted(cloud, kube, start_host):
    empty = cloud.snapshot()
    start_host(
        "--node-monitor-period=200ms",
        "--node-not-found-grace=0s",
        "--controllers=*,volume-label-controller",
    )
    for each in cloud.account.instances.values():
        cidrs = [f"10.244.{each.index}.0/24", f"fd00:{each.index}::/64"]
        kube.create(harness.node(each.name, pod_cidrs=cidrs))
        wait_for_condition(kube, "nodes", each.name, "NetworkUnavailable", "False")
    assert kube.get("nodes", "node-1")["spec"]["providerID"] == f"{REGION}.i-000001"
    assert routes(cloud) == {f"10.244.{n}.0/24": f"i-00000{n}" for n in (1, 2, 3)}

    source = {"driver": "diskplugin.csi.alibabacloud.com", "volumeHandle": "d-1"}
    assert zone_of_new_volume(kube, csi=source) == ZONES["vsw-a"]

    for index, kind in enumerate(KINDS):
        create_service(kube, kind, kind.name, 30080 + index)
        wait_for_ingress(kube, kind.name)
        assert finalizers(kube, kind.name) == [kind.finalizer]
        labels = kube.get("services", kind.name)["metadata"]["labels"]
        assert labels["service.k8s.alibaba/loadbalancer-id"] in cloud.account.balancers
        kube.patch(
            "services", kind.name, {"metadata": {"annotations": spelled_out({"name": "new"})}}
        )
    eventually(
        lambda: (
            {each["LoadBalancerName"] for each in cloud.snapshot()["balancers"].values()} == {"new"}
        )
    )

    cloud.account.instances["i-000002"].status = "Stopped"
    kube.set_ready("node-2", "Unknown")
    eventually(lambda: has_taint(kube.get("nodes", "node-2"), SHUTDOWN_TAINT))

    # For as long as the cloud will not say, the Node stays.
    for failure in (Failure.DENIED, Failure.THROTTLED):
        with cloud.lock:
            cloud.faults.clear()
            fault = cloud.inject(Fault(failure, action="DescribeInstances", times=None))
            cloud.account.instances.pop("i-000002", None)
        eventually(lambda fault=fault: fault.fired >= 3)
        assert kube.find("nodes", "node-2")
    cloud.faults.clear()
    wait_until_gone(kube, "nodes", "node-2")
    eventually(
        lambda: [len(each["servers"]) for each in cloud.snapshot()["groups"].values()] == [2] * 3
    )

    kube.patch("services", "nlb", {"spec": {"type": "NodePort"}})
    for name in ("clb", "alb"):
        kube.delete("services", name)
    wait_until_gone(kube, "services", "clb", "alb")
    eventually(lambda: finalizers(kube, "nlb") == [])
    assert not kube.get("services", "nlb")["metadata"].get("labels")
    for name in ("node-1", "node-3"):
        kube.delete("nodes", name)
    eventually(lambda: cloud.snapshot() == empty)


def test_a_readiness_gate_opens_once_the_pod_is_a_backend(cloud, kube, start_host):
    join_initialized(kube, cloud)
    kube.create(harness.node("virtual", tainted=False, labels={"type": "virtual-kubelet"}))
    spec = {
        "containers": [{"name": "c", "image": "i"}],
        "readinessGates": [{"conditionType": GATE}],
    }
    kube.create({"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "p"}, "spec": spec})
    pod = {
        "addresses": ["10.1.1.1"],
        "nodeName": "virtual",
        "targetRef": {"kind": "Pod", "name": "p"},
    }
    kube.create(endpoint_slice("web", "web", pod | {"conditions": {"ready": False}}))
    create_service(kube, CLB, "web", 30080, PODS)
    start_host()
    wait_for_ingress(kube, "web")
    assert weights(cloud) == {}

    started = {"conditions": [{"type": "ContainersReady", "status": "True"}]}
    kube.patch("pods", "p", {"status": started}, subresource="status")
    assert wait_for_condition(kube, "pods", "p", GATE, "True")["reason"] == "ServerRegistered"
    assert weights(cloud) == {"10.1.1.1:8080": 100}

    # A Pod on a virtual Node is a backend beside the Nodes too.
    kube.patch("services", "web", {"metadata": {"annotations": dict.fromkeys(PODS)}})
    eventually(lambda: len(weights(cloud)) == 4)


def test_takeover(cloud, cluster, kube, rig, flags, start_host):
    join_initialized(kube, cloud)
    everywhere = [(each, 100) for each in cloud.account.instances]
    for name, kind, target in (("web", CLB, 30080), ("old", CLB, 30081), ("nlb", NLB, 30082)):
        spec = {"loadBalancerSourceRanges": ["192.0.2.0/24"]} if kind is NLB else {}
        uid = create_service(kube, kind, name, target, **spec)["metadata"]["uid"]
        kube.patch("services", name, {"metadata": {"finalizers": [kind.finalizer]}})
        if kind is NLB:
            seed_nlb(cloud, name, uid, target, "192.0.2.0/24")
        else:
            seed_clb(cloud, name, uid, target, everywhere)
    kube.delete("services", "old")
    kube.create(foreign_lease("ccm", "upstream"))

    def planned():
        admin = f"--kubeconfig={cluster.admin.kubeconfig}"
        outcome = Tool(rig.folder)("plan", admin, *flags, "-o", "json", env=cloud.environment())
        assert outcome.json["errors"] == []
        return {
            name.split("/")[-1]
            for name, each in objects(outcome.json).items()
            if each.get("cloud") and "Service" in name
        }

    drifted = next(iter(cloud.account.listeners.values()))
    with no_writes(cloud):
        assert planned() == {"old"}
        drifted["Status"] = "stopped"
        assert planned() == {"old", "web"}
        drifted["Status"] = "running"
        start_host("--leader-elect-retry-period=200ms")
        wait_for_warning(kube, "web", "waits for the Lease kube-system/ccm")

    kube.patch("leases", "ccm", {"spec": {"holderIdentity": ""}}, "kube-system")
    wait_until_gone(kube, "services", "old")
    for name, kind in (("web", CLB), ("nlb", NLB)):
        wait_for_ingress(kube, name)
        assert finalizers(kube, name) == [kind.finalizer]
    assert [call.action for call in cloud.writes] == [
        "SetLoadBalancerDeleteProtection",
        "DeleteLoadBalancer",
    ]


@pytest.mark.full
def test_a_thousand_nodes_take_few_lookups(cloud, kube, start_host):
    instances = [Instance(index) for index in range(1, 1001)]
    cloud.account.instances = {each.id: each for each in instances}
    with ThreadPoolExecutor(4) as pool:
        list(
            pool.map(
                lambda each: kube.create(harness.node(each.name, provider_id=each.provider_id)),
                instances,
            )
        )
    start_host("--configure-cloud-routes=false")
    eventually(lambda: not any(each.checks_source for each in instances), timeout=250)
    eventually(lambda: not any(map(has_taint, kube.list("nodes"))), timeout=250)
    lookups = len(cloud.calls_to("DescribeInstances"))
    print(f"{lookups} DescribeInstances calls")
    assert lookups <= 20
