"""Instances, routes and disks."""

import pytest

from clouds.azure import view
from clouds.azure.account import ROUTE_TABLE, SIZE
from clouds.azure.store import GROUP, SUBSCRIPTION, compute_id
from clouds.core import objects
from clouds.core.checks import (
    BREAKDOWNS,
    check_dry_run,
    check_every_call_may_fail,
    check_settled,
    no_writes,
)
from clouds.core.driver import until_done
from clouds.core.faults import Failure, Fault
from harness.stubs import pb


def states(plugin, nodes, purpose=pb.PURPOSE_CHECK):
    return {each.state for each in plugin.get_instances(nodes, purpose).values()}


def route(machine, cidr):
    return pb.Route(name="hint", node_name=machine.name, destination_cidr=cidr)


@pytest.mark.parametrize("by_name", [True, False])
def test_each_kind_of_machine(azure, plugin, by_name):
    account = azure.account
    public = account.add_public_ip("node-ip", group="elsewhere")
    primary = azure.store[account.plain.member]["properties"]["ipConfigurations"][1]
    primary["properties"]["publicIPAddress"] = {"id": public["id"]}
    nodes = [objects.node(m.name, "" if by_name else m.provider_id) for m in account.machines]
    found = plugin.get_instances(nodes)
    zones = ["eastus-2", "1", "eastus-1", "eastus-3"]
    for machine, zone in zip(account.machines, zones, strict=True):
        got = found[machine.name]
        assert (got.provider_id, got.zone) == (machine.provider_id, zone), got
        assert (got.region, got.instance_type) == ("eastus", SIZE)
        external = [public["properties"]["ipAddress"]] if machine is account.plain else []
        expected = [machine.address, machine.address6, machine.name, *external]
        assert [each.address for each in got.addresses] == expected


def test_labels_and_other_forms_of_id(azure, plugin):
    account = azure.account
    far = account.add_vm("far", group="other-rg")
    named = account.uniform.provider_id.replace("/10", "/pool_10")
    found = plugin.get_instances(
        [
            objects.node("far", labels={"kubernetes.azure.com/resource-group": "Other-RG"}),
            objects.node("own", labels={"kubernetes.azure.com/managed": "False"}),
            objects.node("custom-host-name", named),
            account.available.node(labels={"topology.kubernetes.io/zone": "0"}),
            objects.node("bad", account.plain.provider_id.replace(GROUP, "..")),
            objects.node('odd"\n&/../plain-0'),
        ]
    )
    assert found["far"].provider_id == far.provider_id
    assert found["own"].state == pb.INSTANCE_STATE_NOT_MANAGED
    assert found["custom-host-name"].addresses[0].address == account.uniform.address
    assert found["avail-0"].zone == "0"
    assert found["bad"].result.failure_kind == pb.FAILURE_KIND_INVALID_INPUT
    assert found['odd"\n&/../plain-0'].state == pb.INSTANCE_STATE_NOT_FOUND


def test_another_subscription_is_not_asked(azure, plugin):
    elsewhere = objects.node("n", azure.account.plain.provider_id.replace(SUBSCRIPTION, "other"))
    assert (states(plugin, [elsewhere]), azure.calls) == ({pb.INSTANCE_STATE_NOT_FOUND}, [])


@pytest.mark.parametrize("ready", [pb.CONDITION_STATUS_UNKNOWN, pb.CONDITION_STATUS_UNSPECIFIED])
def test_a_silent_node_of_another_subscription_is_not_called_gone(azure, plugin, ready):
    provider_id = azure.account.plain.provider_id.replace(SUBSCRIPTION, "other")
    found = plugin.get_instances([objects.node("n", provider_id, ready=ready)], pb.PURPOSE_CHECK)
    assert found["n"].state == pb.INSTANCE_STATE_UNSPECIFIED
    assert "names the subscription other" in found["n"].result.message


def test_power_states_and_destruction(azure, nodes, plugin):
    account = azure.account
    plugin.get_instances(nodes)  # Fills the lists, which a check must not believe.
    stopped, running = pb.INSTANCE_STATE_STOPPED, pb.INSTANCE_STATE_RUNNING
    for power, state in {"deallocated": stopped, "stopping": running, "stopped": stopped}.items():
        for machine in account.machines:
            account.set_power(machine, power)
        assert states(plugin, nodes) == {state}
    azure.store[account.plain.id]["properties"]["provisioningState"] = "Deleting"
    for machine in account.machines[1:]:
        account.destroy(machine)
    assert states(plugin, nodes) == {pb.INSTANCE_STATE_NOT_FOUND}


def test_an_instance_that_a_kept_list_lacks_is_found(azure, nodes, plugin):
    plugin.get_instances(nodes)
    late = [
        azure.account.add_instance(compute_id("virtualMachineScaleSets/pool"), n) for n in (1, 2)
    ]
    for node in (late[0].node(), objects.node(late[1].name)):
        assert states(plugin, [node], pb.PURPOSE_INITIALIZE) == {pb.INSTANCE_STATE_RUNNING}


def test_a_young_node_is_not_gone_within_the_grace(azure, start):
    plugin = start(nodeInstanceNotFoundGracePeriodInSeconds=600)
    found = plugin.get_instances([objects.node("young", age=1), objects.node("old")])
    assert found["young"].result.outcome == pb.OUTCOME_PENDING
    assert found["old"].state == pb.INSTANCE_STATE_NOT_FOUND


@pytest.mark.parametrize(
    ("failure", "kind"),
    [(Failure.DENIED, pb.FAILURE_KIND_DENIED), (Failure.THROTTLED, pb.FAILURE_KIND_THROTTLED)],
)
def test_a_refusal_is_not_absence(azure, nodes, plugin, failure, kind):
    azure.inject(Fault(failure, times=None, retry_after=30, code="ResourceNotFound"))
    for found in plugin.get_instances([*nodes, objects.node("new")]).values():
        assert (found.state, found.result.failure_kind) == (pb.INSTANCE_STATE_UNSPECIFIED, kind)
        assert failure is Failure.DENIED or found.result.retry_after.seconds > 20


@pytest.mark.parametrize("flexible", [False, True])
def test_a_thousand_nodes_in_five_scale_sets_take_few_calls(azure, start, flexible):
    account, plugin = azure.account, start(vmCacheTTLInSeconds=3600)
    sets = [account.add_scale_set(f"s{index}", flexible=flexible) for index in range(5)]
    machines = [
        account.add_vm(f"vm_{n}", f"host{n}", virtualMachineScaleSet=sets[n % 5])
        if flexible
        else account.add_instance(sets[n % 5], n)
        for n in range(1000)
    ]
    for first in range(0, 1000, 50):
        batch = machines[first : first + 50]
        found = plugin.get_instances([objects.node(each.name) for each in batch])
        assert [found[m.name].addresses[0].address for m in batch] == [m.address for m in batch]
    assert len(azure.calls) <= 25


def test_routes(azure, nodes, plugin):
    plain, available, *_ = azure.account.machines
    before = azure.snapshot()
    creates = [route(plain, "10.244.1.0/24"), route(plain, "fd10::/64")]
    step = plugin.routing(nodes, creates=creates[:1])
    check_dry_run(azure, step)
    check_settled(azure, plugin, step)
    # This Node shows no address, so its interface is asked.
    until_done(plugin.routing([objects.node(plain.name, plain.provider_id)], creates=creates))
    assert view.routes(azure) == {"10.244.1.0/24": plain.address, "fd10::/64": plain.address6}
    first, second = plugin.list_routes(nodes)
    assert (first.name, first.node_name) == ("plain-0____102441024", "plain-0")
    assert list(second.next_hop_addresses) == [plain.address6]

    until_done(plugin.routing(nodes, deletes=[first], creates=[route(available, "10.244.1.0/24")]))
    assert view.routes(azure) == {"10.244.1.0/24": available.address, "fd10::/64": plain.address6}
    until_done(plugin.routing([], deletes=plugin.list_routes([])))
    assert azure.snapshot() == before


def test_others_routes_are_not_listed_or_replaced(azure, nodes, plugin):
    plain, available, *_ = azure.account.machines
    hop = {"nextHopType": "VirtualAppliance", "nextHopIpAddress": plain.address}
    names = {"vpn": "10.244.9.0/24", plain.name: "10.244.1.0/24"}
    routes = [{"name": n, "properties": {"addressPrefix": p, **hop}} for n, p in names.items()]
    azure.account.put(ROUTE_TABLE, routes=routes)
    assert [each.name for each in plugin.list_routes(nodes)] == [plain.name]
    with no_writes(azure):
        creates = [route(plain, "10.244.1.0/24"), route(available, "10.244.9.0/24")]
        old_style, taken = plugin.change_routes(nodes, creates=creates).create_results
    assert old_style.outcome == pb.OUTCOME_DONE
    assert '"vpn" already leads to' in taken.message


def test_a_missing_table_is_made_and_a_full_one_takes_what_fits(azure, nodes, start):
    azure.store.remove(ROUTE_TABLE)
    azure.network.max_routes = 3
    plugin = start(tags="team=a")
    assert plugin.list_routes(nodes) == []
    creates = [route(m, f"10.244.{n}.0/24") for n, m in enumerate(azure.account.machines)]
    results = plugin.change_routes(nodes, creates=creates).create_results
    assert ["RouteCountLimitReached" in each.message for each in results] == [False] * 3 + [True]
    assert (len(view.routes(azure)), azure.store[ROUTE_TABLE]["tags"]) == (3, {"team": "a"})


@pytest.mark.parametrize("breakdown", BREAKDOWNS, ids=str)
def test_any_call_of_a_route_change_may_fail(azure, nodes, plugin, breakdown):
    creates = [route(azure.account.uniform, "10.244.1.0/24")]
    check_every_call_may_fail(
        azure, plugin, lambda: plugin.routing(nodes, creates=creates), breakdown
    )
    assert view.routes(azure) == {"10.244.1.0/24": azure.account.uniform.address}


def test_disks(azure, plugin):
    def locate(disk, source="csi", driver="disk.csi.azure.com"):
        reply = plugin.get_volume_labels(pb.Volume(source=source, csi_driver=driver, id=disk))
        return reply.result.outcome, reply.region, list(reply.zones)

    add, done = azure.account.add_disk, pb.OUTCOME_DONE
    assert locate(add("zonal", zones=["2"])) == (done, "eastus", ["eastus-2"])
    assert locate(add("regional"), "azureDisk", "") == (done, "eastus", [])
    assert locate(add("spread", "Premium_ZRS", zones=["1"])) == (done, "eastus", [])
    assert locate("https://blob.invalid/a.vhd", "azureDisk", "") == (done, "", [])
    assert locate("x", driver="file.csi.azure.com")[0] == pb.OUTCOME_IMPLEMENTED_ELSEWHERE
    for bad in (compute_id("disks/gone"), compute_id("disks/../zonal"), azure.account.plain.id):
        assert locate(bad)[0] == pb.OUTCOME_FAILED
