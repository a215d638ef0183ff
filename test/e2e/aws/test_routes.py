"""Pod routes in the VPC's route tables."""

import grpc
import pytest

from clouds.aws import policies
from clouds.aws.account import CLUSTER_TAG, OWNED
from clouds.core.checks import (
    BREAKDOWNS,
    REJECTED_AFTER,
    check_dry_run,
    check_every_call_may_fail,
    check_settled,
    no_writes,
)
from clouds.core.driver import until_done
from harness.stubs import pb

A, B, V6 = "100.96.0.0/24", "100.96.1.0/24", "fd00:10::/64"


def route(cidr, instance):
    return pb.Route(destination_cidr=cidr, node_name=instance.name)


def table(aws):
    return aws.view.routes()[aws.account.route_table]


def listed(plugin, nodes):
    return {r.destination_cidr: (r.node_name, r.blackhole) for r in plugin.list_routes(nodes)}


def put(aws, cidr, table_id=None, **target):
    table_id = table_id or aws.account.route_table
    aws.ec2.create_route(RouteTableId=table_id, DestinationCidrBlock=cidr, **target)


def checks_source(aws, interface):
    found = aws.ec2.describe_network_interfaces(NetworkInterfaceIds=[interface])
    return found["NetworkInterfaces"][0]["SourceDestCheck"]


def test_routes_are_created_listed_and_deleted(aws, account, plugin):
    first, second, third = account.instances
    creates = [route(A, first), route(V6, first), route(B, second)]
    step = plugin.routing(account.nodes, creates=creates)
    check_dry_run(aws, step)
    assert table(aws) == {A: first.id, V6: first.id, B: second.id}
    assert [checks_source(aws, i.interface) for i in (first, second, third)] == [False, False, True]
    assert len(aws.calls_to("ModifyInstanceAttribute")) == 2
    check_settled(aws, plugin, step)

    routes = plugin.list_routes(account.nodes)
    assert [(r.name, r.node_name) for r in routes] == [
        (f"kubernetes-{A}", first.name),
        (f"kubernetes-{B}", second.name),
        (f"kubernetes-{V6}", first.name),
    ]
    step = plugin.routing(account.nodes, deletes=routes)
    assert all(change.interrupts_traffic for change in check_dry_run(aws, step).changes)
    assert table(aws) == {}
    check_settled(aws, plugin, step)


def test_the_listing_tells_nodes_from_strangers_and_blackholes(aws, account, plugin):
    first, stranger, ended = account.instances
    put(aws, A, NetworkInterfaceId=first.interface)
    put(aws, B, InstanceId=stranger.id)
    put(aws, "100.96.2.0/24", InstanceId=ended.id)
    aws.compute.set_state(ended.id, "terminated")
    assert listed(plugin, [first.node(), ended.node()]) == {
        A: (first.name, False),
        B: ("", False),
        "100.96.2.0/24": ("", True),
    }


def test_a_live_route_to_something_else_is_never_taken_or_deleted(aws, account, plugin):
    first, second, _ = account.instances
    gateway = aws.ec2.describe_internet_gateways()["InternetGateways"][0]["InternetGatewayId"]
    put(aws, A, GatewayId=gateway)
    put(aws, B, InstanceId=second.id)
    assert list(listed(plugin, account.nodes)) == [B]
    with no_writes(aws):
        response = plugin.change_routes(
            account.nodes, deletes=[route(A, first)], creates=[route(A, first), route(B, first)]
        )
    assert gateway in response.create_results[0].message
    assert second.id in response.create_results[1].message


@pytest.mark.parametrize("policy", ["documented", "upstream"])
def test_a_route_moves_to_another_node(aws, account, plugin, policy):
    old, new, _ = account.instances
    put(aws, A, InstanceId=old.id)
    if policy == "upstream":
        aws.identity.policy = policies.UPSTREAM
    answer = until_done(
        plugin.routing(account.nodes, deletes=[route(A, old)], creates=[route(A, new)])
    )
    assert table(aws) == {A: new.id}
    made = [call.action for call in aws.writes if not call.error][1:]
    assert made == (["DeleteRoute", "CreateRoute"] if policy == "upstream" else ["ReplaceRoute"])
    assert len(answer.warnings) == (policy == "upstream")


def test_a_stopped_instance_loses_its_blackhole_and_fails_alone(aws, account, plugin):
    stopped, running, _ = account.instances
    put(aws, A, InstanceId=stopped.id)
    aws.compute.set_state(stopped.id, "stopped")
    response = plugin.change_routes(
        account.nodes,
        deletes=plugin.list_routes(account.nodes),
        creates=[route(A, stopped), route(B, running)],
    )
    assert "stopped" in response.create_results[0].message
    assert table(aws) == {B: running.id}


def test_an_instance_with_two_interfaces_is_routed_through_the_first(aws, account, plugin):
    instance = account.instances[0]
    extra = aws.ec2.create_network_interface(SubnetId=account.private_subnets[0])
    extra = extra["NetworkInterface"]["NetworkInterfaceId"]
    aws.ec2.attach_network_interface(
        NetworkInterfaceId=extra, InstanceId=instance.id, DeviceIndex=1
    )
    step = plugin.routing(account.nodes, creates=[route(A, instance)])
    check_dry_run(aws, step)
    assert aws.calls_to("CreateRoute")[0].params["NetworkInterfaceId"] == instance.interface
    assert [checks_source(aws, each) for each in (instance.interface, extra)] == [False, True]
    assert listed(plugin, account.nodes) == {A: (instance.name, False)}
    check_settled(aws, plugin, step)


def test_a_full_table_fails_only_the_route_that_does_not_fit(aws, account, plugin):
    first, second, _ = account.instances
    aws.compute.max_routes = 1
    response = plugin.change_routes(account.nodes, creates=[route(A, first), route(B, second)])
    done, failed = sorted(response.create_results, key=lambda result: result.message)
    assert done.outcome == pb.OUTCOME_DONE
    assert "RouteLimitExceeded" in failed.message


def test_the_table_must_be_certain(aws, account, plugin, start_plugin):
    other = account.add_route_table({"KubernetesCluster": "c1"})
    with pytest.raises(grpc.RpcError, match="set RouteTableID or ManageAllRouteTables"):
        plugin.list_routes([])
    aws.ec2.delete_tags(Resources=[other], Tags=[{"Key": "KubernetesCluster"}])
    aws.ec2.delete_tags(Resources=[account.route_table], Tags=[{"Key": CLUSTER_TAG}])
    with pytest.raises(grpc.RpcError, match=f"has the tag {CLUSTER_TAG}"):
        plugin.list_routes([])

    instance = account.instances[0]
    named = start_plugin(f"RouteTableID = {other}")
    until_done(named.routing(account.nodes, creates=[route(A, instance)]))
    assert (aws.view.routes()[other], table(aws)) == ({A: instance.id}, {})


def test_with_all_tables_a_route_counts_once_each_has_it(aws, account, start_plugin):
    instance = account.instances[0]
    other = account.add_route_table(OWNED)
    plugin, nodes = start_plugin("ManageAllRouteTables"), [instance.node(pod_cidrs=[A])]
    put(aws, A, InstanceId=instance.id)
    assert listed(plugin, nodes) == {}
    # Without its Node the half-made route is listed, so that it does not leak.
    assert listed(plugin, []) == {A: ("", False)}

    until_done(plugin.routing(nodes, creates=[route(A, instance)]))
    assert [call.params["RouteTableId"] for call in aws.calls_to("CreateRoute")] == [other]
    assert listed(plugin, nodes) == {A: (instance.name, False)}
    until_done(plugin.routing([], deletes=plugin.list_routes([])))
    assert not any(aws.view.routes().values())


@pytest.mark.parametrize(
    "breakdown",
    [
        pytest.param(each, marks=[] if each == REJECTED_AFTER else pytest.mark.full)
        for each in BREAKDOWNS
    ],
    ids=str,
)
def test_every_call_may_fail(aws, plugin, breakdown):
    def arrange():
        first, second, _ = aws.account.instances
        put(aws, B, InstanceId=second.id)
        put(aws, "100.96.2.0/24", InstanceId=second.id)
        return plugin.routing(
            aws.account.nodes,
            deletes=[route(B, second), route("100.96.2.0/24", second)],
            creates=[route(A, first), route(B, first)],
        )

    check_every_call_may_fail(
        aws, plugin, arrange, breakdown, only_writes=breakdown == REJECTED_AFTER
    )
    first = aws.account.instances[0]
    assert table(aws) == {A: first.id, B: first.id}
    assert not checks_source(aws, first.interface)
