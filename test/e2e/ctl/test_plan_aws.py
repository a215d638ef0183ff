"""`hawserctl plan` with hawser-aws, on the simulator, whose call log shows any write."""

from contextlib import closing

import pytest

from clouds.aws import policies
from clouds.aws.simulator import Aws
from clouds.core.checks import no_writes
from e2e.ctl.tool import CIDR, objects, targets
from e2e.steps import wait_for_condition, wait_for_ingress
from harness import eventually, node, service


@pytest.fixture
def aws():
    with closing(Aws(policies.documented())) as simulator, simulator.for_one_test():
        yield simulator


def test_a_plan_writes_nothing_and_foretells_the_hosts_writes(aws, kube, rig, plan):
    flags = (
        "--cloud-provider=aws",
        rig.plugin("aws", rig.write("cloud.conf", aws.config()), env=aws.environment()).flag,
        CIDR,
    )
    first, second, _ = aws.account.instances
    for index, instance in enumerate((first, second)):
        kube.create(node(instance.name, pod_cidrs=[f"10.244.{index}.0/24"]))
    kube.create(service("web"))

    def planned():
        with no_writes(aws):
            outcome = plan(*flags, "-o", "json")
        assert outcome.json["errors"] == []
        assert outcome.code == (2 if outcome.json["objects"] else 0)
        return objects(outcome.json)

    def converge():
        host = rig.host(*flags)
        wait_for_ingress(kube, "web")
        wait_for_condition(kube, "nodes", second.name, "NetworkUnavailable", "False")
        eventually(lambda: plan(*flags).code == 0)
        host.stop()

    before = planned()
    assert set(before) == {
        f"Node {first.name}",
        f"Node {second.name}",
        "Route 10.244.0.0/24",
        "Route 10.244.1.0/24",
        "Service default/web",
    }
    converge()
    ((name, balancer),) = aws.view.classics().items()
    assert ("create", name) in [
        (c["action"], c["name"]) for c in before["Service default/web"]["cloud"]
    ]
    assert (
        targets(before[f"Node {first.name}"])["providerID"]
        == kube.get("nodes", first.name)["spec"]["providerID"]
    )
    assert planned() == {}

    table = aws.account.route_table
    settled = balancer, aws.view.routes()[table]
    aws.ec2.delete_route(RouteTableId=table, DestinationCidrBlock="10.244.1.0/24")
    aws.elb.deregister_instances_from_load_balancer(
        LoadBalancerName=name, Instances=[{"InstanceId": second.id}]
    )
    edits = planned()
    assert set(edits) == {"Route 10.244.1.0/24", "Service default/web"}
    (change,) = edits["Service default/web"]["cloud"]
    assert second.id in str(change)

    written = len(aws.writes)
    converge()
    assert len(aws.writes) - written == sum(len(each["cloud"]) for each in edits.values())
    assert (aws.view.classics()[name], aws.view.routes()[table]) == settled
