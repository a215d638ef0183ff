"""Pod routes, and the address pairs that go with them."""

import grpc
import pytest

from clouds.core.checks import (
    BREAKDOWNS,
    check_dry_run,
    check_every_call_may_fail,
    check_settled,
    no_writes,
)
from clouds.core.driver import until_done
from harness.stubs import pb

RANGES = ["10.244.1.0/24", "fd01:1::/64"]
ROUTES = [pb.Route(destination_cidr=each, node_name="node-1") for each in RANGES]


@pytest.mark.parametrize("atomic", [True, False])
def test_life(cloud, account, ccm, atomic):
    if not atomic:
        cloud.neutron.extensions.remove("extraroute-atomic")
    machine, nodes, driver = account.machines[0], account.nodes(), ccm.driver
    account.router["routes"].append({"destination": "172.16.0.0/12", "nexthop": "10.0.9.9"})
    machine.port["allowed_address_pairs"].append(
        {"ip_address": "10.0.5.5", "mac_address": "fa:16:3e:00:00:01"}
    )
    before = cloud.snapshot()

    step = driver.routing(nodes, creates=ROUTES)
    check_dry_run(cloud, step)
    check_settled(cloud, driver, step)
    assert [tuple(each.values()) for each in account.router["routes"][1:]] == list(
        zip(RANGES, machine.addresses, strict=True)
    )
    assert [each["ip_address"] for each in machine.port["allowed_address_pairs"][1:]] == RANGES
    listed = driver.list_routes(nodes)
    assert [(each.destination_cidr, each.node_name, each.blackhole) for each in listed] == [
        (RANGES[0], "node-1", False),
        ("172.16.0.0/12", "", True),
        (RANGES[1], "node-1", False),
    ]

    deleted = check_dry_run(cloud, driver.routing([], deletes=listed[::2]))
    assert [each.reason for each in deleted.events] == ["DeletedRoute"] * 2
    assert cloud.snapshot() == before


def test_a_missing_pair_is_repaired(cloud, account, ccm):
    nodes = [account.machines[0].node(pod_cidrs=RANGES[:1])]
    step = ccm.driver.routing(nodes, creates=ROUTES[:1])
    until_done(step)
    account.machines[0].port["allowed_address_pairs"].clear()
    assert ccm.driver.list_routes(nodes) == []
    assert [each.kind for each in until_done(step).changes] == ["AllowedAddressPair"]
    assert len(ccm.driver.list_routes(nodes)) == 1


def test_a_port_without_security_gets_no_pair(account, ccm):
    account.machines[0].port["port_security_enabled"] = False
    made = until_done(ccm.driver.routing(account.nodes(), creates=ROUTES[:1]))
    assert [each.kind for each in made.changes] == ["Route"]


def test_anothers_write_in_between_is_kept(cloud, account, ccm):
    port, update = account.machines[0].port, cloud.neutron.update

    def overtaken(*args):
        cloud.neutron.update = update
        update("port", port["id"], {"allowed_address_pairs": [{"ip_address": "10.0.5.5"}]})
        return update(*args)

    cloud.neutron.update = overtaken
    until_done(ccm.driver.routing(account.nodes(), creates=ROUTES[:1]))
    assert [each["ip_address"] for each in port["allowed_address_pairs"]] == ["10.0.5.5", RANGES[0]]


def test_what_cannot_work_is_explained(cloud, account, start):
    account.destroy(account.machines[0])
    with no_writes(cloud):
        answer = start().driver.routing(account.nodes(), creates=ROUTES[:1])(False)
    assert "no port on the networks of the router" in answer.result.message
    cloud.neutron.extensions.clear()
    with pytest.raises(grpc.RpcError, match="lacks the extension extraroute"):
        start().driver.list_routes([])


@pytest.mark.full
@pytest.mark.parametrize("breakdown", BREAKDOWNS, ids=str)
def test_every_call_may_fail(cloud, ccm, breakdown):
    def arrange():
        nodes = cloud.account.nodes()
        until_done(ccm.driver.routing(nodes, creates=ROUTES[:1]))
        moved = pb.Route(destination_cidr=RANGES[0], node_name="node-2")
        return ccm.driver.routing(nodes, deletes=ccm.driver.list_routes(nodes), creates=[moved])

    check_every_call_may_fail(cloud, ccm.driver, arrange, breakdown)
    assert cloud.snapshot()["routes"] == [{"destination": RANGES[0], "nexthop": "10.0.1.2"}]
