"""hawser-aws takes over what cloud-provider-aws built, and hands back what it built itself."""

import os
from contextlib import closing

import pytest

from clouds.core.checks import no_writes
from clouds.core.driver import Driver
from e2e.aws.kinds import UPSTREAM_KINDS, spelled_out
from e2e.steps import addresses, wait_for_condition, wait_for_ingress, wait_until_gone, warnings
from harness import eventually, has_taint, ingress, node, service
from upstream.aws import recording
from upstream.aws.scenarios import SCENARIOS
from upstream.aws.steps import clear, sync

each_scenario = pytest.mark.parametrize("name", SCENARIOS)


@pytest.fixture
def nodes(aws, kube):
    """Upstream's provider finds a route's Node in the cluster."""
    for each in aws.account.instances:
        kube.create(node(each.name, tainted=False, provider_id=each.provider_id))


def driving(plugin):
    return closing(Driver(plugin))


@each_scenario
@pytest.mark.usefixtures("nodes")
def test_the_recording_is_what_upstream_builds(aws, start_upstream, name):
    scenario = SCENARIOS[name]
    with driving(start_upstream(*scenario.config)) as upstream:
        sync(aws, upstream, scenario.services(aws.account))
    built = aws.snapshot()
    if os.environ.get("HAWSER_RECORD"):
        recording.path_of(name).write_text(recording.record(aws, aws.calls))

    aws.reset()
    scenario.services(aws.account)
    recording.replay(aws, name)
    assert aws.snapshot() == built, "run this again with HAWSER_RECORD=1"


@each_scenario
@pytest.mark.usefixtures("nodes")
def test_ours_takes_over_with_no_write(aws, start_upstream, start_ours, name):
    scenario = SCENARIOS[name]
    services, empty = scenario.services(aws.account), aws.snapshot()
    with driving(start_upstream(*scenario.config)) as upstream:
        published = sync(aws, upstream, services)
    assert aws.snapshot() != empty

    with driving(start_ours(*scenario.config)) as ours:
        with no_writes(aws):
            assert sync(aws, ours, services) == published
        clear(aws, ours, services)
    assert aws.snapshot() == empty


@each_scenario
@pytest.mark.usefixtures("nodes")
def test_upstream_takes_back_and_changes_nothing(aws, start_upstream, start_ours, name):
    scenario = SCENARIOS[name]
    services, empty = scenario.services(aws.account), aws.snapshot()
    with driving(start_ours(*scenario.config)) as ours:
        published = sync(aws, ours, services)
    built = aws.snapshot()

    # It repeats some writes at each start, whoever built the load balancer, so the state counts.
    with driving(start_upstream(*scenario.config)) as upstream:
        assert sync(aws, upstream, services) == published
        assert aws.snapshot() == built
        clear(aws, upstream, services)
    assert aws.snapshot() == empty


@pytest.mark.usefixtures("nodes")
def test_both_say_the_same_of_instances(aws, start_upstream, start_ours):
    running, stopped, _ = aws.account.instances
    aws.ec2.stop_instances(InstanceIds=[stopped.id])
    by_name = aws.account.instances[2].node()
    by_name.provider_id = ""
    answers = []
    for start in (start_upstream, start_ours):
        with driving(start()) as plugin:
            answers.append(plugin.get_instances([running.node(), stopped.node(), by_name]))
    assert answers[0] == answers[1]
    assert answers[0][running.name].provider_id == running.provider_id


def test_a_cluster_moves_from_upstream_to_ours_and_back(aws, kube, rig, start_upstream, start_ours):
    def run(plugin):
        flags = ["--cloud-provider=aws", plugin.flag, "--cluster-cidr=10.244.0.0/16"]
        return rig.host(*flags, "--drift-check-period=1s", "--leader-elect=false")

    def seen():
        return (
            [(n["metadata"]["labels"], n["spec"], addresses(n)) for n in kube.list("nodes")],
            [ingress(each) for each in kube.list("services")],
        )

    def wait_for_a_full_pass():
        """The Services, the routes and the Nodes have each been looked at."""
        before = len(aws.calls)
        wanted = {("elb", "DescribeLoadBalancers"), ("elbv2", "DescribeTargetHealth")}
        wanted |= {("ec2", "DescribeRouteTables"), ("ec2", "DescribeInstances")}

        def asked_again():
            calls = [(call.service, call.action) for call in aws.calls[before:]]
            return all(calls.count(each) >= 3 for each in wanted)

        eventually(asked_again)

    empty = aws.snapshot()
    for index, each in enumerate(aws.account.instances):
        kube.create(node(each.name, pod_cidrs=[f"10.244.{index}.0/24"]))
    upstream = start_upstream()
    host = run(upstream)
    eventually(lambda: not any(map(has_taint, kube.list("nodes"))))
    for each in aws.account.instances:
        wait_for_condition(kube, "nodes", each.name, "NetworkUnavailable", "False")
    for kind in UPSTREAM_KINDS:
        kube.create(service(kind.name, annotations=spelled_out(kind.annotations)))
        wait_for_ingress(kube, kind.name)
    assert (host.stop(), upstream.stop()) == (0, 0)
    built, objects, warned = aws.snapshot(), seen(), warnings(kube)

    with no_writes(aws):
        ours = start_ours()
        host = run(ours)
        wait_for_a_full_pass()
        assert (host.stop(), ours.stop()) == (0, 0)
    assert (seen(), warnings(kube)) == (objects, warned)

    run(start_upstream())
    wait_for_a_full_pass()
    with aws.paused():
        assert aws.snapshot() == built
    assert seen() == objects

    for kind in UPSTREAM_KINDS:
        kube.delete("services", kind.name)
    wait_until_gone(kube, "services", *(kind.name for kind in UPSTREAM_KINDS))
    with aws.paused():
        assert aws.snapshot() == empty | {"routes": built["routes"]}
