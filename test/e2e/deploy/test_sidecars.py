"""The values that are shipped for a cloud run its plugin as a sidecar, against the simulator."""

from contextlib import ExitStack, closing

import pytest
import yaml

from clouds.alibaba.simulator import Alibaba
from clouds.azure import view
from clouds.azure.simulator import Azure
from clouds.gcp.simulator import Gcp
from clouds.openstack.simulator import OpenStack
from clouds.tencent.simulator import Tencent
from e2e.steps import serve, wait_for_condition, wait_until_gone, wait_until_initialized
from harness import eventually, has_taint, ingress, node
from tools import manifests


@pytest.fixture
def simulate(rig):
    """Takes a simulator, and stops the Pod before it checks and closes that."""
    with ExitStack() as stack:
        yield lambda cloud: stack.enter_context(stack.enter_context(closing(cloud)).for_one_test())
        rig.close()


def shipped(name):
    return yaml.safe_load((manifests.FOLDER / "values" / f"{name}.yaml").read_text())


def variables(environment):
    return [{"name": name, "value": value} for name, value in environment.items()]


def create_secret(kube, name, data):
    metadata = {"name": name, "namespace": "kube-system"}
    kube.create({"apiVersion": "v1", "kind": "Secret", "metadata": metadata, "stringData": data})


def serve_from(kube, name, **options):
    """Returns the addresses of a Service behind which this Node has joined."""
    kube.create(node(name, **options))
    wait_until_initialized(kube, name)
    return ingress(serve(kube, "web"))


@pytest.mark.full
def test_alibaba(kube, simulate, deploy):
    cloud, values = simulate(Alibaba()), shipped("alibaba")
    values["providers"]["alibaba"]["env"] = variables(cloud.environment())
    deploy(**values | {"clusterCIDR": "10.244.0.0/16"})

    addresses = serve_from(kube, "node-1", pod_cidrs=["10.244.1.0/24"])
    assert [each["Address"] for each in cloud.snapshot()["balancers"].values()] == addresses
    wait_for_condition(kube, "nodes", "node-1", "NetworkUnavailable", "False")


def test_azure(kube, simulate, deploy):
    cloud = simulate(Azure())
    create_secret(kube, "azure-cloud-provider", {"cloud-config": cloud.config()})
    deploy(**shipped("azure"))

    machine = cloud.account.uniform
    (address,) = serve_from(kube, machine.name)
    assert view.admitted(cloud) == {("Allow", "Tcp", "Internet", address, "80")}

    cloud.account.set_power(machine, "deallocated")
    kube.set_ready(machine.name, "Unknown")
    out_of_service = "node.kubernetes.io/out-of-service"
    eventually(lambda: has_taint(kube.get("nodes", machine.name), out_of_service))


def test_gcp(kube, simulate, deploy):
    cloud, values = simulate(Gcp()), shipped("gcp")
    values["providers"]["gcp"]["config"] += "\n".join(cloud.endpoint_lines())
    values["providers"]["gcp"]["env"] = variables(cloud.environment())
    deploy(**values)

    addresses = serve_from(kube, "node-1")
    assert [each["IPAddress"] for each in cloud.named("forwardingRules").values()] == addresses
    kube.delete("services", "web")
    wait_until_gone(kube, "services", "web")
    assert cloud.snapshot() == {}


@pytest.mark.full
def test_openstack(kube, simulate, deploy):
    cloud = simulate(OpenStack())
    create_secret(kube, "cloud-config", {"cloud.conf": cloud.config()})
    deploy(**shipped("openstack"))

    assert serve_from(kube, "node-1") == ["203.0.113.1"]
    assert cloud.octavia.refused_as_immutable == 0


@pytest.mark.full
def test_tencent(kube, simulate, deploy):
    cloud = simulate(Tencent())
    create_secret(kube, "hawser-tencent", {"config.json": cloud.config()})
    deploy(**shipped("tencent"))

    assert serve_from(kube, cloud.account.instances[0].address) == cloud.clb.only.vips
