"""One Service's load balancer, from creation to deletion."""

import pytest

from clouds.core.checks import check_dry_run, check_settled, no_writes
from clouds.core.faults import Fault
from clouds.core.objects import port
from clouds.core.server import Reply
from clouds.openstack.rigging import (
    GROUPS,
    INTERNAL,
    OVN,
    PREFIX,
    SERIAL,
    UNKNOWN_ID,
    name_of,
    service,
)
from harness.stubs import pb

ID = PREFIX + "load-balancer-id"
SETUPS = {
    "amphora": [],
    "groups": [GROUPS, "create-monitor = true"],
    "ovn": [*OVN, GROUPS, "create-monitor = true"],
    "serial": [SERIAL, GROUPS, "create-monitor = true", "cascade-delete = false"],
}


def forwarding(ccm):
    return {
        place: sorted(
            f"{address}:{each['protocol_port']}" for address, each in listener["members"].items()
        )
        for place, listener in ccm.balancer()["listeners"].items()
    }


def opened(cloud):
    """The rules of the Service's group, and the ports that have it."""
    state = cloud.snapshot()
    (name,) = state["groups"].keys() - {"nodes"}
    rules = state["groups"][name]["security_group_rules"]
    return (
        {(each["protocol"], each["port_range_min"], each["remote_ip_prefix"]) for each in rules},
        [key for key, each in state["ports"].items() if name in each["security_groups"]],
    )


def record(cloud):
    (only,) = cloud.store.all("loadbalancer")
    return only


@pytest.mark.parametrize("setup", SETUPS)
def test_life(cloud, account, start, setup):
    cloud.page_size = 2
    ccm, empty, nodes = start(*SETUPS[setup]), cloud.snapshot(), account.nodes()
    web = service(ports=[80, 53])
    assert check_dry_run(cloud, ccm.ensuring(web, nodes[:2])).ingress == ["203.0.113.1"]
    assert web.annotations[ID] == record(cloud)["id"]
    assert forwarding(ccm)["TCP:80"] == ["10.0.1.1:30080", "10.0.1.2:30080"]
    check_settled(cloud, ccm.driver, ccm.ensuring(web, nodes[:2]))

    del web.ports[:]
    web.ports.extend([port(80, 31080), port(53, protocol="UDP")])
    web.session_affinity, web.external_traffic_policy, web.health_check_node_port = (
        "ClientIP",
        "Local",
        32000,
    )
    assert check_dry_run(cloud, ccm.ensuring(web, nodes[1:])).ingress == ["203.0.113.1"]
    assert forwarding(ccm) == {
        "TCP:80": ["10.0.1.2:31080", "10.0.1.3:31080"],
        "UDP:53": ["10.0.1.2:30053", "10.0.1.3:30053"],
    }
    for place, listener in ccm.balancer()["listeners"].items():
        plain = {"TCP:80": "TCP", "UDP:53": "UDP-CONNECT"}[place]
        check = (listener["monitor"]["type"], listener["members"]["10.0.1.2"]["monitor_port"])
        assert check == ((plain, None) if setup == "ovn" else ("HTTP", 32000))
        assert listener["pool"]["session_persistence"] == {"type": "SOURCE_IP"}
    if GROUPS in SETUPS[setup]:
        source = "0.0.0.0/0" if setup == "ovn" else "10.0.0.0/16"
        rules = {("tcp", 31080, source), ("udp", 30053, source), ("tcp", 32000, "10.0.0.0/16")}
        assert opened(cloud) == (rules, ["port-10.0.1.2", "port-10.0.1.3"])
    check_settled(cloud, ccm.driver, ccm.ensuring(web, nodes[1:]))

    web.session_affinity, web.external_traffic_policy, web.health_check_node_port = (
        "None",
        "Cluster",
        0,
    )
    check_dry_run(cloud, ccm.ensuring(web, nodes[1:]))
    listener = ccm.balancer()["listeners"]["TCP:80"]
    assert (listener["monitor"]["type"], listener["members"]["10.0.1.2"]["monitor_port"]) == (
        "TCP",
        None,
    )
    assert listener["pool"]["session_persistence"] is None

    check_dry_run(cloud, ccm.deleting(web))
    assert cloud.snapshot() == empty
    assert ID not in web.annotations and PREFIX + "load-balancer-address" not in web.annotations


def test_ipv6_gets_no_floating_ip(cloud, start):
    ccm = start(GROUPS)
    answer = ccm.ensure(service(ip_families=["IPv6", "IPv4"], load_balancer_ip="fd00::99"))
    assert answer.ingress == ["fd00::99"]
    assert ccm.balancer()["listeners"]["TCP:80"]["allowed_cidrs"] == ["::/0"]
    assert forwarding(ccm)["TCP:80"][0] == "fd00::1:1:30080"
    assert opened(cloud)[0] == {("tcp", 30080, "fd00::/64")}


def test_turning_internal_and_back(cloud, start):
    ccm, web = start(), service()
    ccm.ensure(web)
    web.annotations[INTERNAL] = "true"
    answer = ccm.ensure(web)
    assert answer.ingress == ["10.0.0.2"] and answer.changes[0].changes_address
    assert cloud.snapshot()["floating IPs"] == {}
    web.annotations[INTERNAL] = "false"
    assert start("internal-lb = true").ensure(web).ingress == ["10.0.0.2"]
    assert ccm.ensure(web).ingress == ["203.0.113.1"]


def test_a_users_floating_ip_is_attached_and_never_deleted(cloud, account, ccm):
    cloud.neutron.create("floatingip", {"floating_network_id": account.partner["id"]})
    web = service(load_balancer_ip="198.51.100.1")
    assert ccm.ensure(web).ingress == ["198.51.100.1"]
    web.load_balancer_ip = "198.51.100.2"
    assert "has no effect" in ccm.ensure(web).warnings[0]
    web.annotations[INTERNAL] = "true"
    ccm.ensure(web)
    ccm.delete(web)
    assert cloud.snapshot()["floating IPs"]["198.51.100.1"]["port_id"] is None


def test_only_a_cloud_without_external_networks_makes_a_service_internal(cloud, account, ccm):
    cloud.inject(Fault(action="GET networks"))
    with no_writes(cloud):
        ccm.failure(service())
    account.public["router:external"] = account.partner["router:external"] = False
    answer = ccm.ensure(service())
    assert answer.ingress == ["10.0.0.2"] and "no external network" in answer.warnings[0]


def test_a_busy_load_balancer_is_pending_and_a_stuck_one_a_failure(cloud, ccm):
    cloud.octavia.outcome = None
    web = service()
    assert ccm.ensuring(web)(False).pending
    with no_writes(cloud):
        assert ccm.ensuring(web)(False).pending and ccm.deleting(web)(False).pending
        record(cloud)["updated_at"] = "2020-01-01T00:00:00"
        assert "has been PENDING_CREATE for over 10m" in ccm.failure(web).message
    cloud.octavia.outcome, cloud.octavia.delay = "ACTIVE", 3
    ccm.ensure(web)
    ccm.delete(web)
    assert cloud.snapshot()["balancers"] == {}


def test_a_new_load_balancer_in_error_is_made_again(cloud, ccm):
    cloud.octavia.outcome = "ERROR"
    web = service()
    assert "will be made again" in ccm.failure(web).message
    cloud.octavia.outcome = "ACTIVE"
    ccm.ensure(web)
    assert web.annotations[ID] == record(cloud)["id"]


def test_a_used_load_balancer_in_error_is_kept_until_its_service_goes(cloud, start):
    ccm, empty, web = start("cascade-delete = false"), cloud.snapshot(), service()
    ccm.ensure(web)
    record(cloud)["provisioning_status"] = "ERROR"
    with no_writes(cloud):
        for each in (web, service()):
            assert "is in the state ERROR" in ccm.failure(each).message
    ccm.delete(web)
    assert cloud.snapshot() == empty


@pytest.mark.parametrize("then", ["delete", "recreate"])
def test_a_load_balancer_deleted_by_hand(cloud, start, then):
    ccm, empty, web = start(GROUPS), cloud.snapshot(), service()
    address = ccm.ensure(web).ingress
    cloud.octavia.destroy(record(cloud))
    with no_writes(cloud):
        assert "remove the annotation" in ccm.failure(web).message
    if then == "recreate":
        del web.annotations[ID]
        assert ccm.ensure(web).ingress == address
        assert len(cloud.snapshot()["floating IPs"]) == 1
    ccm.delete(web)
    assert cloud.snapshot() == empty


def test_a_dead_id_from_an_earlier_life_is_replaced(cloud, ccm):
    web = service({"load-balancer-id": UNKNOWN_ID, "load-balancer-address": "203.0.113.77"})
    ccm.ensure(web)
    assert web.annotations[ID] == record(cloud)["id"]


def test_a_namesake_of_another_cluster_or_project_is_left_alone(cloud, account, ccm):
    fields = {"name": name_of(), "vip_subnet_id": account.subnet["id"]}
    cloud.octavia.create("loadbalancer", fields)["project_id"] = "another"
    ccm.ensure(service(uid="in-another-cluster"))
    before, web = cloud.snapshot(), service(ports=[443])
    assert "To adopt it" in ccm.ensure(web).warnings[0]
    assert len(cloud.store.all("loadbalancer")) == 3
    ccm.delete(web)
    assert cloud.snapshot() == before


def test_an_old_octavia_gets_only_what_it_knows(cloud, start):
    cloud.canned["GET versions"] = Reply(200, b"{}")
    ccm = start()
    web = service(ports=[port(53, protocol="UDP")], external_traffic_policy="Local")
    with no_writes(cloud):
        assert "lists no version" in ccm.failure(web).message
    cloud.canned.clear()
    cloud.octavia.version = 9
    assert ccm.ensure(web).warnings == []
    listener = ccm.balancer()["listeners"]["UDP:53"]
    assert (listener["allowed_cidrs"], listener["monitor"]["type"]) == (None, "UDP-CONNECT")
    assert web.annotations[PREFIX + "enable-health-monitor"] == "true"


def test_a_refused_setting_holds_up_no_member(cloud, account, start):
    ccm, web, nodes = start(*OVN), service(), account.nodes()
    ccm.ensure(web, nodes[:1])
    web.annotations[PREFIX + "lb-method"] = "ROUND_ROBIN"
    assert "does not support" in ccm.ensure(web, nodes[1:2]).warnings[0]
    web.annotations[PREFIX + "connection-limit"] = "7"
    cloud.inject(Fault(action="PUT listeners/{id}", times=None))
    ccm.failure(web, nodes[2:])
    assert forwarding(ccm) == {"TCP:80": ["10.0.1.3:30080"]}


def test_an_undecided_node_stays_but_is_not_added(account, ccm):
    web = service()
    ccm.ensure(web, account.nodes()[:1])
    ccm.ensure(web, [each.node(undecided=True) for each in account.machines])
    assert forwarding(ccm) == {"TCP:80": ["10.0.1.1:30080"]}


def test_quotas_are_explained(cloud, start):
    ccm = start(GROUPS)
    cloud.octavia.quota, cloud.neutron.rule_quota = 0, 4
    assert "Quota has been met" in ccm.failure(service()).message
    cloud.octavia.quota = 1
    assert "Quota exceeded" in ccm.failure(service()).message


def test_services_add_their_groups_side_by_side_and_lose_them_with_the_option(
    cloud, account, start
):
    account.machines[2].port.update(port_security_enabled=False, security_groups=[])
    ccm, empty = start(GROUPS), cloud.snapshot()
    services = [service(name=f"web-{each}") for each in range(5)]
    while not all(each.done for each in ccm.driver.ensure_all(services, account.nodes())):
        assert len(cloud.calls) < 2000
    assert [len(each.port["security_groups"]) for each in account.machines] == [6, 6, 0]

    first = account.machines[0].port
    first["tags"] = first["security_groups"][1:]
    without = start()
    for each in services:
        assert without.ensure(each).result.outcome == pb.OUTCOME_DONE
    assert cloud.snapshot()["groups"] == empty["groups"] and first["tags"] == []
