"""Nodes and the instances behind them."""

import pytest

from clouds.aws import policies
from clouds.aws.backend import REGION
from clouds.core import objects
from clouds.core.faults import Failure, Fault
from harness import Metrics
from harness.stubs import pb

ZONE_ID = "topology.k8s.aws/zone-id"
LAYER = "topology.k8s.aws/network-node-layer-"
ABSENT = f"aws:///{REGION}a/i-0123456789abcdef0"


def one(plugin, node, purpose=pb.PURPOSE_INITIALIZE):
    return plugin.get_instances([node], purpose)[node.name]


def addresses(answer):
    prefix = "NODE_ADDRESS_TYPE_"
    return [
        (pb.NodeAddressType.Name(each.type).removeprefix(prefix), each.address)
        for each in answer.addresses
    ]


def test_a_node_is_described(aws, account, plugin):
    instance = account.instances[1]
    account.add_pod_addresses(instance, "10.0.80.200")
    answer = one(plugin, objects.node(instance.name))
    assert answer.state == pb.INSTANCE_STATE_RUNNING
    assert answer.provider_id == instance.provider_id
    assert (answer.instance_type, answer.zone, answer.region) == ("m5.large", instance.zone, REGION)
    (zone,) = aws.ec2.describe_availability_zones(ZoneNames=[instance.zone])["AvailabilityZones"]
    assert dict(answer.labels) == {ZONE_ID: zone["ZoneId"]}
    assert [each for each in addresses(answer) if not each[0].startswith("EXTERNAL")] == [
        ("INTERNAL_IP", instance.address),
        ("INTERNAL_IP", "10.0.80.200"),
        ("INTERNAL_DNS", instance.name),
        ("HOSTNAME", instance.name),
    ]
    assert aws.writes == []


def test_each_way_to_name_an_instance_takes_one_request(aws, account, plugin):
    instance = account.instances[0]
    given = [instance.provider_id, f"aws:////{instance.id}", f"aws://z/{instance.id}", instance.id]
    nodes = [objects.node(f"n{index}", each) for index, each in enumerate(given)]
    nodes += [objects.node(instance.id), objects.node(f"{instance.id}.ec2.internal")]
    answers = plugin.get_instances(nodes)
    assert [answers[node.name].provider_id for node in nodes] == given + [instance.provider_id] * 2
    assert len(aws.calls_to("DescribeInstances")) == 1


def test_states(aws, account, plugin):
    expected = {
        "pending": pb.INSTANCE_STATE_RUNNING,
        "stopping": pb.INSTANCE_STATE_RUNNING,
        "shutting-down": pb.INSTANCE_STATE_RUNNING,
        "stopped": pb.INSTANCE_STATE_STOPPED,
        "terminated": pb.INSTANCE_STATE_TERMINATED,
    }
    nodes = []
    for name, instance in zip(expected, account.add_instances(len(expected)), strict=True):
        aws.compute.set_state(instance.id, name)
        nodes.append(objects.node(name, instance.provider_id))
    others = {
        "unlisted": (ABSENT, pb.INSTANCE_STATE_NOT_FOUND),
        "no-such-name": ("", pb.INSTANCE_STATE_NOT_FOUND),
        "malformed": ("aws:///us-east-1a/i-*", pb.INSTANCE_STATE_UNSPECIFIED),
        "no-id": ("aws:///us-east-1a/", pb.INSTANCE_STATE_UNSPECIFIED),
        "another-cloud": ("region-1.i-0123", pb.INSTANCE_STATE_NOT_MANAGED),
    }
    nodes += [objects.node(name, provider_id) for name, (provider_id, _) in others.items()]
    expected |= {name: state for name, (_, state) in others.items()}
    for purpose in (pb.PURPOSE_CHECK, pb.PURPOSE_INITIALIZE):
        answers = plugin.get_instances(nodes, purpose)
        assert {name: answer.state for name, answer in answers.items()} == expected
    assert "i-*" in answers["malformed"].result.message


def test_only_a_look_up_by_name_needs_the_clusters_tag(account, plugin):
    instance = account.add_instance(tags={})
    assert one(plugin, instance.node()).state == pb.INSTANCE_STATE_RUNNING
    answer = one(plugin, objects.node(instance.name))
    # The machine is alive, so its Node must not be deleted.
    assert (answer.state, answer.result.outcome) == (
        pb.INSTANCE_STATE_UNSPECIFIED,
        pb.OUTCOME_FAILED,
    )
    assert instance.id in answer.result.message


def test_an_instance_of_another_region_is_not_found(plugin):
    # An error would leave the Node undecided where the plugin runs twice, for two regions. The
    # host deletes it only on the word of a plugin that finds a witness in the Node's own region.
    far = objects.node("far", "aws:///eu-west-1a/i-0123456789abcdef0")
    assert one(plugin, far, pb.PURPOSE_CHECK).state == pb.INSTANCE_STATE_NOT_FOUND


def test_a_fargate_node_is_its_network_interface(aws, account, plugin):
    holder = account.instances[2]
    name = f"fargate-{holder.name}"
    answer = one(plugin, objects.node(name))
    assert (answer.state, answer.instance_type) == (pb.INSTANCE_STATE_RUNNING, "")
    assert answer.provider_id == f"aws:///{holder.zone}/{name}"
    assert addresses(answer)[0] == ("INTERNAL_IP", holder.address)
    gone = objects.node("gone", f"aws:///{REGION}a/task/fargate-10.0.64.250")
    assert one(plugin, gone).state == pb.INSTANCE_STATE_NOT_FOUND


def test_a_thousand_nodes_take_seven_requests(aws, account, plugin):
    # Instances are slow to make in moto; test_with_host.py has a long test with a thousand.
    unlisted = [objects.node(f"n{n}", f"aws:///z/i-{n:017x}") for n in range(997)]
    answers = plugin.get_instances(account.nodes + unlisted)
    states = [answer.state for answer in answers.values()]
    assert states == [pb.INSTANCE_STATE_RUNNING] * 3 + [pb.INSTANCE_STATE_NOT_FOUND] * 997
    assert len(aws.calls_to("DescribeInstances")) == 7


def test_a_page_that_fails_leaves_every_node_unknown(aws, account, plugin):
    aws.page_size = 1
    states = {answer.state for answer in plugin.get_instances(account.nodes).values()}
    assert states == {pb.INSTANCE_STATE_RUNNING}
    aws.inject(Fault(action="DescribeInstances", nth=3))
    states = {answer.state for answer in plugin.get_instances(account.nodes).values()}
    assert states == {pb.INSTANCE_STATE_UNSPECIFIED}


@pytest.mark.parametrize(
    ("fault", "kind"),
    [
        (Fault(Failure.DENIED), pb.FAILURE_KIND_DENIED),
        (Fault(Failure.THROTTLED, retry_after=60), pb.FAILURE_KIND_THROTTLED),
        (Fault(Failure.SERVER_ERROR, times=None), pb.FAILURE_KIND_TRANSIENT),
        (Fault(Failure.LOST, times=None), pb.FAILURE_KIND_TRANSIENT),
        (Fault(code="InvalidInstanceID.NotFound"), pb.FAILURE_KIND_TRANSIENT),
    ],
    ids=["denied", "throttled", "server error", "lost", "error that sounds like absence"],
)
def test_a_failed_request_says_nothing_about_an_instance(aws, plugin, fault, kind):
    aws.inject(fault)
    answer = one(plugin, objects.node("n", ABSENT), pb.PURPOSE_CHECK)
    assert answer.state == pb.INSTANCE_STATE_UNSPECIFIED
    assert (answer.result.outcome, answer.result.failure_kind) == (pb.OUTCOME_FAILED, kind)


def test_a_short_throttle_is_ridden_out_and_a_long_one_is_the_hosts(aws, account, plugin):
    node = account.nodes[0]
    aws.inject(Fault(Failure.THROTTLED, times=2))
    assert one(plugin, node, pb.PURPOSE_CHECK).state == pb.INSTANCE_STATE_RUNNING
    metrics, request = Metrics(plugin.get_metrics()), "ec2:DescribeInstances"
    assert metrics.total("cloudprovider_aws_api_request_duration_seconds_count") == 3
    assert metrics.total("cloudprovider_aws_api_request_errors_total", request=request) == 2
    assert metrics.total("cloudprovider_aws_api_throttled_requests_total", request=request) == 2

    aws.inject(Fault(Failure.THROTTLED, retry_after=600))
    for _ in range(2):
        assert 300 < one(plugin, node, pb.PURPOSE_CHECK).result.retry_after.seconds <= 600
    assert len(aws.calls) == 4
    assert plugin.list_routes([]) == []


def test_zone_ids_are_read_once_and_hold_back_only_a_new_node(aws, account, plugin):
    node = account.nodes[0]
    aws.inject(Fault(action="DescribeAvailabilityZones", times=2))
    assert one(plugin, node).result.outcome == pb.OUTCOME_FAILED
    assert one(plugin, node, pb.PURPOSE_REFRESH).addresses
    for each in account.nodes:
        assert ZONE_ID in one(plugin, each).labels
    assert len(aws.calls_to("DescribeAvailabilityZones")) == 3


def test_topology_labels(aws, account, plugin):
    fast = account.add_instance(InstanceType="p4d.24xlarge")
    aws.compute.topology[fast.id] = ["nn-top", "nn-leaf"]
    aws.inject(Fault(action="DescribeInstanceTopology"))
    nodes = [fast.node(), account.nodes[0]]
    first, second = plugin.get_instances(nodes).values()
    assert (first.result.outcome, second.result.outcome) == (pb.OUTCOME_FAILED, pb.OUTCOME_DONE)

    labels = plugin.get_instances(nodes)[fast.name].labels
    assert (labels[f"{LAYER}1"], labels[f"{LAYER}2"]) == ("nn-top", "nn-leaf")
    # Not for a Node that has them, nor for a type that has shown to have none.
    plugin.get_instances([fast.node(labels=labels), account.nodes[1]])
    assert len(aws.calls_to("DescribeInstanceTopology")) == 2


def test_a_policy_without_topology_holds_no_node_back(aws, account, plugin):
    aws.identity.policy = policies.allow("ec2:DescribeInstances", "ec2:DescribeAvailabilityZones")
    for instance in account.add_instances(2, InstanceType="p4d.24xlarge"):
        assert one(plugin, instance.node()).state == pb.INSTANCE_STATE_RUNNING
    assert aws.identity.denied == ["ec2:DescribeInstanceTopology"]
