"""Instances, routes and disks."""

import grpc
import pytest

from clouds.core.checks import (
    BREAKDOWNS,
    check_dry_run,
    check_every_call_may_fail,
    check_settled,
    no_writes,
)
from clouds.core.faults import Failure, Fault
from clouds.core.objects import node
from clouds.tencent.account import DISK, OTHER_VPC, REGION
from harness.stubs import pb


def internal(address):
    return pb.NodeAddress(type=pb.NODE_ADDRESS_TYPE_INTERNAL_IP, address=address)


def route(index, target):
    return pb.Route(destination_cidr=f"10.244.{index}.0/24", node_name=target.name)


def test_each_way_to_find_a_node(plugin, instances):
    first = instances[0]
    first.public = ["198.51.100.7"]
    tke_id = f"qcloud:///100003/{first.id}"
    found = plugin.get_instances(
        [
            node(first.address),
            node("by-flag", provided_node_ip=f"fd00::1,{first.address}"),
            node("by-address", addresses=[internal(first.address)]),
            node("by-id", first.provider_id),
            node("tke", tke_id),
        ]
    )
    assert len(found) == 5
    for name, answer in found.items():
        assert answer.provider_id == (tke_id if name == "tke" else first.provider_id)
        assert [(each.type, each.address) for each in answer.addresses] == [
            (pb.NODE_ADDRESS_TYPE_INTERNAL_IP, first.address),
            (pb.NODE_ADDRESS_TYPE_EXTERNAL_IP, "198.51.100.7"),
        ]
        assert (answer.instance_type, answer.zone, answer.region) == (
            "S5.MEDIUM4",
            first.zone,
            REGION,
        )
    old = node(
        "old", first.provider_id, labels={"beta.kubernetes.io/instance-type": "tencentcloud"}
    )
    assert plugin.get_instances([old])["old"].instance_type == "tencentcloud"


def test_states(cloud, plugin):
    states = {
        "REBOOTING": pb.INSTANCE_STATE_RUNNING,
        "RESCUE_MODE": pb.INSTANCE_STATE_RUNNING,
        "STOPPED": pb.INSTANCE_STATE_STOPPED,
        "SHUTDOWN": pb.INSTANCE_STATE_STOPPED,
        "TERMINATING": pb.INSTANCE_STATE_TERMINATED,
        "LAUNCH_FAILED": pb.INSTANCE_STATE_TERMINATED,
    }
    elsewhere, *added = cloud.account.add_instances(len(states) + 1)
    elsewhere.vpc = OTHER_VPC
    for instance, state in zip(added, states, strict=True):
        instance.state = state
    found = plugin.get_instances(
        [
            *(node(each.state, each.provider_id) for each in added),
            node("gone", "tencentcloud:///zone/ins-ffffffff"),
            node("nameless"),
            node(elsewhere.address),
            node("foreign", "aws:///zone/ins-00000000"),
            node("elsewhere", elsewhere.provider_id),
            node("malformed", 'tencentcloud:///../ins-"&\n'),
        ]
    )
    assert {name: each.state for name, each in found.items()} == {
        **states,
        **dict.fromkeys(["gone", "nameless", elsewhere.address], pb.INSTANCE_STATE_NOT_FOUND),
        "foreign": pb.INSTANCE_STATE_NOT_MANAGED,
        **dict.fromkeys(["elsewhere", "malformed"], pb.INSTANCE_STATE_UNSPECIFIED),
    }
    assert OTHER_VPC in found["elsewhere"].result.message


@pytest.mark.parametrize("by_id", [True, False])
def test_a_thousand_nodes_take_ten_calls(cloud, plugin, instances, by_id):
    cloud.account.add_instances(997)
    found = plugin.get_instances(
        [node(e.address, e.provider_id if by_id else "") for e in instances]
    )
    assert [found[e.address].provider_id for e in instances] == [e.provider_id for e in instances]
    assert len(cloud.calls) == 10


def test_a_few_nodes_do_not_list_a_large_vpc(cloud, plugin):
    wanted = cloud.account.add_instances(997)[-15:]
    found = plugin.get_instances([node(each.address) for each in wanted])
    assert {each.state for each in found.values()} == {pb.INSTANCE_STATE_RUNNING}
    assert len(cloud.calls) == 4


def test_a_later_batch_takes_one_call_and_sees_a_reused_address(cloud, plugin, instances):
    cloud.account.add_instances(297)
    plugin.get_instances([node(each.address) for each in instances[:100]])
    asked, before = [node(each.address) for each in instances[100:200]], len(cloud.calls)
    plugin.get_instances(asked)
    assert len(cloud.calls) == before + 1

    (successor,) = cloud.account.add_instances(1)
    successor.address, instances[100].state = instances[100].address, "TERMINATING"
    assert plugin.get_instances(asked)[successor.address].provider_id == successor.provider_id


def test_a_list_that_shifts_between_pages_hides_no_instance(cloud, plugin, instances):
    cloud.account.add_instances(147)
    asked = [node(each.address) for each in instances[1:]]
    plugin.get_instances(asked)
    plugin.restart()
    del instances[0]
    cloud.inject(Fault(Failure.STALE))  # The first page is from before, and the second from after.
    found = plugin.get_instances(asked)
    assert {each.state for each in found.values()} == {pb.INSTANCE_STATE_RUNNING}


@pytest.mark.parametrize(
    ("failure", "code"),
    [
        (Failure.SERVER_ERROR, grpc.StatusCode.UNAVAILABLE),
        (Failure.DENIED, grpc.StatusCode.PERMISSION_DENIED),
    ],
)
def test_an_error_inside_http_200_is_not_absence(cloud, plugin, nodes, failure, code):
    cloud.inject(Fault(failure, times=None))
    with pytest.raises(grpc.RpcError) as raised:
        plugin.get_instances(nodes, pb.PURPOSE_CHECK)
    assert raised.value.code() == code
    assert (len(cloud.calls) == 1) == (failure is Failure.DENIED)


def test_a_throttle_is_retried_and_then_handed_to_the_host(cloud, plugin, nodes):
    cloud.inject(Fault(Failure.THROTTLED, code="RequestLimitExceeded.UinLimitExceeded", times=None))
    (answer,) = plugin.get_instances(nodes[:1]).values()
    assert answer.result.failure_kind == pb.FAILURE_KIND_THROTTLED
    assert answer.state == pb.INSTANCE_STATE_UNSPECIFIED
    assert len(cloud.calls) > 1


def test_routes(cloud, plugin, instances, nodes):
    first, second, third = instances
    named = node(
        "named", second.provider_id, addresses=[internal("fd00::2"), internal(second.address)]
    )
    known = [nodes[0], named]
    step = plugin.routing(known, creates=[route(0, nodes[0]), route(1, named)])
    check_dry_run(cloud, step)
    check_settled(cloud, plugin, step)
    cloud.account.routes |= {"10.244.2.0/24": third.address, "10.244.3.0/24": "10.0.9.9"}
    listed = plugin.list_routes(known)
    assert [(e.node_name, list(e.next_hop_addresses), e.blackhole) for e in listed] == [
        (first.address, [first.address], False),
        ("named", [second.address], False),
        ("", [third.address], False),
        ("", ["10.0.9.9"], True),
    ]

    cloud.account.routes["10.244.3.0/24"] = "10.0.9.8"  # No longer the route that was listed.
    check_dry_run(cloud, plugin.routing(known, deletes=listed, creates=[route(1, nodes[0])]))
    assert cloud.account.routes == {"10.244.1.0/24": first.address, "10.244.3.0/24": "10.0.9.8"}


def test_a_bad_route_fails_alone(cloud, plugin, nodes):
    bare = node("bare")
    creates = [
        pb.Route(destination_cidr="fd00:1::/64", node_name=nodes[0].name),
        pb.Route(destination_cidr="10.9.0.0/24", node_name=nodes[0].name),
        route(1, bare),
        route(2, nodes[1]),
    ]
    results = plugin.change_routes([*nodes, bare], creates=creates).create_results
    causes = ["only IPv4", "CidrOutOfRouteTable", "has no IPv4 InternalIP", ""]
    assert [cause in each.message for cause, each in zip(causes, results, strict=True)] == [
        True
    ] * 4
    assert cloud.account.routes == {"10.244.2.0/24": nodes[1].name}


def test_a_route_that_the_listing_missed_is_accepted(cloud, plugin, nodes):
    step = plugin.routing(nodes, creates=[route(0, nodes[0])])
    assert step(False).done
    cloud.inject(Fault(Failure.STALE))
    assert step(False).done
    assert cloud.writes[-1].error == "InvalidParameter.CidrConflictWithOtherRoute"


def test_a_missing_route_table_is_named_and_not_retried(cloud, start_plugin, nodes):
    name = 'a"b\n&../c'
    plugin = start_plugin(cluster_route_table=name)
    with no_writes(cloud), pytest.raises(grpc.RpcError, match=r"cluster_route_table.*NotFound"):
        plugin.list_routes(nodes)
    assert [call.params for call in cloud.calls] == [{"RouteTableName": name}]


@pytest.mark.parametrize("breakdown", BREAKDOWNS, ids=str)
def test_every_route_call_may_fail(cloud, plugin, nodes, breakdown):
    def arrange():
        cloud.account.routes["10.244.0.0/24"] = nodes[1].name
        return plugin.routing(
            nodes, deletes=plugin.list_routes(nodes), creates=[route(0, nodes[0])]
        )

    check_every_call_may_fail(cloud, plugin, arrange, breakdown)
    assert cloud.account.routes == {"10.244.0.0/24": nodes[0].name}


def test_a_malformed_or_foreign_volume_is_not_looked_up(cloud, plugin):
    def ask(driver, handle):
        return plugin.get_volume_labels(
            pb.Volume(source="csi", csi_driver=driver, id=handle)
        ).result

    assert ask("ebs.csi.aws.com", DISK).outcome == pb.OUTCOME_IMPLEMENTED_ELSEWHERE
    assert ask("com.tencent.cloud.csi.cbs", "../x").failure_kind == pb.FAILURE_KIND_INVALID_INPUT
    assert cloud.calls == []
