"""hawser-azure and cloud-provider-azure take over from each other with no write."""

import json
import os
from contextlib import closing

import pytest

import harness
from clouds.azure import identity, view
from clouds.azure.plugin import start_plugin
from clouds.azure.scenarios import SCENARIOS, seed
from clouds.azure.simulator import Azure
from clouds.core.checks import no_writes
from clouds.core.driver import Driver
from harness import rule
from upstream.azure import recording
from upstream.loopback import NotLoopbackError
from upstream.providers import Provider

PROVIDER = Provider("azure", endpoints=["resourceManagerEndpoint", "IDENTITY_ENDPOINT"])
RULES = [
    rule("nodes services", "get list watch patch"),
    rule("events", "create patch"),
    rule("endpointslices", "list watch", "discovery.k8s.io"),
    rule("leases", "get create update", "coordination.k8s.io"),
]


def check_stays_on_loopback(settings, env):
    """Any other cloud, credential or source of metadata has a real address built in."""
    others = [key for key in settings if key == "cloud" or key.startswith(("aad", "useFederated"))]
    others += [name for name in env if name.startswith(("AZURE_", "MSI_"))]
    managed = settings.get("useManagedIdentityExtension") is True and env.get("IDENTITY_HEADER")
    if others or not managed or settings.get("useInstanceMetadata") is not False:
        raise NotLoopbackError(f"only a managed identity at IDENTITY_ENDPOINT will do: {others}")


def setup_of(azure, **changes):
    quick = {"routeUpdateIntervalInSeconds": 1, "routeUpdateWaitingInSeconds": 1}
    usual = {"useInstanceMetadata": False, "enableVmssFlexNodes": True, **quick}
    env = {"IDENTITY_ENDPOINT": f"{azure.identity.url}/msi", "IDENTITY_HEADER": identity.HEADER}
    return azure.settings(**usual | changes), env


@pytest.fixture
def azure():
    with closing(Azure()) as simulator:
        seed(simulator.account)
        yield simulator
        assert simulator.violations == []


@pytest.fixture
def start_upstream(azure, cluster, kube, rig):
    for each in azure.account.machines:
        addresses = [("InternalIP", each.address), ("InternalIP", each.address6)]
        kube.create(
            harness.node(
                each.name, tainted=False, provider_id=each.provider_id, addresses=addresses
            )
        )
    kubeconfig = cluster.identity("azure-provider", RULES).kubeconfig

    def start(**changes):
        settings, env = setup_of(azure, **changes)
        check_stays_on_loopback(settings, env)
        plugin = PROVIDER.start(rig, json.dumps(settings, indent=2), env=env, kubeconfig=kubeconfig)
        return closing(Driver(plugin))

    return start


def sync(azure, kube, plugin, services):
    """Upstream also reads the cluster's Services, and prunes addresses that none of them shows."""
    addresses = []
    for web in services:
        addresses.append(plugin.ensure(web, azure.account.nodes).ingress)
        if not kube.find("services", web.name):
            direct = web.name == "direct"
            ports = [
                {"port": p.port, "protocol": p.protocol, "nodePort": p.node_port if direct else 0}
                for p in web.ports
            ]
            spec = {"allocateLoadBalancerNodePorts": False}
            kube.create(
                harness.service(web.name, ports=ports, annotations=dict(web.annotations), **spec)
            )
        shown = kube.get("services", web.name)
        shown["status"] = {"loadBalancer": {"ingress": [{"ip": each} for each in addresses[-1]]}}
        kube.replace(shown, "status")
    recording.sync_routes(azure, plugin)
    return addresses


@pytest.mark.parametrize("name", SCENARIOS)
def test_ours_takes_over(azure, kube, rig, start_upstream, name):
    scenario, seeded = SCENARIOS[name], azure.snapshot()
    with start_upstream(**scenario.settings) as upstream:
        theirs = sync(azure, kube, upstream, scenario.services)
    if os.environ.get("HAWSER_RECORD"):
        (recording.FOLDER / f"{name}.jsonl").write_text(recording.record(azure, seeded, theirs))
    with closing(Driver(start_plugin(azure, rig, **scenario.settings))) as ours, no_writes(azure):
        assert sync(azure, kube, ours, scenario.services) == theirs


@pytest.mark.parametrize("name", SCENARIOS)
def test_upstream_takes_it_back(azure, kube, rig, start_upstream, name):
    scenario = SCENARIOS[name]
    with closing(Driver(start_plugin(azure, rig, **scenario.settings))) as plugin:
        ours = sync(azure, kube, plugin, scenario.services)
    with start_upstream(**scenario.settings) as upstream:
        with no_writes(azure):
            assert sync(azure, kube, upstream, scenario.services) == ours
        for web in reversed(scenario.services):
            upstream.delete(web)
    assert view.resources(azure, "loadbalancers") == {}
    assert view.resources(azure, "publicipaddresses").keys() == {"mine", "mine6"}


@pytest.mark.parametrize(
    "changes",
    [
        {"cloud": "AzureChinaCloud"},
        {"aadClientSecret": "x"},
        {"useInstanceMetadata": True},
        {"useManagedIdentityExtension": None},
    ],
    ids=str,
)
def test_a_setting_that_leads_elsewhere_is_caught(azure, changes):
    """Nothing is started here."""
    with pytest.raises(NotLoopbackError):
        check_stays_on_loopback(*setup_of(azure, **changes))
