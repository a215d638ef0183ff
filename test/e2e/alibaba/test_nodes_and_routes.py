"""Instances, routes and volumes."""

import pytest

from clouds.alibaba.account import REGION
from clouds.core.checks import (
    REJECTED_BEFORE,
    SERVER_ERROR_AFTER,
    check_dry_run,
    check_every_call_may_fail,
    check_settled,
    no_writes,
)
from clouds.core.driver import until_done
from clouds.core.faults import Failure, Fault
from clouds.core.objects import node
from harness.stubs import pb


def route(number, target=None, **fields):
    return pb.Route(
        destination_cidr=f"10.244.{number}.0/24", node_name=f"node-{target or number}", **fields
    )


def hops(cloud, table="vtb-1"):
    return {cidr: entry["hop"] for cidr, entry in cloud.snapshot()["tables"][table].items()}


def test_addresses_labels_and_the_one_write(cloud, start_plugin, nodes):
    plugin = start_plugin(config=cloud.config(featureGates="IPv6DualStack=true"))
    cloud.account.eips["i-000001"] = "203.0.113.1"
    nodes[0].addresses.add(type=pb.NODE_ADDRESS_TYPE_HOSTNAME, address="host")
    with no_writes(cloud):
        found = plugin.get_instances(nodes, pb.PURPOSE_REFRESH)["node-1"]
    assert [each.address for each in found.addresses] == [
        "203.0.113.1",
        "10.0.0.1",
        "2408:4000::1",
        "host",
    ]
    assert {key.removeprefix("node.alibabacloud.com/"): v for key, v in found.labels.items()} == {
        "instance-charge-type": "PostPaid",
        "spot-strategy": "NoSpot",
        "nodepool-id": "np-1",
    }
    cloud.inject(Fault(Failure.DENIED, action="ModifyNetworkInterfaceAttribute"))
    assert plugin.get_instances(nodes[:1])["node-1"].result.failure_kind == pb.FAILURE_KIND_DENIED
    plugin.get_instances(nodes)
    assert not any(each.checks_source for each in cloud.account.instances.values())
    with no_writes(cloud):
        plugin.get_instances(nodes)


def test_the_state_of_each_sort_of_node(cloud, plugin):
    cloud.account.instances["i-000002"].status = "Stopped"
    cloud.account.page_size = 1
    gone = f"{REGION}.i-00000"
    virtual = node("virtual", labels={"type": "virtual-kubelet"})
    cases = [
        ("RUNNING", node("prefixed", f"alicloud://{REGION}.i-000001")),
        ("RUNNING", node(f"{REGION}.i-000001")),
        ("RUNNING", node("by-address", provided_node_ip="10.0.0.3")),
        ("RUNNING", node("node-3")),
        ("RUNNING", node("lingjun", "e01-1", labels={"alibabacloud.com/lingjun-worker": "true"})),
        ("RUNNING", virtual),
        ("STOPPED", node("stopped", f"{REGION}.i-000002")),
        ("NOT_FOUND", node("gone", gone)),
        ("NOT_FOUND", node("far", "cn-beijing.i-000001")),
        ("NOT_MANAGED", node("hybrid", "ack-hybrid://x.i-1")),
        (
            "NOT_MANAGED",
            node("excluded", gone, labels={"service.alibabacloud.com/exclude-node": ""}),
        ),
    ]
    found = plugin.get_instances([each for _, each in cases], pb.PURPOSE_CHECK)
    for state, each in cases:
        assert pb.InstanceState.Name(found[each.name].state) == f"INSTANCE_STATE_{state}", each.name
    # A Node that ECS was not asked about must not vouch for the account.
    found = plugin.get_instances([virtual, node("gone", gone)], pb.PURPOSE_CHECK)
    assert found["virtual"].state == pb.INSTANCE_STATE_UNSPECIFIED


@pytest.mark.parametrize(
    "failure", [Failure.DENIED, Failure.THROTTLED, Failure.LOST, Failure.REJECTED]
)
def test_a_failed_page_is_not_absence(cloud, plugin, nodes, failure):
    cloud.account.page_size = 1
    cloud.inject(Fault(failure, nth=2, times=None))
    for found in plugin.get_instances(nodes, pb.PURPOSE_CHECK).values():
        assert (found.state, found.result.outcome) == (
            pb.INSTANCE_STATE_UNSPECIFIED,
            pb.OUTCOME_FAILED,
        )


def test_routes_go_into_every_table(cloud, start_plugin, nodes):
    cloud.account.tables["vtb-2"] = {}
    cloud.account.lag = 1
    plugin = start_plugin(config=cloud.config(routeTableIDs="vtb-1, vtb-2"))
    nodes[0].pod_cidrs.append("10.244.1.0/24")
    step = plugin.routing(nodes, creates=[route(1)])
    check_dry_run(cloud, step)
    check_settled(cloud, plugin, step)
    assert hops(cloud) == hops(cloud, "vtb-2") == {"10.244.1.0/24": "i-000001"}
    (listed,) = plugin.list_routes(nodes)

    cloud.account.tables["vtb-2"].clear()
    assert plugin.list_routes(nodes) == []
    assert [each.node_name for each in plugin.list_routes([])] == [""]
    check_dry_run(cloud, plugin.routing(nodes, deletes=[listed], creates=[route(1, 2)]))
    assert hops(cloud) == hops(cloud, "vtb-2") == {"10.244.1.0/24": "i-000002"}
    assert not [call for call in cloud.calls if call.error]


def test_a_batch_with_failures_inside_is_read_item_by_item(cloud, plugin, nodes):
    del cloud.account.instances["i-000002"]
    cloud.account.tables["vtb-1"]["10.244.4.0/24"] = {"hop": "i-other", "status": "Available"}
    reply = plugin.change_routes(nodes, creates=[route(1), route(2), route(3), route(4, 1)])
    assert [each.outcome == pb.OUTCOME_DONE for each in reply.create_results] == [
        True,
        False,
        True,
        False,
    ]
    assert "InvalidInstanceId.NotFound" in reply.create_results[1].message
    assert len(cloud.writes) == 1


def test_a_policy_without_the_batch_actions_will_do(cloud, plugin, nodes):
    cloud.policy -= {"vpc:CreateRouteEntries", "vpc:DeleteRouteEntries"}
    until_done(plugin.routing(nodes, creates=[route(1), route(2)]))
    until_done(plugin.routing(nodes, deletes=[route(1, name="i-000001")]))
    assert hops(cloud) == {"10.244.2.0/24": "i-000002"}


@pytest.mark.parametrize("breakdown", [REJECTED_BEFORE, SERVER_ERROR_AFTER], ids=str)
def test_any_route_call_may_fail(cloud, plugin, nodes, breakdown):
    def arrange():
        until_done(plugin.routing(nodes, creates=[route(1)]))
        return plugin.routing(nodes, deletes=[route(1)], creates=[route(1, 2), route(3)])

    check_every_call_may_fail(cloud, plugin, arrange, breakdown)
    assert hops(cloud) == {"10.244.1.0/24": "i-000002", "10.244.3.0/24": "i-000003"}
