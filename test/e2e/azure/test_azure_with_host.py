"""The whole job: a real API server, the host, and the conformance harness."""

import math
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

import harness
from clouds.azure import view
from clouds.azure.plugin import INSIDE, spelled_out, start_plugin
from clouds.azure.store import compute_id
from clouds.core.faults import Failure, Fault
from conformance.run import conform
from e2e.steps import wait_for_ingress, zone_of_new_volume
from harness import HOST_RULES, eventually, has_taint, ingress, rule

ROUTES = ("--cluster-cidr=10.244.0.0/16", "--node-monitor-period=200ms")


@pytest.fixture
def start_host(azure, cluster, rig):
    def start(*args, **settings):
        config = rig.write("azure.json", azure.config(**settings))
        rules = [*HOST_RULES, rule("persistentvolumes", "get list watch patch")]
        flags = ["--cloud-provider=azure", f"--cloud-config={config}", "--leader-elect=false"]
        return rig.host(*flags, *args, identity=cluster.identity("azure-ccm", rules))

    yield start
    rig.close()


def create_all(kube, items):
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(kube.create, items))


def initialised(kube):
    return not any(map(has_taint, kube.list("nodes")))


def test_everything_is_created_changed_and_deleted(azure, kube, start_host):
    account = azure.account
    disk = account.add_disk("data", zones=["2"])
    before = azure.snapshot()
    start_host(*ROUTES, "--allocate-node-cidrs", "--controllers=*,volume-label-controller")
    create_all(kube, [harness.node(each.name) for each in account.machines])
    eventually(lambda: initialised(kube) and len(view.routes(azure)) == 4)
    for machine in account.machines:
        spec = kube.get("nodes", machine.name)["spec"]
        assert spec["providerID"] == machine.provider_id
        assert view.routes(azure)[spec["podCIDR"]] == machine.address

    source = {"driver": "disk.csi.azure.com", "volumeHandle": disk}
    assert zone_of_new_volume(kube, csi=source) == "eastus-2"

    kube.create(harness.service("web"))
    kube.create(harness.service("inside", annotations=spelled_out(INSIDE)))
    public = wait_for_ingress(kube, "web")
    assert wait_for_ingress(kube, "inside") == "10.0.0.100"
    assert len(view.members_of(azure)) == len(view.members_of(azure, view.INTERNAL)) == 6
    for name in ("web", "inside"):
        kube.patch("services", name, {"spec": {"loadBalancerSourceRanges": ["192.0.2.0/24"]}})
    wanted = {("Allow", "Tcp", "192.0.2.0/24", each, "80") for each in (public, "10.0.0.100")}
    eventually(lambda: view.admitted(azure) == wanted)

    for name in ("web", "inside"):
        kube.delete("services", name)
    eventually(lambda: not (kube.find("services", "web") or kube.find("services", "inside")))
    for machine in account.machines:
        kube.delete("nodes", machine.name)
    eventually(lambda: azure.snapshot() == before)


@pytest.mark.parametrize("failure", [Failure.DENIED, Failure.THROTTLED], ids=lambda f: f.value)
def test_a_node_is_deleted_only_when_azure_says_that_it_is_gone(azure, kube, start_host, failure):
    witness, _, doomed, _ = azure.account.machines
    start_host(
        "--node-monitor-period=200ms", "--node-not-found-grace=0s", "--configure-cloud-routes=false"
    )
    create_all(kube, [harness.node(each.name) for each in (witness, doomed)])
    eventually(lambda: initialised(kube))
    with azure.lock:
        fault = azure.inject(Fault(failure, times=None))
        azure.account.destroy(doomed)
    kube.set_ready(doomed.name, "Unknown")
    eventually(lambda: fault.fired >= 5)
    assert kube.find("nodes", doomed.name)
    azure.faults.clear()
    eventually(lambda: kube.find("nodes", doomed.name) is None)
    assert kube.find("nodes", witness.name)


def test_an_additional_address_stays_while_another_service_has_it(azure, kube, start_host):
    """No load balancer shows such an address: only the host's list of other Services does."""
    start_host("--configure-cloud-routes=false")
    annotations = spelled_out({"additional-public-ips": "192.0.2.1"})
    for name in ("a", "b"):
        kube.create(harness.service(name, annotations=annotations))
    _, kept = (wait_for_ingress(kube, name) for name in ("a", "b"))
    kube.delete("services", "a")
    eventually(lambda: not kube.find("services", "a"))
    assert {each[3] for each in view.admitted(azure)} == {kept, "192.0.2.1"}
    kube.delete("services", "b")
    eventually(lambda: view.admitted(azure) == set())


@pytest.mark.full
def test_a_hundred_services_and_nodes(azure, kube, start_host):
    scale_set = compute_id("virtualMachineScaleSets/pool")
    machines = [azure.account.add_instance(scale_set, 100 + n) for n in range(100)]
    by_address = {"loadBalancerBackendPoolConfigurationType": "nodeIP"}
    host = start_host(*ROUTES, routeUpdateIntervalInSeconds=None, **by_address)
    host.wait_until(lambda: azure.calls_to("get routetables"), "the first look at the routes")
    began = time.monotonic()
    create_all(
        kube, [harness.node(m.name, pod_cidrs=[f"10.244.{n}.0/24"]) for n, m in enumerate(machines)]
    )
    create_all(kube, [harness.service(f"web-{n}") for n in range(100)])
    eventually(
        lambda: sum(bool(ingress(each)) for each in kube.list("services")) == 100, timeout=400
    )
    eventually(lambda: len(view.routes(azure)) == 100)
    assert len(view.admitted(azure)) == 100
    kinds = ("loadbalancers", "networksecuritygroups", "routetables")
    balancer, group, table = writes = [len(azure.calls_to(f"put {kind}")) for kind in kinds]
    print(dict(zip(kinds, writes, strict=True)))
    # The plugin holds work back only for so long, so a slow machine gets more writes.
    spells = math.ceil((time.monotonic() - began) / 15)
    assert max(balancer, group) <= 10 * spells and table <= 5 * spells, writes

    for n in range(100):
        kube.delete("services", f"web-{n}")
    eventually(lambda: not any(map(ingress, kube.list("services"))), timeout=180)
    assert (view.resources(azure, "publicipaddresses"), view.admitted(azure)) == ({}, set())
    assert azure.read(view.PUBLIC) is None


@pytest.mark.full
def test_a_thousand_nodes_join(azure, kube, start_host):
    sets = [azure.account.add_scale_set(f"s{index}") for index in range(5)]
    machines = [azure.account.add_instance(sets[n % 5], n) for n in range(1000)]
    start_host("--configure-cloud-routes=false", vmCacheTTLInSeconds=3600)
    create_all(kube, [harness.node(each.name) for each in machines])
    eventually(lambda: initialised(kube), timeout=400)
    print(len(azure.calls), "requests")
    assert len(azure.calls) <= 60


@pytest.mark.parametrize(
    "annotations",
    [pytest.param({}, id="public"), pytest.param(INSIDE, id="internal", marks=pytest.mark.full)],
)
def test_conformance(azure, rig, annotations):
    account = azure.account
    account.set_power(account.available, "deallocated")
    instances = [{"name": each.name, "providerID": each.provider_id} for each in account.machines]
    instances[1]["state"] = "stopped"
    csi = {"source": "csi", "driver": "disk.csi.azure.com"}
    fixture = {
        "instances": instances,
        "absentProviderID": f"azure://{compute_id('virtualMachines/gone-#####')}",
        "malformedProviderID": "azure:///subscriptions",
        "loadBalancer": {
            "annotations": spelled_out(annotations),
            "invalidAnnotations": spelled_out({"load-balancer-tcp-idle-timeout": "1"}),
        },
        "routes": {"cidrs": ["10.244.1.0/24", "10.244.2.0/24", "fd10::/64"]},
        "volumes": [
            {
                **csi,
                "id": account.add_disk("data", zones=["2"]),
                "zones": ["eastus-2"],
                "region": "eastus",
            },
            {**csi, "id": compute_id("disks/gone"), "absent": True},
        ],
    }

    plugin = start_plugin(azure, rig)
    plugin.close()
    flags = ["--nodes=200"]
    conform(
        rig,
        fixture,
        plugin.socket,
        *flags,
        command=plugin.command,
        resources=azure.snapshot,
        outage=lambda begins: azure.outage(begins, Failure.DENIED),
    )
