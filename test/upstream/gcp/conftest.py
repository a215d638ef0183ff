"""cloud-provider-gcp, running against the simulated Google Cloud."""

import dataclasses
from urllib.parse import quote

import pytest

from clouds.core.driver import Driver
from clouds.gcp import discovery
from clouds.gcp.simulator import CLUSTER_ID, Gcp
from clouds.gcp.store import LINKS
from harness import rule, service
from upstream.providers import Provider

# Without the variable, it asks the real metadata address for credentials, whatever its config says.
PROVIDER = Provider("gcp", endpoints=["GCE_METADATA_HOST", "api-endpoint"])


class LocalLinksGcp(Gcp):
    """Spells the links to the cluster's network and subnet with its own address.

    The provider compares those two as text with what it builds from `api-endpoint`, and its config
    may hold no URL that is not on loopback.
    """

    def decode(self, request):
        own = quote(self.url + discovery.BASE_PATH, safe="")
        path = request.path.replace(own, quote(LINKS, safe=""))
        return super().decode(dataclasses.replace(request, path=path))

    def execute(self, call):
        reply = super().execute(call)
        body = reply.body.decode()
        for path in (self.network, f"{self.subnets}/nodes"):
            body = body.replace(LINKS + path, self.url + discovery.BASE_PATH + path)
        return dataclasses.replace(reply, body=body.encode())


@pytest.fixture
def gcp():
    simulator = LocalLinksGcp()
    yield simulator
    simulator.close()
    assert simulator.violations == []


@pytest.fixture
def config(gcp):
    return (
        gcp.config().replace(f"{LINKS}{gcp.network}", "vpc").replace(f"{LINKS}{gcp.subnets}/", "")
    )


@pytest.fixture
def start_upstream(gcp, cluster, rig, config):
    """It reads the cluster's id from the API server, and puts its finalizer on Services there."""
    rules = [
        rule("configmaps", "list watch"),
        rule("nodes", "list watch"),
        rule("services services/status", "get patch"),
        rule("events", "create patch"),
    ]
    identity = cluster.identity("gcp-provider", rules)
    metadata = {"name": "ingress-uid", "namespace": "kube-system"}
    cluster.kube.create(
        {"apiVersion": "v1", "kind": "ConfigMap", "metadata": metadata, "data": {"uid": CLUSTER_ID}}
    )

    def start(services):
        for each in services:
            cluster.kube.create(service(each.name))
        home = rig.folder / "empty-home"
        home.mkdir()
        env = gcp.environment({"HOME": str(home)})
        assert env.keys() == {"GCE_METADATA_HOST", "HOME"}
        plugin = Driver(
            PROVIDER.start(rig, config, "-v=4", env=env, kubeconfig=identity.kubeconfig)
        )
        plugin.process.wait_for_log("Observed new configmap")
        return plugin

    yield start
    rig.close()
