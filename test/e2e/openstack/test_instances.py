"""Nodes and volumes."""

import grpc
import pytest

from clouds.core import objects
from clouds.core.server import Reply
from clouds.openstack.account import ZONE
from clouds.openstack.rigging import UNKNOWN_ID
from clouds.openstack.store import REGION
from harness.stubs import pb

ABSENT = f"openstack:///{UNKNOWN_ID}"
TYPES = {1: "internal", 2: "external", 3: "hostname"}


def look_up(ccm, name="node", provider_id=""):
    return ccm.driver.get_instances([objects.node(name, provider_id)])[name]


def test_a_node_is_found_by_name_or_by_any_form_of_id(account, ccm):
    machine = account.add_machine("Worker.1")
    account.add_machine("worker-1")
    key = machine.server["id"]
    forms = [
        f"{scheme}{region}/{key}" for scheme in ("openstack://", "") for region in ("", REGION)
    ]
    for found in [look_up(ccm, "worker.1"), *(look_up(ccm, "x", each) for each in forms)]:
        assert (found.state, found.provider_id) == (pb.INSTANCE_STATE_RUNNING, machine.provider_id)
        assert (found.instance_type, found.zone, found.region) == ("m1.large", ZONE, REGION)
    assert len(ccm.cloud.calls_to("GET flavors/{id}")) == 1


def test_new_ids_may_name_the_region(account, start):
    found = look_up(start(env={"OS_CCM_REGIONAL": "true"}), "node-1")
    assert found.provider_id == f"openstack://{REGION}/{account.machines[0].server['id']}"


def test_states(account, ccm):
    for status, state in [
        ("SHUTOFF", pb.INSTANCE_STATE_STOPPED),
        ("ERROR", pb.INSTANCE_STATE_RUNNING),
    ]:
        assert look_up(ccm, "x", account.add_machine(status=status).provider_id).state == state
    for absent in (ABSENT, ABSENT.replace("///", "//Elsewhere/")):
        assert look_up(ccm, "node-1", absent).state == pb.INSTANCE_STATE_NOT_FOUND
    assert look_up(ccm, 'a"&name=.*\n../').state == pb.INSTANCE_STATE_NOT_FOUND
    assert look_up(ccm, "x", "/us-east-1a/i-0123").state == pb.INSTANCE_STATE_NOT_MANAGED


def test_doubt_is_a_failure(account, ccm):
    account.add_machine("node-1")
    for provider_id, message in [
        ("", "several servers"),
        ("openstack:///../flavors", "is not openstack://"),
    ]:
        found = look_up(ccm, "node-1", provider_id)
        assert found.state == pb.INSTANCE_STATE_UNSPECIFIED and message in found.result.message


@pytest.mark.parametrize(
    ("status", "body"),
    [
        (404, b"<html>Not Found</html>"),
        (404, b'{"itemNotFound": {"code": 404, "message": "The resource could not be found."}}'),
        (200, b'{"computeFault": {"code": 500, "message": "The database is down."}}'),
        (200, b"{}"),
    ],
    ids=["proxy", "wrong-path", "error-in-200", "empty"],
)
def test_only_novas_own_word_means_gone(cloud, ccm, status, body):
    cloud.canned["GET servers/{id}"] = Reply(status, body)
    found = look_up(ccm, "x", ABSENT)
    assert (found.state, found.result.outcome) == (pb.INSTANCE_STATE_UNSPECIFIED, pb.OUTCOME_FAILED)


def test_a_batch_is_listed_and_absence_is_confirmed(cloud, account, ccm):
    cloud.page_size = 4
    for _ in range(6):
        account.add_machine()
    in_a_down_cell, gone = account.machines[:2]
    in_a_down_cell.server["_unlisted"] = True
    account.destroy(gone)
    found = ccm.driver.get_instances(account.nodes())
    assert found.pop(gone.name).state == pb.INSTANCE_STATE_NOT_FOUND
    assert [len(each.addresses) for each in found.values()] == [2] * 8
    assert len(cloud.calls_to("GET servers/{id}")) == 2

    cloud.canned["GET servers/detail"] = Reply(200, b"{}")
    with pytest.raises(grpc.RpcError):
        ccm.driver.get_instances(account.nodes())


def test_a_recent_listing_hides_no_new_server_and_no_change_from_a_check(account, ccm):
    for _ in range(6):
        account.add_machine()
    ccm.driver.get_instances(account.nodes())
    new = account.add_machine()
    by_name = [objects.node(each.name) for each in account.machines]
    assert ccm.driver.get_instances(by_name)[new.name].provider_id == new.provider_id
    account.machines[0].server["status"] = "SHUTOFF"
    checked = ccm.driver.get_instances(account.nodes()[:-1], pb.PURPOSE_CHECK)
    assert checked["node-1"].state == pb.INSTANCE_STATE_STOPPED


def test_types_and_zones_are_fit_for_labels(cloud, account, ccm):
    odd = cloud.store.add("flavor", {"name": "4 cores"})["id"]
    for flavor, expected in [
        ({"original_name": "c2"}, "c2"),
        ({"id": odd}, odd),
        ({"id": "deleted"}, "deleted"),
    ]:
        machine = account.add_machine(flavor=flavor, **{"OS-EXT-AZ:availability_zone": "(Rack  7)"})
        found = look_up(ccm, machine.name)
        assert (found.instance_type, found.zone) == (expected, "Rack-7")


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        ([], "i:10.0.1.4 i:fd00::1:4 i:10.1.0.9 e:192.0.2.1 h:big i:10.1.0.3 e:203.0.113.9"),
        (
            ["ipv6-support-disabled"],
            "i:10.0.1.4 i:10.1.0.9 e:192.0.2.1 h:big i:10.1.0.3 e:203.0.113.9",
        ),
        (
            ["public-network-name = other"],
            "i:10.0.1.4 i:fd00::1:4 e:192.0.2.1 h:big e:10.1.0.9 e:10.1.0.3 e:203.0.113.9",
        ),
        (
            ["internal-network-name = other"],
            "i:10.1.0.9 e:192.0.2.1 h:big i:10.1.0.3 e:203.0.113.9",
        ),
        (
            ["address-sort-order = 10.1.0.0/16, fd00::/8"],
            "i:10.1.0.3 i:10.1.0.9 i:fd00::1:4 i:10.0.1.4 e:192.0.2.1 h:big e:203.0.113.9",
        ),
    ],
)
def test_addresses(cloud, account, start, lines, expected):
    machine = account.add_machine(accessIPv4="192.0.2.1", metadata={"hostname": "big"})
    subnet, key = account.other_subnet["id"], machine.server["id"]
    cloud.neutron.add_port({subnet: "10.1.0.9"}, device_id=key)
    cloud.neutron.add_port({subnet: "10.1.0.200"}, device_id=key, status="DOWN")
    subport = cloud.neutron.add_port({subnet: "10.1.0.3"})
    machine.port["trunk_details"] = {"sub_ports": [{"port_id": subport["id"]}]}
    machine.server["addresses"] |= {
        "other": [{"addr": "10.1.0.9", "OS-EXT-IPS:type": "fixed"}],
        "public": [{"addr": "203.0.113.9", "OS-EXT-IPS:type": "floating"}],
    }
    found = look_up(start("[Networking]", *lines), machine.name)
    assert [f"{TYPES[each.type][0]}:{each.address}" for each in found.addresses] == expected.split()


def test_volumes(account, start):
    disk = pb.Volume(source="csi", csi_driver="cinder.csi.openstack.org", id=account.volume["id"])
    driver = start().driver
    for volume in (disk, pb.Volume(source="cinder", id=disk.id)):
        labels = driver.get_volume_labels(volume)
        assert (list(labels.zones), labels.region) == (["disks-1"], REGION)
    for volume, outcome in [
        (pb.Volume(source="cinder", id="../a?b"), pb.OUTCOME_FAILED),
        (pb.Volume(source="csi", csi_driver="other", id=disk.id), pb.OUTCOME_IMPLEMENTED_ELSEWHERE),
    ]:
        assert driver.get_volume_labels(volume).result.outcome == outcome
    labels = start("[BlockStorage]", "ignore-volume-az = true").driver.get_volume_labels(disk)
    assert (list(labels.zones), labels.region) == ([], REGION)
