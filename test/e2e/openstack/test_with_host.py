"""The whole job: a real API server, the host, and hawser-openstack as its child."""

from concurrent.futures import ThreadPoolExecutor

import pytest

import harness
from clouds.core.checks import no_writes
from clouds.core.faults import Failure, Fault
from clouds.core.server import Reply
from clouds.openstack.rigging import GROUPS, PREFIX, name_of
from clouds.openstack.store import REGION
from e2e.steps import ZONE, register, wait_for_event, zone_of_new_volume
from harness import HOST_RULES, eventually, has_taint, ingress, rule


@pytest.fixture
def start_host(cloud, cluster, rig):
    def started(*args):
        rules = (*HOST_RULES, rule("persistentvolumes", "get list watch patch"))
        return rig.host(
            "--cloud-provider=openstack",
            f"--cloud-config={rig.write('cloud.conf', cloud.config(GROUPS))}",
            "--leader-elect=false",
            "--configure-cloud-routes=false",
            *args,
            identity=cluster.identity("openstack-ccm", rules),
        )

    yield started
    rig.close()


def test_everything_is_created_changed_and_deleted(cloud, account, kube, start_host):
    first, second, third = account.machines
    empty = cloud.snapshot()
    flags = ["--configure-cloud-routes", "--allocate-node-cidrs", "--cluster-cidr=10.244.0.0/16"]
    flags += ["--node-monitor-period=500ms", "--node-not-found-grace=0s", "--controllers=*,volume"]
    flags += ["--drift-check-period=1s"]
    host = start_host(*flags)
    register(kube, [each.name for each in account.machines], with_pod_cidrs=True)
    node = kube.get("nodes", first.name)
    assert node["spec"]["providerID"] == first.provider_id
    assert node["metadata"]["labels"]["topology.kubernetes.io/region"] == REGION
    assert [each["address"] for each in node["status"]["addresses"]] == first.addresses
    eventually(lambda: len(cloud.snapshot()["routes"]) == 3)

    source = {"driver": "cinder.csi.openstack.org", "volumeHandle": account.volume["id"]}
    assert zone_of_new_volume(kube, csi=source) == "disks-1"

    kube.create(harness.service("web"))
    assert eventually(lambda: ingress(kube.get("services", "web"))) == ["203.0.113.1"]
    (balancer,) = cloud.store.all("loadbalancer")
    assert (
        kube.get("services", "web")["metadata"]["annotations"][PREFIX + "load-balancer-id"]
        == balancer["id"]
    )

    def listener():
        return cloud.snapshot()["balancers"][name_of()]["listeners"]["TCP:80"]

    kube.patch("services", "web", {"spec": {"loadBalancerSourceRanges": ["192.0.2.0/24"]}})
    with cloud.lock:
        second.server["status"] = "SHUTOFF"
        account.destroy(third)
    del empty["ports"][third.port["name"]]
    for machine in (second, third):
        kube.set_ready(machine.name, "Unknown")
    eventually(lambda: has_taint(kube.get("nodes", second.name), harness.SHUTDOWN_TAINT))
    eventually(lambda: kube.find("nodes", third.name) is None)
    eventually(lambda: len(listener()["members"]) == len(cloud.snapshot()["routes"]) == 2)
    eventually(lambda: listener()["allowed_cidrs"] == ["192.0.2.0/24"])

    def quiet():
        """Whether a whole sync passes with no write."""
        syncs, writes = len(cloud.calls_to("GET listeners")), len(cloud.writes)
        eventually(lambda: len(cloud.calls_to("GET listeners")) >= syncs + 2)
        return len(cloud.writes) == writes

    # The writes that were awaited need not be the last.
    eventually(quiet)
    host.stop()
    with no_writes(cloud):
        start_host(*flags)
        assert quiet()
    assert [each for each in kube.events("web") if each["type"] == "Warning"] == []

    kube.delete("services", "web")
    eventually(lambda: kube.find("services", "web") is None)
    for machine in (first, second):
        kube.delete("nodes", machine.name)
    eventually(lambda: cloud.snapshot() == empty)


def test_trouble_is_explained_and_deletes_no_node(cloud, account, kube, start_host):
    first, alive, gone = account.machines
    start_host("--node-monitor-period=200ms", "--node-not-found-grace=0s")
    register(kube, [each.name for each in account.machines], with_pod_cidrs=True)

    cloud.octavia.outcome = None
    kube.create(harness.service("stuck"))
    wait_for_event(kube, "stuck", None, "Octavia is working")
    cloud.store.all("loadbalancer")[0]["updated_at"] = "2020-01-01T00:00:00"
    wait_for_event(kube, "stuck", None, "has been PENDING_CREATE")
    cloud.octavia.outcome = "ERROR"
    kube.create(harness.service("broken"))
    wait_for_event(kube, "broken", None, "ended in the state ERROR")

    with cloud.lock:
        account.destroy(gone)
        body = b'{"computeFault": {"code": 500, "message": "The database is down."}}'
        cloud.canned = dict.fromkeys(["GET servers/{id}", "GET servers/detail"], Reply(200, body))
    for machine in (alive, gone):
        kube.set_ready(machine.name, "Unknown")
    kube.create(harness.node("late"))
    wait_for_event(kube, "late", None, "an error inside HTTP 200: The database is down.")
    # More than the plugin's own retries, so the host has had a failed answer and asked again.
    asked = len(cloud.calls)
    eventually(
        lambda: sum(gone.server["id"] in each.request.path for each in cloud.calls[asked:]) > 4
    )

    with cloud.lock:
        cloud.canned.clear()
        cloud.keystone.tokens.clear()
        cloud.inject(Fault(Failure.DENIED, action="POST auth/tokens", times=None))
    kube.create(harness.node("later"))
    wait_for_event(kube, "later", None, "logging in with an application credential")
    assert len(kube.list("nodes")) == 5

    # The same host does delete a Node once the cloud answers, and only the right one.
    cloud.faults.clear()
    eventually(lambda: kube.find("nodes", gone.name) is None)
    assert kube.find("nodes", first.name) and kube.find("nodes", alive.name)


@pytest.mark.full
@pytest.mark.parametrize("with_ids", [True, False], ids=["by-provider-id", "by-name"])
def test_a_thousand_nodes_take_at_most_thirty_calls(cloud, account, kube, start_host, with_ids):
    machines = [account.add_machine() for _ in range(1000)]
    nodes = [
        harness.node(each.name, provider_id=each.provider_id if with_ids else "")
        for each in machines
    ]
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(kube.create, nodes))
    start_host()
    eventually(lambda: not kube.list("nodes", labelSelector=f"!{ZONE}", limit="1"), timeout=400)
    eventually(lambda: not any(map(has_taint, kube.list("nodes"))))
    calls = [call.action for call in cloud.calls if call.service != "identity"]
    print(len(calls), "calls to Nova and Neutron:", *calls)
    assert len(calls) <= 30
