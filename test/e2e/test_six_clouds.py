"""All six clouds in one cluster, under one host."""

from contextlib import ExitStack, closing

import pytest

from clouds.alibaba.simulator import Alibaba
from clouds.aws import policies
from clouds.aws.simulator import Aws
from clouds.azure.simulator import Azure
from clouds.gcp.simulator import Gcp
from clouds.openstack.simulator import OpenStack
from clouds.tencent.simulator import Tencent
from e2e.steps import (
    OWNER,
    PROVIDER,
    initialized_node,
    versions,
    wait_for_condition,
    wait_for_ingress,
    wait_until_gone,
    wait_until_initialized,
)
from harness import HOST_RULES, eventually, node, rule, service

RULES = [
    *HOST_RULES,
    rule("configmaps", "get create"),
    rule("endpointslices", "list watch", "discovery.k8s.io"),
    rule("pods", "list watch"),
]


@pytest.fixture
def clouds(rig):
    with ExitStack() as stack:
        made = {
            "aws": Aws(policies.documented()),
            "gcp": Gcp(),
            "azure": Azure(),
            "alibaba": Alibaba(),
            "openstack": OpenStack(),
            "tencent": Tencent(),
        }
        yield {name: stack.enter_context(closing(cloud)) for name, cloud in made.items()}
        rig.close()


def start_plugin(rig, name, cloud):
    args = ["--token-config="] if name == "alibaba" else []
    env = cloud.environment() if hasattr(cloud, "environment") else None
    return rig.plugin(name, rig.write(f"{name}.conf", cloud.config()), *args, env=env)


def test_each_cloud_serves_its_own_and_no_other(cluster, kube, rig, clouds):
    clouds["alibaba"].account.instances["i-000001"].name = "ecs-1"
    machines = {
        "aws": clouds["aws"].account.instances[0].name,
        "gcp": clouds["gcp"].nodes[0].name,
        "azure": clouds["azure"].account.machines[0].name,
        "alibaba": "ecs-1",
        "openstack": clouds["openstack"].account.add_machine(name="nova-1").name,
        "tencent": clouds["tencent"].account.instances[0].address,
    }
    cidrs = {name: f"10.244.{index}.0/24" for index, name in enumerate(clouds)}
    before = {name: cloud.snapshot() for name, cloud in clouds.items()}
    kube.create(
        initialized_node("metal", "metal://1", ready="Unknown", pod_cidrs=["10.244.9.0/24"])
    )
    metal = versions(kube, "nodes")
    flags = [start_plugin(rig, name, cloud).flag for name, cloud in clouds.items()]
    rig.host(
        *flags,
        "--cluster-cidr=10.244.0.0/16",
        "--node-monitor-period=500ms",
        "--node-not-found-grace=1s",
        identity=cluster.identity("six-clouds", RULES),
    )

    # No Node says whose it is, so each plugin is asked about each.
    for name, machine in machines.items():
        kube.create(node(machine, pod_cidrs=[cidrs[name]]))
    for name, machine in machines.items():
        assert wait_until_initialized(kube, machine)["metadata"]["labels"][PROVIDER] == name
        wait_for_condition(kube, "nodes", machine, "NetworkUnavailable", "False")
        kube.create(service(f"in-{name}", annotations={PROVIDER: name}))
    for name in clouds:
        wait_for_ingress(kube, f"in-{name}")
        assert kube.get("services", f"in-{name}")["metadata"]["annotations"][OWNER] == name

    for name, cloud in clouds.items():
        written = repr([call.params for call in cloud.writes])
        assert [other for other, cidr in cidrs.items() if cidr in written] == [name]
        assert {other for other in clouds if f"in-{other}" in written} <= {name}

    for name in clouds:
        kube.delete("services", f"in-{name}")
    wait_until_gone(kube, "services", *(f"in-{name}" for name in clouds))
    for machine in machines.values():
        kube.delete("nodes", machine)
    for name, cloud in clouds.items():
        eventually(lambda n=name, c=cloud: c.snapshot() == before[n], f"{name} to be as it was")
        assert cloud.violations == []
    assert versions(kube, "nodes") == metal
