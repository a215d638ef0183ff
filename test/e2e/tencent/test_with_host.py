"""The whole job: a real API server, the host, and hawser-tencent as its child."""

from concurrent.futures import ThreadPoolExecutor

import pytest

import harness
from clouds.core.faults import Fault
from clouds.tencent.account import DISK, DISK_ZONE, POD_RANGE, REGION
from e2e.steps import endpoint_slice, register, wait_for_warning, zone_of_new_volume
from e2e.tencent.objects import PREFIX, targets
from harness import HOST_RULES, eventually, has_taint, ingress, rule

ENDPOINT_SLICES = rule("endpointslices", "list watch", "discovery.k8s.io")
VOLUMES = rule("persistentvolumes", "list watch patch")
ROUTES = ("--configure-cloud-routes", "--allocate-node-cidrs", f"--cluster-cidr={POD_RANGE}")
QUICK_CHECKS = "--node-monitor-period=500ms"
WEB_PORT = {"port": 80, "nodePort": 30080}


@pytest.fixture
def start_host(cloud, cluster, rig):
    def start(*args, rules=(), **changes):
        return rig.host(
            "--cloud-provider=tencentcloud",
            f"--cloud-config={rig.write('config.json', cloud.config(**changes))}",
            "--allow-untagged-cloud=true",
            "--leader-elect=false",
            "--configure-cloud-routes=false",
            *args,
            identity=cluster.identity(f"tencent-{len(rules)}", (*HOST_RULES, *rules)),
        )

    yield start
    rig.close()


def test_nodes_routes_volumes_and_a_load_balancer(cloud, instances, kube, start_host):
    first, second, third = instances
    controllers = "--controllers=*,volume-label-controller"
    start_host(*ROUTES, QUICK_CHECKS, controllers, rules=[ENDPOINT_SLICES, VOLUMES])
    register(kube, [each.address for each in instances], with_pod_cidrs=True)
    node = kube.get("nodes", second.address)
    assert node["spec"]["providerID"] == f"tencentcloud:///{REGION}-4/{second.id}"
    assert node["metadata"]["labels"]["topology.kubernetes.io/region"] == REGION
    routes = {f"10.244.{index}.0/24": each.address for index, each in enumerate(instances)}
    eventually(lambda: cloud.account.routes == routes)

    source = {"driver": "com.tencent.cloud.csi.cbs", "volumeHandle": DISK}
    assert zone_of_new_volume(kube, csi=source) == DISK_ZONE

    kube.create(harness.service("web", ports=[WEB_PORT]))
    assert eventually(lambda: ingress(kube.get("services", "web"))) == cloud.clb.only.vips
    assert cloud.clb.only.forwarding == {("TCP", 80): targets(instances)}

    second.state, third.state = "STOPPED", "TERMINATING"
    for each in (second, third):
        kube.set_ready(each.address, "Unknown")
    eventually(lambda: has_taint(kube.get("nodes", second.address), harness.SHUTDOWN_TAINT))
    eventually(lambda: kube.find("nodes", third.address) is None)

    pod = {"addresses": ["10.244.0.5"], "nodeName": first.address}
    dns = {"name": "dns", "port": 53, "protocol": "UDP"}
    kube.create(endpoint_slice("web", "web", pod, ports=[dns]))
    changed = kube.get("services", "web")
    changed["spec"]["externalTrafficPolicy"] = "Local"
    changed["spec"]["ports"] = [{"name": "dns", "port": 53, "protocol": "UDP", "nodePort": 30053}]
    del changed["metadata"]["resourceVersion"]
    kube.replace(changed)
    udp = {"UDP:53": ("", {}, 0, [(first.id, 30053)])}
    eventually(lambda: cloud.snapshot()["balancers"][0]["listeners"] == udp)

    kube.delete("services", "web")
    eventually(lambda: kube.find("services", "web") is None)
    kube.delete("nodes", second.address)
    left = {"balancers": [], "routes": {"10.244.0.0/24": first.address}}
    eventually(lambda: cloud.snapshot() == left)


def test_a_takeover_under_upstreams_rights(cloud, instances, kube, start_host):
    old = cloud.clb.seed({80: 30080}, instances)
    for index, each in enumerate(instances):
        cidr = f"10.244.{index}.0/24"
        cloud.account.routes[cidr] = each.address
        options = {"provider_id": each.provider_id, "addresses": [("InternalIP", each.address)]}
        kube.create(harness.node(each.address, tainted=False, pod_cidrs=[cidr], **options))
    web = kube.create(harness.service("web", ports=[WEB_PORT]))
    web["status"] = {"loadBalancer": {"ingress": [{"ip": old.vips[0]}]}}
    kube.replace(web, "status")

    def metadata():
        return kube.get("services", "web")["metadata"]

    start_host(*ROUTES)
    eventually(lambda: metadata().get("annotations", {}).get(PREFIX + "adopted-id") == old.id)
    eventually(lambda: all(harness.condition(n, "NetworkUnavailable") for n in kube.list("nodes")))
    assert metadata()["finalizers"] == [harness.CLEANUP_FINALIZER]
    assert cloud.writes == []

    # The API server clears the address and the node ports along with the type.
    kube.patch("services", "web", {"spec": {"type": "ClusterIP"}})
    eventually(lambda: not metadata().get("finalizers"))
    assert cloud.clb.balancers == {}
    assert PREFIX + "adopted-id" not in metadata().get("annotations", {})


@pytest.mark.parametrize("trouble", ["expired token", "error", "stuck", "isolated"])
def test_trouble_is_explained_and_deletes_no_node(cloud, instances, kube, start_host, trouble):
    start_host(QUICK_CHECKS, "--node-not-found-grace=0s", secret_id=None, secret_key=None)
    register(kube, [each.address for each in instances], with_pod_cidrs=True)
    kube.create(harness.service("web"))
    eventually(lambda: ingress(kube.get("services", "web")))
    with cloud.lock:
        if trouble == "expired token":
            cloud.identity.lifetime, cause = -1, "AuthFailure.TokenFailure"
            cloud.identity.expire_tokens()
        elif trouble == "error":
            cause = cloud.inject(Fault(code="ResourceNotFound", times=None)).code
        elif trouble == "stuck":
            cloud.clb.only.status, cloud.clb.only.created, cause = 0, 0, "has been creating"
        else:
            cloud.clb.only.extra["Isolation"], cause = 1, "has isolated"
    kube.patch("services", "web", {"spec": {"sessionAffinity": "ClientIP"}})
    wait_for_warning(kube, "web", cause)

    kube.set_ready(instances[0].address, "Unknown")
    asked = len(cloud.calls_to("DescribeInstances"))
    eventually(lambda: len(cloud.calls_to("DescribeInstances")) >= asked + 2)
    assert len(kube.list("nodes")) == 3
    assert ingress(kube.get("services", "web")) == cloud.clb.only.vips


@pytest.mark.full
def test_a_thousand_nodes_initialise_in_few_calls(cloud, instances, kube, start_host):
    cloud.account.add_instances(997)
    with ThreadPoolExecutor(4) as pool:
        list(pool.map(lambda each: kube.create(harness.node(each.address)), instances))
    start_host()
    unlabelled = {"labelSelector": "!topology.kubernetes.io/zone", "limit": "1"}
    eventually(lambda: not kube.list("nodes", **unlabelled), timeout=400)
    assert not any(map(has_taint, kube.list("nodes")))
    assert len(cloud.calls_to("DescribeInstances")) <= 30
