"""Load balancers from creation to deletion, through failures and beside other writers."""

import copy

import pytest

from clouds.azure import view
from clouds.azure.account import ROUTE_TABLE, SECURITY_GROUP, security_rule
from clouds.azure.plugin import DUAL, INSIDE, NO_FLOATING, service
from clouds.azure.scenarios import SCENARIOS, seed
from clouds.azure.view import INTERNAL, PUBLIC
from clouds.core import checks
from clouds.core.checks import check_dry_run, check_every_call_may_fail, check_settled, no_writes
from clouds.core.driver import until_done
from clouds.core.faults import Failure, Fault
from harness.stubs import pb

EVERY_MEMBER = {"plain-0-nic", "avail-0-nic", "flex_1a2b-nic", "pool_10", "pool", "flex"}
EXCLUDED = {"node.kubernetes.io/exclude-from-external-load-balancers": ""}
BY_ADDRESS = {"loadBalancerBackendPoolConfigurationType": "nodeIP"}
LINKED = {**INSIDE, "pls-create": "true"}


def leftovers(azure, before):
    """The names of what differs."""
    now = azure.snapshot()
    return {key.rsplit("/", 1)[1] for key in now | before if now.get(key) != before.get(key)}


@pytest.mark.parametrize("name", SCENARIOS)
def test_plan_create_settle_delete(azure, nodes, start, name):
    seed(azure.account)
    before, scenario = azure.snapshot(), SCENARIOS[name]
    plugin = start(**scenario.settings)
    for web in scenario.services:
        made = check_dry_run(azure, plugin.ensuring(web, nodes))
        assert [each.ip for each in plugin.get_load_balancer(web).ingress] == made.ingress
    with no_writes(azure):
        assert all(each.done for each in plugin.ensure_all(scenario.services, nodes))
    check_settled(azure, plugin, plugin.ensuring(scenario.services[0], nodes))
    for web in scenario.services:
        check_dry_run(azure, plugin.deleting(web))
        assert not plugin.get_load_balancer(web).exists
    # The config's tag stays on the group, and the policy that private links need on the subnet.
    assert leftovers(azure, before) == {"public": {"nsg"}, "internal": {"services"}}.get(
        name, set()
    )
    assert view.admitted(azure) == set()


def test_a_public_service_as_upstream_names_it(azure, nodes, plugin):
    web = service(ports=[80, 443])
    (address,) = plugin.ensure(web, nodes).ingress
    stem = view.prefix(web)
    ip = view.resources(azure, "publicipaddresses")[f"kubernetes-{stem}"]
    assert (ip["properties"]["ipAddress"], ip["zones"]) == (address, ["1", "2", "3"])
    assert ip["tags"] == {
        "k8s-azure-service": "default/web",
        "k8s-azure-cluster-name": "kubernetes",
    }
    assert set(view.parts(azure, PUBLIC, "probes")) == {f"{stem}-TCP-80", f"{stem}-TCP-443"}
    name = "k8s-azure-lb_allow_IPv4_556f7044ec033071ec0dfcf7cd85bc93"
    assert view.parts(azure, SECURITY_GROUP, "securityRules")[name]["priority"] == 501
    assert view.members_of(azure) == EVERY_MEMBER


def test_changes_leave_nothing_of_the_old(azure, nodes, plugin):
    before = azure.snapshot()
    mine = azure.account.add_public_ip("mine")["properties"]["ipAddress"]
    plugin.ensure(service(), nodes)
    (address,) = check_dry_run(azure, plugin.ensuring(service(ports=[81]), nodes)).ingress
    assert view.admitted(azure) == {("Allow", "Tcp", "Internet", address, "81")}
    assert len(view.parts(azure, PUBLIC, "loadBalancingRules")) == 1

    moved = check_dry_run(azure, plugin.ensuring(service(load_balancer_ip=mine), nodes))
    assert (moved.ingress, moved.changes[0].changes_address) == ([mine], True)
    assert list(view.resources(azure, "publicipaddresses")) == ["mine"]
    assert view.admitted(azure) == {("Allow", "Tcp", "Internet", mine, "80")}

    flipped = check_dry_run(azure, plugin.ensuring(service(INSIDE), nodes))
    assert flipped.ingress == ["10.0.0.100"]
    assert (azure.read(PUBLIC), view.admitted(azure)) == (None, set())
    elsewhere = service({**INSIDE, "load-balancer-internal-subnet": "services"})
    assert check_dry_run(azure, plugin.ensuring(elsewhere, nodes)).ingress == ["10.1.0.100"]
    assert len(view.parts(azure, INTERNAL, "frontendIPConfigurations")) == 1
    plugin.delete(service())
    assert leftovers(azure, before) == {"mine"}


def test_a_lost_internal_frontend_gets_its_address_back(azure, nodes, plugin):
    web = service(INSIDE, ingress=[pb.Ingress(ip="10.0.0.77")])
    assert plugin.ensure(web, nodes).ingress == ["10.0.0.77"]


@pytest.mark.parametrize("kind", [{}, INSIDE], ids=["public", "internal"])
@pytest.mark.parametrize("owner_goes_first", [True, False])
def test_services_share_an_address(azure, nodes, plugin, kind, owner_goes_first):
    before = azure.snapshot()
    guard = {**kind, "allowed-ip-ranges": "10.0.0.0/8"}
    guard["deny-all-except-load-balancer-source-ranges"] = "true"
    owner = service(guard, "owner")
    (address,) = plugin.ensure(owner, nodes).ingress
    with no_writes(azure):
        clash = plugin.ensure_once(service(kind, "guest", load_balancer_ip=address), nodes)
    assert "port 80 of this address is taken" in clash.result.message
    guest = service(guard, "guest", ports=[81], load_balancer_ip=address)
    assert plugin.ensure(guest, nodes).ingress == [address]

    first, last = (owner, guest) if owner_goes_first else (guest, owner)
    plugin.delete(first)
    assert view.admitted(azure) == {
        ("Allow", "Tcp", "10.0.0.0/8", address, str(last.ports[0].port)),
        ("Deny", "*", "*", address, "*"),
    }
    with no_writes(azure):
        assert plugin.ensure(last, nodes).ingress == [address]
    plugin.delete(last)
    assert leftovers(azure, before) == set()


def test_pool_members(azure, plugin):
    plain, available, uniform, flexible = azure.account.machines
    azure.account.set_power(uniform, "deallocated")
    master = available.node(labels={"node-role.kubernetes.io/control-plane": ""})
    plugin.ensure(service(), [plain.node(), master, uniform.node(), flexible.node(undecided=True)])
    assert view.members_of(azure) == {"plain-0-nic", "pool"}
    # A pool also gives outbound connectivity: the last member stays, and one that drains.
    with no_writes(azure):
        plugin.ensure(service(), [])
        plugin.ensure(service(), [plain.node(backend=False, labels=EXCLUDED)])
    azure.account.set_power(uniform, "running")
    plugin.ensure(service(), [plain.node(backend=False, labels=EXCLUDED), uniform.node()])
    assert view.members_of(azure) == {"pool", "pool_10"}
    draining = uniform.node(backend=False, taints=[pb.Taint(key="ToBeDeletedByClusterAutoscaler")])
    plugin.ensure(service(), [plain.node(), draining])
    assert view.members_of(azure) == {"plain-0-nic", "pool", "pool_10"}


def test_a_member_that_cannot_join_holds_up_nothing_else(azure, nodes, plugin):
    azure.inject(Fault(Failure.DENIED, action="put virtualmachinescalesets", times=None))
    assert plugin.ensure_once(service(), nodes).result.failure_kind == pb.FAILURE_KIND_DENIED
    assert view.members_of(azure) == EVERY_MEMBER - {"pool", "flex"}
    assert len(view.admitted(azure)) == 1


def test_pools_change_their_type_and_follow_the_nodes(azure, nodes, plugin, start):
    def addresses():
        pool = view.parts(azure, PUBLIC, "backendAddressPools")["kubernetes"]
        return {
            e["name"]: e["properties"]["ipAddress"] for e in pool["loadBalancerBackendAddresses"]
        }

    plugin.ensure(service(), nodes)
    with no_writes(azure):
        careful = start(**BY_ADDRESS, enableMigrateToIPBasedBackendPoolAPI=True)
        assert "is not supported" in careful.ensure_once(service(), nodes).result.message
    by_address = start(**BY_ADDRESS)
    by_address.ensure(service(), nodes)
    assert view.members_of(azure) == set()
    assert addresses() == {each.name: each.address for each in azure.account.machines}
    for remaining in (nodes[:1], []):
        by_address.ensure(service(), remaining)
        assert list(addresses()) == ["plain-0"]
    plugin.ensure(service(), nodes)
    assert (addresses(), view.members_of(azure)) == ({}, EVERY_MEMBER)


def test_preconfigured_pools_are_left_alone(azure, nodes, start):
    plugin = start(preConfiguredBackendPoolLoadBalancerTypes="external")
    plugin.ensure(service(), nodes)
    plugin.delete(service())
    assert view.members_of(azure) == set()
    assert list(view.parts(azure, PUBLIC, "backendAddressPools")) == ["kubernetes"]


def test_without_floating_ip_the_rules_follow_the_nodes(azure, nodes, plugin):
    def destinations():
        return {(each[3], each[4]) for each in view.admitted(azure)}

    plain, available, *_ = azure.account.machines
    web, other = service(NO_FLOATING), service(NO_FLOATING, "other", ports=[81])
    plugin.ensure_all([web, other], nodes[:1])
    plugin.ensure(web, nodes[1:2])
    assert destinations() == {(available.address, "30080"), (plain.address, "30081")}
    (address,) = plugin.ensure(service(), nodes).ingress
    assert destinations() == {(address, "80"), (plain.address, "30081")}
    plugin.delete(service(name="other"))  # It has lost its annotations and its port.
    assert destinations() == {(address, "80")}


def test_others_work_survives_even_when_it_lands_just_before_our_write(azure, nodes, plugin):
    """Each resource is changed between our read and our first write to it."""
    account = azure.account
    egress = {"id": account.add_public_ip("egress")["id"]}
    frontend = {"id": f"{PUBLIC}/frontendIPConfigurations/egress"}
    pool = {"id": f"{PUBLIC}/backendAddressPools/egress"}
    outbound = {
        "frontendIPConfigurations": [frontend],
        "backendAddressPool": pool,
        "protocol": "All",
    }
    nat = {"frontendIPConfiguration": frontend, "frontendPort": 22, "protocol": "Tcp"}
    account.put(
        PUBLIC,
        {"sku": {"name": "Standard"}, "tags": {"theirs": "1"}, "futureTop": [1]},
        frontendIPConfigurations=[{"name": "egress", "properties": {"publicIPAddress": egress}}],
        backendAddressPools=[{"name": "egress", "futureChild": {"a": None}}],
        outboundRules=[{"name": "out", "properties": outbound}],
        inboundNatRules=[{"name": "ssh", "properties": nat | {"futureLeaf": 1.5}}],
    )
    primary = azure.store[account.plain.member]["properties"]["ipConfigurations"][1]
    primary["properties"] |= {"loadBalancerBackendAddressPools": [pool], "futureLeaf": "x"}
    expected, raced = azure.snapshot(), set()

    def race(call):
        key = call.params["path"].lower()
        if key not in expected or key in raced:
            return
        raced.add(key)
        n = len(azure.calls)
        route = {"addressPrefix": f"172.16.0.{n}/32", "nextHopType": "None"}
        theirs = {
            SECURITY_GROUP.lower(): ("securityRules", security_rule(f"r{n}", 200 + n, "1")),
            ROUTE_TABLE.lower(): ("routes", {"name": f"r{n}", "properties": route}),
            PUBLIC.lower(): ("backendAddressPools", {"name": f"r{n}", "properties": {}}),
        }
        for resource in (azure.store[key], expected[key]):
            resource["properties"][f"future{n}"] = True
        if key in theirs:
            array, child = theirs[key]
            child["id"] = f"{azure.store[key]['id']}/{array}/{child['name']}"
            child["properties"]["provisioningState"] = "Succeeded"
            azure.store[key]["properties"][array].append(child)
            expected[key]["properties"][array].append(copy.deepcopy(child))
        azure.store.touch(azure.store[key])

    azure.before_write = race
    creates = [pb.Route(node_name="plain-0", destination_cidr="10.244.0.0/24")]
    for step in (plugin.ensuring(service(), nodes), plugin.routing(nodes, creates=creates)):
        assert step(False).done
    assert len(raced) == len([c for c in azure.writes if c.error == "PreconditionFailed"]) == 9
    raced.clear()
    assert plugin.deleting(service())(False).done
    until_done(plugin.routing(nodes, deletes=plugin.list_routes(nodes)))

    # The cluster's pool stays with the load balancer, and so do its members.
    ours = f"{PUBLIC}/backendAddressPools/kubernetes"

    def without_our_pool(value):
        if isinstance(value, list):
            return [
                without_our_pool(v) for v in value if not isinstance(v, dict) or v.get("id") != ours
            ]
        if isinstance(value, dict):
            return {k: rest for k, v in value.items() if (rest := without_our_pool(v)) != []}
        return value

    assert without_our_pool(azure.snapshot()) == expected


def test_another_clusters_addresses_stay_in_a_shared_rule(azure, nodes, plugin):
    name = "k8s-azure-lb_allow_IPv4_d39272f7f57ed937951650d93992ad77"
    azure.account.put(SECURITY_GROUP, securityRules=[security_rule(name, 600, "80", "192.0.2.1")])
    theirs = view.admitted(azure)
    (address,) = plugin.ensure(service(), nodes).ingress
    assert view.admitted(azure) == theirs | {("Allow", "Tcp", "Internet", address, "80")}
    plugin.delete(service())
    assert view.admitted(azure) == theirs


def test_a_frontend_that_a_foreign_rule_uses_stays_with_its_address(azure, nodes, plugin):
    plugin.ensure(service(), nodes)
    balancer = azure.store[PUBLIC]["properties"]
    frontend = {"id": balancer["frontendIPConfigurations"][0]["id"]}
    balancer["outboundRules"] = [
        {"name": "out", "properties": {"frontendIPConfigurations": [frontend]}}
    ]
    reasons = {event.reason for event in plugin.delete(service()).events}
    assert reasons == {"DeletingFrontendIPConfiguration", "PublicIPKept"}
    assert len(view.resources(azure, "publicipaddresses")) == 1
    assert (view.parts(azure, PUBLIC, "loadBalancingRules"), view.admitted(azure)) == ({}, set())


@pytest.mark.parametrize("made_by_us", [True, False])
def test_a_private_link_goes_with_its_frontend_if_it_is_ours(azure, nodes, plugin, made_by_us):
    plugin.ensure(service(LINKED), nodes)
    (link,) = azure.store.all("privatelinkservices")
    connection = {"name": "c", "id": f"{link['id']}/privateEndpointConnections/c"}
    link["properties"]["privateEndpointConnections"] = [connection]
    with no_writes(azure):
        plugin.ensure(service(INSIDE), nodes)
    if made_by_us:
        check_dry_run(azure, plugin.deleting(service(INSIDE)))
        assert (azure.read(link["id"]), azure.read(INTERNAL)) == (None, None)
    else:
        del link["tags"]
        with no_writes(azure):
            assert "did not make" in plugin.deleting(service(INSIDE))(False).result.message


def test_operations_are_awaited_and_a_failed_one_is_repaired(azure, plugin):
    azure.operation_seconds = 0.1
    azure.operation_failures = ["", "CanceledAndSupersededDueToAnotherOperation", "InternalError"]
    assert "InternalError" in plugin.ensure_once(service(), []).result.message
    assert azure.store[PUBLIC]["properties"]["provisioningState"] == "Failed"
    plugin.ensure(service(), [])
    assert azure.read(PUBLIC)["properties"]["provisioningState"] == "Succeeded"


def test_a_load_balancer_that_a_stale_list_lacks_is_not_overwritten(azure, nodes, plugin):
    plugin.ensure(service(name="first"), nodes)
    azure.inject(Fault(Failure.STALE, action="list loadbalancers"))
    plugin.ensure(service(), nodes)
    assert len(view.parts(azure, PUBLIC, "loadBalancingRules")) == 2
    assert [call.error for call in azure.calls_to("put loadbalancers")] == ["", ""]


def test_a_denied_delete_is_not_done(azure, nodes, plugin):
    plugin.ensure(service(), nodes)
    azure.inject(Fault(Failure.DENIED, action="delete loadbalancers"))
    assert plugin.deleting(service())(False).result.failure_kind == pb.FAILURE_KIND_DENIED


def test_services_that_azure_refuses_fail_alone(azure, nodes, plugin):
    taken = {**INSIDE, "load-balancer-ipv4": azure.account.plain.address}
    kinds = [INSIDE, taken, INSIDE, {"load-balancer-tcp-idle-timeout": "1"}, INSIDE, {}]
    answers = plugin.ensure_all([service(k, f"s{n}") for n, k in enumerate(kinds)], nodes)
    assert [each.done for each in answers] == [True, False, True, False, True, True]
    assert "PrivateIPAddressInUse" in answers[1].result.message


def test_basic_load_balancers_serve_one_vm_set_each(azure, nodes, start):
    plugin = start(
        loadBalancerSku="basic", primaryScaleSetName="pool", maximumLoadBalancerRuleCount=1
    )
    plugin.ensure(service(), nodes)
    for mode in ("auto", "__auto__"):
        web = service({"load-balancer-mode": mode}, mode)
        plugin.ensure(web, nodes)
        with no_writes(azure):
            plugin.ensure(web, nodes)
    balancers = view.resources(azure, "loadbalancers")
    assert {name: view.members_of(azure, each["id"]) for name, each in balancers.items()} == {
        "kubernetes": {"pool", "pool_10"},
        "avail": {"avail-0-nic"},
        "flex": {"flex", "flex_1a2b-nic"},
    }
    for mode, words in {"auto": "maximumLoadBalancerRuleCount", "x": "no Node is in"}.items():
        refused = plugin.ensure_once(service({"load-balancer-mode": mode}, "late"), nodes)
        assert words in refused.result.message


def test_tags_and_edge_zone(azure, nodes, start):
    azure.store[SECURITY_GROUP]["tags"] = {"TEAM": "A", "keep-me": "1", "stale": "1"}
    zone = {"extendedLocationName": "la", "extendedLocationType": "EdgeZone"}
    plugin = start(tags="team=a,b=1", tagsMap={"B": "2"}, systemTags="KEEP", **zone)
    plugin.ensure(service(), nodes)
    assert azure.store[SECURITY_GROUP]["tags"] == {"TEAM": "A", "keep-me": "1", "B": "2"}
    (ip,) = azure.store.all("publicipaddresses")
    assert set(ip["tags"]) == {"team", "B", "k8s-azure-service", "k8s-azure-cluster-name"}
    assert (ip["extendedLocation"]["name"], ip.get("zones")) == ("la", None)


STEPS = {
    "create": (None, service(ip_families=DUAL)),
    "flip": (service(), service(LINKED)),
    "delete": (service(NO_FLOATING | {"pls-create": "true"}), None),
}
USUAL = [("create", checks.REJECTED_AFTER), ("delete", checks.SERVER_ERROR_AFTER)]
LONG = [(name, each) for name in ("create", "delete") for each in checks.BREAKDOWNS]
LONG += [("flip", checks.REJECTED_BEFORE), ("flip", checks.REJECTED_AFTER)]


@pytest.mark.parametrize(
    ("name", "breakdown", "only_writes"),
    [
        *(pytest.param(*case, True) for case in USUAL),
        *(pytest.param(*case, False, marks=pytest.mark.full) for case in LONG),
    ],
    ids=str,
)
def test_any_call_may_fail(azure, plugin, name, breakdown, only_writes):
    old, new = STEPS[name]
    nodes = [azure.account.plain.node(), azure.account.uniform.node()]

    def arrange():
        if old is not None:
            plugin.ensure(old, nodes)
        return plugin.deleting(old) if new is None else plugin.ensuring(new, nodes)

    check_every_call_may_fail(azure, plugin, arrange, breakdown, only_writes=only_writes)
    counts = [len(view.resources(azure, kind)) for kind in ("publicipaddresses", "loadbalancers")]
    expected = {"create": [2, 1, 2], "flip": [0, 1, 0], "delete": [0, 0, 0]}[name]
    assert [*counts, len(view.admitted(azure))] == expected
