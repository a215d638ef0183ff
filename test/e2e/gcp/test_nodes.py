"""Instances, routes and disks."""

import grpc
import pytest

from clouds.core import objects
from clouds.core.checks import BREAKDOWNS, check_dry_run, check_every_call_may_fail, check_settled
from clouds.core.driver import until_done
from clouds.core.faults import Failure, Fault
from clouds.gcp import discovery
from clouds.gcp.simulator import HOST_PROJECT, PROJECT, REGION, ZONES
from harness.stubs import pb

ZONE_LABEL = "topology.kubernetes.io/zone"


def answer_for(plugin, node, purpose=pb.PURPOSE_INITIALIZE):
    return plugin.get_instances([node], purpose)[node.name]


def route(node, cidr):
    return pb.Route(name=node.uid, destination_cidr=cidr, node_name=node.name)


@pytest.mark.parametrize("stack", ["IPV4_IPV6", "ipv6"])
def test_addresses_and_pod_ranges(gcp, start_plugin, stack):
    aliases = [
        {"ipCidrRange": "10.9.0.0/28"},
        {"ipCidrRange": "10.8.0.0/24", "subnetworkRangeName": "pods"},
    ]
    interfaces = [
        {
            "networkIP": "10.0.0.1",
            "accessConfigs": [{"natIP": "192.0.2.1"}, {}],
            "ipv6Address": "fd20:0:0:1:0:0:0:0",
            "aliasIpRanges": aliases,
        },
        {
            "networkIP": "10.1.0.1",
            "ipv6AccessType": "EXTERNAL",
            "ipv6AccessConfigs": [{"externalIpv6": "2001:db8::"}],
        },
    ]
    gcp.add_instance("big", ZONES[2], networkInterfaces=interfaces)
    plugin = start_plugin(f"stack-type = {stack}", "secondary-range-name = pods")
    found = answer_for(plugin, objects.node("big.c.lab.internal"))
    assert found.provider_id == f"gce://{PROJECT}/{ZONES[2]}/big"
    assert (found.zone, found.region, found.instance_type) == (ZONES[2], REGION, "e2-medium")
    v4, v6 = ["10.0.0.1", "192.0.2.1", "10.1.0.1"], ["fd20:0:0:1::", "2001:db8::"]
    assert [each.address for each in found.addresses] == (v6 + v4 if stack == "ipv6" else v4 + v6)
    assert [e.address for e in found.addresses if e.type == pb.NODE_ADDRESS_TYPE_EXTERNAL_IP] == [
        "192.0.2.1"
    ]
    v4, v6 = ["10.8.0.0/24", "10.9.0.0/28"], ["fd20:0:0:1::/112"]
    assert found.pod_cidrs == (v6 + v4 if stack == "ipv6" else v4 + v6)


def test_every_status_that_the_api_knows(gcp, plugin):
    statuses = discovery.document()["schemas"]["Instance"]["properties"]["status"]["enum"]
    nodes = [gcp.add_instance(each.lower().replace("_", "-"), status=each) for each in statuses]
    states = {
        name: each.state for name, each in plugin.get_instances(nodes, pb.PURPOSE_CHECK).items()
    }
    stopped = dict.fromkeys(["stopped", "suspended", "terminated"], pb.INSTANCE_STATE_STOPPED)
    assert states == dict.fromkeys(states, pb.INSTANCE_STATE_RUNNING) | stopped


def test_an_instance_may_vanish_and_return(gcp, plugin):
    gcp.delete(gcp.named("instances")["node-0"])
    assert answer_for(plugin, gcp.nodes[0]).state == pb.INSTANCE_STATE_NOT_FOUND
    assert answer_for(plugin, gcp.add_instance("node-0")).addresses[0].address == "10.128.0.5"


def test_a_single_zone_limits_only_the_search_by_name(gcp, start_plugin):
    plugin = start_plugin("regional = false")
    assert answer_for(plugin, objects.node("node-1")).state == pb.INSTANCE_STATE_NOT_FOUND
    assert answer_for(plugin, gcp.nodes[1]).state == pb.INSTANCE_STATE_RUNNING
    plugin = start_plugin("regional = false", "multizone", "node-instance-prefix = other")
    assert answer_for(plugin, objects.node("node-1")).zone == ZONES[1]


def test_other_projects_and_unmanaged_nodes(gcp, start_plugin):
    guest = gcp.add_instance("guest", project=HOST_PROJECT)
    plugin = start_plugin()
    assert answer_for(plugin, guest).state == pb.INSTANCE_STATE_NOT_FOUND
    guest.ready = pb.CONDITION_STATUS_UNKNOWN
    assert "--enable-multi-project" in answer_for(plugin, guest).result.message
    plugin = start_plugin(args=["--enable-multi-project"])
    assert answer_for(plugin, guest).provider_id == guest.provider_id
    # The API answers 404 for a project, which says nothing about an instance.
    lost = answer_for(plugin, objects.node("x", f"gce://typo/{ZONES[0]}/x"))
    assert (lost.state, lost.result.outcome) == (pb.INSTANCE_STATE_UNSPECIFIED, pb.OUTCOME_FAILED)
    guest.labels["components.gke.io/gke-unmanaged-node"] = "true"
    assert answer_for(plugin, guest).state == pb.INSTANCE_STATE_NOT_MANAGED


@pytest.mark.parametrize(
    "code", ["forbidden", "quotaExceeded", "backendError", "notFound", "invalid"]
)
def test_a_page_that_fails_proves_nothing(gcp, plugin, code):
    gcp.page_size = 1
    nodes = [gcp.nodes[0], gcp.add_instance("node-9")]
    gcp.inject(Fault(action="instances.list", code=code, nth=2, times=None))
    for each in plugin.get_instances(nodes, pb.PURPOSE_CHECK).values():
        assert (each.state, each.result.outcome) == (
            pb.INSTANCE_STATE_UNSPECIFIED,
            pb.OUTCOME_FAILED,
        )


def test_dual_stack_routes(gcp, plugin):
    node = gcp.nodes[0]
    node.name, node.pod_cidrs[:] = "node-0.c.lab.internal", ["10.244.0.0/24", "fd00::/64"]
    step = plugin.routing(gcp.nodes, creates=[route(node, cidr) for cidr in node.pod_cidrs])
    check_dry_run(gcp, step)
    check_settled(gcp, plugin, step)
    listed = plugin.list_routes(gcp.nodes)
    assert {(each.name, each.destination_cidr, each.node_name) for each in listed} == {
        (f"kubernetes-{node.uid}", "10.244.0.0/24", node.name),
        (f"kubernetes-{node.uid.replace('-', '')}-v6", "fd00::/64", node.name),
    }
    gcp.delete(gcp.named("instances")["node-0"])
    assert [each.blackhole for each in plugin.list_routes(gcp.nodes)] == [True, True]
    check_dry_run(gcp, plugin.routing(gcp.nodes, deletes=listed))
    assert gcp.snapshot() == {}


def put_route(gcp, name, cidr, **fields):
    hop = f"zones/{ZONES[0]}/instances/node-0"
    usual = {"nextHopInstance": hop, "network": gcp.network, "description": "k8s-node-route"}
    gcp.create("routes", name, "global", destRange=cidr, **usual | fields)


@pytest.mark.parametrize(("held", "count"), [("fd00::/64", 2), ("10.244.9.0/24", 1)])
def test_a_name_that_is_taken(gcp, plugin, held, count):
    node = gcp.nodes[0]
    node.pod_cidrs[:] = ["10.244.0.0/24", "fd00::/64"]
    put_route(gcp, f"kubernetes-{node.uid}", held)
    until_done(plugin.routing(gcp.nodes, creates=[route(node, "10.244.0.0/24")]))
    assert (
        sorted(each["destRange"] for each in gcp.named("routes").values()) == node.pod_cidrs[:count]
    )


def test_other_routes_are_neither_listed_nor_deleted(gcp, plugin):
    uid = gcp.nodes[0].uid
    put_route(gcp, f"kubernetes-eu-{uid}", "10.244.1.0/24")
    put_route(gcp, f"kubernetes-{uid}", "10.244.1.0/24", description="mine")
    assert plugin.list_routes(gcp.nodes) == []
    deletes = [
        pb.Route(name=name, destination_cidr="10.244.1.0/24") for name in gcp.named("routes")
    ]
    until_done(plugin.routing(gcp.nodes, deletes=deletes))
    assert gcp.writes == []


def test_routes_in_a_shared_vpc_and_an_instance_that_cannot_forward(gcp, start_plugin):
    gcp.reset(HOST_PROJECT)
    node = gcp.add_instance("node-9", canIpForward=False)
    answer = until_done(start_plugin().routing([node], creates=[route(node, "10.244.9.0/24")]))
    assert "canIpForward" in answer.warnings[0]
    (path,) = gcp.snapshot()
    assert path.startswith(f"projects/{HOST_PROJECT}/")


@pytest.mark.full
@pytest.mark.parametrize("breakdown", BREAKDOWNS, ids=str)
def test_each_call_of_a_routes_replacement_may_fail(gcp, plugin, breakdown):
    def arrange():
        put_route(gcp, f"kubernetes-{gcp.nodes[0].uid}", "10.244.0.0/24")
        creates = [route(gcp.nodes[1], "10.244.0.0/24")]
        return plugin.routing(gcp.nodes[:2], deletes=plugin.list_routes([]), creates=creates)

    check_every_call_may_fail(gcp, plugin, arrange, breakdown)
    assert [each.node_name for each in plugin.list_routes(gcp.nodes)] == ["node-1"]


def test_a_failed_listing_of_routes_is_an_error(gcp, plugin):
    gcp.inject(Fault(Failure.DENIED))
    with pytest.raises(grpc.RpcError, match="PERMISSION_DENIED"):
        plugin.list_routes(gcp.nodes)


def test_disks(gcp, plugin):
    def locate(name, labels=None):
        csi = {"source": "csi", "csi_driver": "pd.csi.storage.gke.io"}
        source = csi if name.startswith("projects/") else {"source": "gcePersistentDisk"}
        reply = plugin.get_volume_labels(pb.Volume(id=name, labels=labels, **source))
        assert reply.region == (REGION if reply.zones else "")
        return reply.result.message or list(reply.zones)

    zonal, regional = gcp.add_disk("one", ZONES[1]), gcp.add_disk("two", ZONES[2], ZONES[0])
    for zone in ZONES[:2]:
        gcp.add_disk("twin", zone)
    assert locate("one") == locate(zonal) == [ZONES[1]]
    assert locate("projects/UNSPECIFIED/zones/UNSPECIFIED/disks/one") == [ZONES[1]]
    assert locate("two") == locate(regional) == [ZONES[0], ZONES[2]]
    assert locate("two", {ZONE_LABEL: f"{ZONES[2]}__{ZONES[0]}"}) == [ZONES[0], ZONES[2]]
    assert locate("twin", {"failure-domain.beta.kubernetes.io/zone": ZONES[1]}) == [ZONES[1]]
    assert locate("placeholder-for-provisioning") == []
    assert "each have a disk twin" in locate("twin")
    assert "there is no disk" in locate("none")
    assert "there is no disk" in locate("one", {ZONE_LABEL: '../"&x'})
    assert "must be a name" in locate("../one")
    gcp.inject(Fault(Failure.DENIED, action="regionDisks.get"))
    assert "403" in locate("one")
