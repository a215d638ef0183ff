"""Standalone network endpoint groups."""

import json

import pytest

from clouds.core import objects
from clouds.core.checks import check_dry_run, check_settled, no_writes
from clouds.gcp.simulator import PROJECT, ZONES
from e2e.gcp.balancers import NEG, assert_serves, web

STATUS = "cloud.google.com/neg-status"


@pytest.fixture
def plugin(start_plugin):
    return start_plugin("network-endpoint-groups = true")


def pod(node, host, port=80, **fields):
    return objects.endpoint(f"10.64.{node}.{host}", port, node_name=f"node-{node}", **fields)


def grouped(value='{"exposed_ports": {"80": {"name": "web-80"}}}', **fields):
    return web("external", annotations={NEG: value}, **{"type": "ClusterIP"} | fields)


def addresses(gcp):
    groups = gcp.members("networkEndpointGroups")
    return {zone: [f"{e['ipAddress']}:{e['port']}" for e in groups[zone]] for zone in groups}


def test_groups_follow_the_ready_endpoints(gcp, plugin):
    pods = [pod(0, 5), pod(1, 5), pod(1, 6, ready=False), pod(1, 7, 443)]
    step = plugin.ensuring(grouped(ports=[80, 443], endpoints=pods), gcp.nodes)
    status = json.loads(check_dry_run(gcp, step).result.update.set_annotations[STATUS])
    assert status == {"network_endpoint_groups": {"80": "web-80"}, "zones": ZONES}
    assert addresses(gcp) == {
        ZONES[0]: ["10.64.0.5:8080"],
        ZONES[1]: ["10.64.1.5:8080"],
        ZONES[2]: [],
    }
    check_settled(gcp, plugin, step)

    answer = plugin.ensure(grouped(endpoints=[pod(0, 6)]), gcp.nodes[:1])
    assert addresses(gcp) == {ZONES[0]: ["10.64.0.6:8080"], ZONES[1]: [], ZONES[2]: []}
    assert answer.changes[0].fields[0].to == "10.64.0.6:8080"
    check_dry_run(gcp, plugin.deleting(grouped()))
    assert gcp.snapshot() == {}


def test_they_are_off_by_default(gcp, start_plugin):
    plugin = start_plugin()
    assert plugin.description.inputs.service_annotations == []
    plugin.ensure(grouped(type="LoadBalancer"), gcp.nodes)
    assert addresses(gcp) == {}


def test_groups_and_a_load_balancer_come_and_go_apart(gcp, plugin):
    plugin.ensure(grouped(type="LoadBalancer"), gcp.nodes)
    plugin.ensure(grouped(), gcp.nodes)
    assert {path.split("/")[-1] for path in gcp.snapshot()} == {"web-80"}
    answer = plugin.ensure(web("external", annotations={STATUS: "{}"}), gcp.nodes)
    assert (addresses(gcp), answer.result.update.remove_annotations) == ({}, [STATUS])


@pytest.mark.parametrize(
    "value",
    [
        "{",
        '{"exposedPorts": {}}',
        '{"exposed_ports": {"81": {}}}',
        '{"exposed_ports": {"80": {"name": "../x"}}}',
    ],
)
def test_a_mistake_deletes_nothing_and_blocks_nothing(gcp, plugin, value):
    plugin.ensure(grouped(), gcp.nodes)
    answer = plugin.ensure(grouped(value, type="LoadBalancer"), gcp.nodes)
    assert answer.warnings[0].startswith(f"annotation {NEG}: ")
    assert_serves(gcp, web("external"), gcp.nodes)
    assert len(addresses(gcp)) == 3


def test_ingress_alone_makes_nothing(gcp, plugin):
    with no_writes(gcp):
        assert plugin.ensure(grouped('{"ingress": true}'), gcp.nodes).events == []


def test_a_pod_behind_a_route_is_named(gcp, plugin):
    pods = [pod(0, 5), objects.endpoint("10.244.0.5", node_name="node-0")]
    assert "10.244.0.5" in plugin.ensure(grouped(endpoints=pods), gcp.nodes).warnings[0]
    assert addresses(gcp)[ZONES[0]] == ["10.64.0.5:8080"]


def test_endpoints_stay_while_no_node_has_an_instance(gcp, plugin):
    service = grouped(endpoints=[pod(0, 5)])
    plugin.ensure(service, gcp.nodes)
    unlisted = objects.node("node-0", f"gce://{PROJECT}/{ZONES[0]}/gone")
    with no_writes(gcp):
        assert "no Node has an instance" in plugin.ensure_once(service, [unlisted]).result.message


def test_anothers_group_is_never_touched(gcp, plugin):
    gcp.create(
        "networkEndpointGroups", "web-80", f"zones/{ZONES[0]}", description='{"cluster-uid": "x"}'
    )
    before = gcp.snapshot()
    plugin.ensure_once(grouped(type="LoadBalancer"), gcp.nodes)
    answer = plugin.ensure_once(grouped(type="LoadBalancer", endpoints=[pod(0, 5)]), gcp.nodes)
    assert "is not this Service's" in answer.warnings[0]
    assert answer.ingress == [assert_serves(gcp, web("external"), gcp.nodes)]
    plugin.delete(grouped())
    assert gcp.snapshot() == before


def test_a_group_in_use_stays_until_it_is_free(gcp, plugin):
    plugin.ensure(grouped(), gcp.nodes)
    backends = [{"group": gcp.named("networkEndpointGroups")["web-80"]["selfLink"]}]
    user = gcp.create("backendServices", "theirs", backends=backends)
    assert plugin.deleting(grouped())(False).pending
    assert len(addresses(gcp)) == 1
    gcp.delete(user)
    plugin.delete(grouped())
    assert gcp.snapshot() == {}
