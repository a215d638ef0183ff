"""The life of both kinds of load balancer."""

from concurrent.futures import ThreadPoolExecutor

import pytest

from clouds.core import objects
from clouds.core.checks import check_dry_run, check_settled, no_writes
from clouds.gcp.simulator import CLUSTER_ID, HOST_PROJECT, PROJECT, ZONES
from clouds.gcp.store import LINKS, path_of
from e2e.gcp.balancers import (
    GLOBAL_ACCESS,
    KINDS,
    LOCAL,
    SHARE,
    UDP,
    actions,
    admitted,
    assert_serves,
    backend_of,
    members_of,
    name_of,
    rule_of,
    web,
)
from harness.stubs import pb

both_kinds = pytest.mark.parametrize("kind", KINDS)


def sync(gcp, plugin, service, nodes=None):
    """A dry run, the real one, and a second that must write nothing. Returns the real one."""
    nodes = gcp.nodes if nodes is None else nodes
    answer = check_dry_run(gcp, plugin.ensuring(service, nodes))
    assert answer.ingress == [assert_serves(gcp, service, nodes)]
    with no_writes(gcp):
        assert plugin.ensure(service, nodes).ingress == answer.ingress
    return answer


@both_kinds
@pytest.mark.parametrize("fields", [{}, LOCAL], ids=["cluster", "local"])
def test_is_created_and_deleted_with_nothing_left(gcp, plugin, kind, fields):
    gcp.early_waits, gcp.page_size = 1, 1
    service = web(kind, **fields)
    assert not plugin.get_load_balancer(service).exists
    address = sync(gcp, plugin, service).ingress[0]
    check_settled(gcp, plugin, plugin.ensuring(service, gcp.nodes))
    assert plugin.get_load_balancer(service).ingress[0].ip == address
    assert gcp.named("addresses") == {}

    check_dry_run(gcp, plugin.deleting(service))
    assert gcp.snapshot() == {}
    assert all(not call.error for call in gcp.writes)


@both_kinds
def test_the_finalizer_comes_before_any_write(gcp, plugin, kind):
    with no_writes(gcp):
        answer = plugin.ensure_once(web(kind), gcp.nodes)
    assert answer.pending
    name = {"external": "netlb", "internal": "ilb"}[kind]
    assert answer.result.update.add_finalizers == [f"gke.networking.io/l4-{name}-v1"]


@both_kinds
@pytest.mark.parametrize(
    ("fields", "keeps_rule"),
    [
        ({"ports": [80, 81, 443]}, False),
        ({"ports": range(80, 92, 2)}, False),
        (UDP, False),
        (LOCAL, True),
        ({"load_balancer_source_ranges": ["10.0.0.0/8", "192.0.2.7/32"]}, True),
        ({"session_affinity": "ClientIP"}, None),
    ],
    ids=["ports", "many-ports", "udp", "policy", "sources", "affinity"],
)
def test_a_change_and_its_undoing_keep_the_address(gcp, plugin, kind, fields, keeps_rule):
    keeps_rule = kind == "internal" if keeps_rule is None else keeps_rule
    first = plugin.ensure(web(kind), gcp.nodes)
    before, rule_id = gcp.snapshot(), rule_of(gcp, web(kind))["id"]
    for service in (web(kind, **fields), web(kind)):
        answer = sync(gcp, plugin, service)
        assert answer.ingress == first.ingress
        assert (rule_of(gcp, service)["id"] == rule_id) == keeps_rule
        assert any(change.interrupts_traffic for change in answer.changes) != keeps_rule
        assert not any(change.changes_address for change in answer.changes)
    assert gcp.snapshot() == before


@both_kinds
def test_a_change_of_kind_leaves_nothing_of_the_old(gcp, plugin, kind):
    old, new = web(kind), web(KINDS[kind == "external"])
    plugin.ensure(old, gcp.nodes)
    assert any(change.changes_address for change in sync(gcp, plugin, new).changes)
    assert len(plugin.finalizers[new.uid]) == 1
    plugin.delete(new)
    assert gcp.snapshot() == {}


@both_kinds
def test_members_follow_the_nodes_and_are_added_first(gcp, plugin, kind):
    plugin.ensure(web(kind), gcp.nodes)
    start = len(gcp.writes)
    fresh = gcp.add_instance("node-9")
    fresh.name = "node-9.c.lab.internal"
    sync(gcp, plugin, web(kind), [fresh, *gcp.nodes[1:]])
    assert [each.split(".")[1].rstrip("s") for each in actions(gcp, start)] == [
        "addInstance",
        "removeInstance",
    ]
    sync(gcp, plugin, web(kind), gcp.nodes[:1])
    sync(gcp, plugin, web(kind), [])


@both_kinds
def test_an_undecided_node_stays_where_it_is_and_joins_nothing(gcp, plugin, kind):
    plugin.ensure(web(kind), gcp.nodes[:2])
    gcp.nodes[1].undecided = gcp.nodes[2].undecided = True
    with no_writes(gcp):
        plugin.ensure(web(kind), gcp.nodes)


@both_kinds
def test_nodes_that_cannot_be_found(gcp, plugin, kind):
    gone = objects.node("gone", f"gce://{PROJECT}/{ZONES[0]}/gone")
    abroad = gcp.add_instance("node-eu", "europe-west1-b")
    answer = plugin.ensure(web(kind), [*gcp.nodes, gone, abroad])
    assert_serves(gcp, web(kind), gcp.nodes)
    assert "node-eu" in answer.warnings[0]
    with no_writes(gcp):
        assert "no Node has an instance" in plugin.ensure_once(web(kind), [gone]).result.message


@both_kinds
def test_a_large_cluster(gcp, plugin, kind):
    nodes = [gcp.add_instance(f"node-x{n:04}") for n in range(1300)]
    plugin.ensure(web(kind), nodes)
    assert len(members_of(gcp, web(kind))) == {"external": 1300, "internal": 1000}[kind]
    assert len(gcp.calls) < 60


@both_kinds
def test_services_that_come_and_go_together_share_safely(gcp, plugin, kind):
    shared = {SHARE: "true"} if kind == "internal" else {}
    old, new = (
        [web(kind, f"{age}-{n}", shared if n % 2 else {}) for n in range(5)] for age in "ab"
    )
    with ThreadPoolExecutor(10) as pool:
        list(pool.map(lambda each: plugin.ensure(each, gcp.nodes), old))
        jobs = [pool.submit(plugin.delete, each) for each in old]
        jobs += [pool.submit(plugin.ensure, each, gcp.nodes) for each in new]
        for job in jobs:
            job.result()
        for each in new:
            assert_serves(gcp, each, gcp.nodes)
        list(pool.map(plugin.delete, new))
    assert gcp.snapshot() == {}


@both_kinds
@pytest.mark.parametrize("may_list", [True, False])
def test_what_is_shared_goes_with_its_last_user(gcp, plugin, kind, may_list):
    if not may_list:
        listed = ("targetPools", "regionBackendServices", "forwardingRules")
        gcp.denied = {f"compute.{each}.list" for each in listed}
    shared = {SHARE: "true"} if kind == "internal" else {}
    first, second, local = web(kind, "a", shared), web(kind, "b", shared), web(kind, "c", **LOCAL)
    for each in (first, second, local):
        plugin.ensure(each, gcp.nodes)
    check_settled(gcp, plugin, plugin.ensuring(local, gcp.nodes))
    plugin.delete(first)
    assert_serves(gcp, second, gcp.nodes)
    plugin.delete(second)
    assert_serves(gcp, local, gcp.nodes)
    assert [path for path in gcp.snapshot() if f"k8s-{CLUSTER_ID}" in path] == []
    plugin.delete(local)
    assert gcp.snapshot() == {}


@pytest.mark.parametrize(
    ("kind", "permission", "changed"),
    [
        ("external", "targetPools.removeHealthCheck", LOCAL),
        ("external", "targetPools.addHealthCheck", LOCAL),
        ("internal", "forwardingRules.update", {"annotations": {GLOBAL_ACCESS: "true"}}),
    ],
)
def test_a_change_in_place_that_is_denied_falls_back(gcp, plugin, kind, permission, changed):
    gcp.denied = {f"compute.{permission}"}
    first = plugin.ensure(web(kind), gcp.nodes)
    answer = plugin.ensure(web(kind, **changed), gcp.nodes)
    assert permission in answer.warnings[0]
    assert first.ingress == [assert_serves(gcp, web(kind, **changed), gcp.nodes)]
    check_settled(gcp, plugin, plugin.ensuring(web(kind, **changed), gcp.nodes))


@both_kinds
def test_the_users_address_is_used_and_never_released(gcp, plugin, kind):
    place = {"addressType": "INTERNAL", "subnetwork": f"{gcp.subnets}/nodes"}
    mine = gcp.create("addresses", "mine", **(place if kind == "internal" else {}))["address"]
    before = gcp.snapshot()
    plugin.ensure(web(kind), gcp.nodes)
    for fields in ({"load_balancer_ip": mine}, {}, UDP):
        assert sync(gcp, plugin, web(kind, **fields)).ingress == [mine]
    # Even a rule that was deleted behind our back comes back there.
    gcp.delete(rule_of(gcp, web(kind)))
    assert sync(gcp, plugin, web(kind)).ingress == [mine]
    plugin.delete(web(kind))
    assert gcp.snapshot() == before


@both_kinds
def test_an_address_in_use_is_refused_before_the_rule_is_deleted(gcp, plugin, kind):
    place = {"addressType": "INTERNAL", "subnetwork": f"{gcp.subnets}/nodes"}
    mine = gcp.create("addresses", "mine", **(place if kind == "internal" else {}))["address"]
    plugin.ensure(web(kind, "first", load_balancer_ip=mine), gcp.nodes)
    plugin.ensure(web(kind), gcp.nodes)
    with no_writes(gcp):
        answer = plugin.ensure_once(web(kind, load_balancer_ip=mine), gcp.nodes)
    assert f"{mine} is in use by" in answer.result.message
    if kind == "external":
        assert sync(gcp, plugin, web(kind, load_balancer_ip=mine, ports=[81])).ingress == [mine]


def test_an_internal_address_need_not_be_reserved(gcp, plugin):
    assert sync(gcp, plugin, web("internal", load_balancer_ip="10.128.9.9")).ingress == [
        "10.128.9.9"
    ]


@both_kinds
def test_the_operators_settings_stay_and_drift_is_repaired(gcp, plugin, kind):
    service = web(kind, **LOCAL)
    plugin.ensure(service, gcp.nodes)
    backend = backend_of(gcp, service)
    gcp.compute.get(path_of(backend["healthChecks"][0]))["checkIntervalSec"] = 30
    if kind == "internal":
        backend |= {"logConfig": {"enable": True}, "description": "drifted"}
    firewall = gcp.named("firewalls")[f"k8s-fw-{name_of(service)}"]
    firewall |= {"targetTags": ["old"], "logConfig": {"enable": True}}

    sync(gcp, plugin, web(kind, health_check_node_port=32001, **LOCAL))
    assert gcp.compute.get(path_of(backend["healthChecks"][0]))["checkIntervalSec"] == 30
    assert ("logConfig" in backend_of(gcp, service)) == (kind == "internal")
    firewall = gcp.named("firewalls")[firewall["name"]]
    assert firewall["logConfig"] == {"enable": True}
    assert firewall["targetTags"] == {"external": ["node", "old"], "internal": ["node"]}[kind]


def test_a_pool_with_no_check_and_a_leftover_address_are_left_alone(gcp, plugin):
    service = web("external")
    (address,) = plugin.ensure(service, gcp.nodes).ingress
    del backend_of(gcp, service)["healthChecks"]
    gcp.delete(gcp.named("httpHealthChecks")[f"k8s-{CLUSTER_ID}-node"])
    gcp.create("addresses", name_of(service), address=address)
    check_settled(gcp, plugin, plugin.ensuring(service, gcp.nodes))
    assert plugin.ensure(web("external", **UDP), gcp.nodes).ingress == [address]
    assert gcp.named("addresses") == {}


def test_an_early_releases_firewall_rule_is_removed(gcp, plugin):
    service = web("internal")
    gcp.create(
        "firewalls",
        name_of(service),
        "global",
        network=gcp.network,
        allowed=[{"IPProtocol": "tcp"}],
    )
    sync(gcp, plugin, service)
    assert name_of(service) not in gcp.named("firewalls")


def test_no_firewall_rule_is_made_without_targets(gcp, start_plugin):
    nodes = [*gcp.nodes, gcp.add_instance("bare", tags={"items": ["ssh"]})]
    plugin = start_plugin()
    plugin.ensure_once(web("external"), nodes)
    with no_writes(gcp):
        message = plugin.ensure_once(web("external"), nodes).result.message
    assert "bare; set node-tags" in message
    start_plugin("node-tags = k8s", "node-tags = web").ensure(web("external"), nodes)
    assert [each["targetTags"] for each in gcp.named("firewalls").values()] == [["k8s", "web"]] * 2


def test_the_deny_rule(gcp, start_plugin):
    service = web("external")
    start_plugin().ensure(service, gcp.nodes)
    plain = gcp.snapshot()
    sync(gcp, start_plugin(args=["--enable-l4-deny-firewall"]), service)
    denial = gcp.named("firewalls")[f"k8s-fw-{name_of(service)}-deny"]
    assert denial["destinationRanges"] == [rule_of(gcp, service)["IPAddress"]]
    assert denial["denied"] == [{"IPProtocol": "all"}]
    assert sync(gcp, start_plugin(), service).changes == []
    sync(gcp, start_plugin(args=["--enable-l4-deny-firewall-rollback-cleanup"]), service)
    assert gcp.snapshot().keys() == plain.keys()

    start_plugin(args=["--enable-l4-deny-firewall"]).ensure(service, gcp.nodes)
    start_plugin().delete(service)
    assert gcp.snapshot() == {}


@both_kinds
def test_flags_for_annotations_and_health_check_sources(gcp, start_plugin, kind):
    flags = ["--enable-l4-lb-annotations", "--cloud-provider-gce-lb-src-cidrs=192.0.2.0/24"]
    answer = start_plugin(args=flags).ensure(web(kind), gcp.nodes)
    key = {"external": "target-pool", "internal": "backend-service"}[kind]
    assert answer.result.update.set_annotations == {f"networking.gke.io/{key}": name_of(web(kind))}
    assert admitted(gcp, answer.ingress[0], "tcp", 10256) == {"192.0.2.0/24"}


@both_kinds
def test_shared_vpc_asks_the_administrator_for_firewall_rules(gcp, start_plugin, kind):
    gcp.reset(HOST_PROJECT)
    plugin = start_plugin()
    gcp.denied = {"compute.firewalls.create"}
    answer = plugin.ensure(web(kind, ports=[80, 443]), gcp.nodes)
    command = (
        f"create k8s-fw-{name_of(web(kind))} --project {HOST_PROJECT} --network vpc "
        "--allow tcp:80,tcp:443 --source-ranges 0.0.0.0/0 "
        f"--destination-ranges {answer.ingress[0]} --target-tags node"
    )
    assert [(e.reason, e.warning) for e in answer.events] == [
        ("LoadBalancerManualChange", False)
    ] * 2
    assert command in answer.events[1].message

    gcp.denied, gcp.compute.quotas = set(), {"firewalls": 0}
    answer = plugin.ensure_once(web(kind), gcp.nodes)
    assert (answer.result.failure_kind, answer.events) == (pb.FAILURE_KIND_THROTTLED, [])
    gcp.compute.quotas = {}
    sync(gcp, plugin, web(kind))
    assert all(f"/{HOST_PROJECT}/" in each["selfLink"] for each in gcp.named("firewalls").values())


@pytest.mark.parametrize("established", [False, True])
@pytest.mark.parametrize("in_operation", [False, True])
def test_nodes_that_no_group_can_take_hold_up_nobody(gcp, plugin, established, in_operation):
    gcp.errors_in_operations = in_operation
    claimed, apart = (
        gcp.add_instance("node-claimed"),
        gcp.add_instance("node-apart", subnet="other"),
    )
    group = gcp.create("instanceGroups", "theirs", f"zones/{ZONES[0]}")["selfLink"]
    gcp.compute.members[path_of(group)] = [gcp.named("instances")["node-claimed"]["selfLink"]]
    gcp.create("backendServices", "theirs", backends=[{"group": group}])
    if established:
        plugin.ensure(web("internal"), gcp.nodes[1:])
        plugin.ensure(web("internal"), gcp.nodes)
    good = [*gcp.nodes, gcp.add_instance("node-new")]
    answer = plugin.ensure(web("internal"), [*good, claimed, apart])
    assert_serves(gcp, web("internal"), good)
    assert "node-apart" in answer.warnings[0]
    assert "node-claimed" in answer.warnings[1]


def test_groups_may_be_another_controllers(gcp, start_plugin):
    theirs = gcp.create("instanceGroups", f"k8s-ig--{CLUSTER_ID}-2", f"zones/{ZONES[1]}")
    before = gcp.snapshot()
    plugin = start_plugin("alpha-features = SkipIGsManagement")
    plugin.ensure(web("internal"), gcp.nodes)
    assert [e["group"] for e in backend_of(gcp, web("internal"))["backends"]] == [
        theirs["selfLink"]
    ]
    plugin.delete(web("internal"))
    assert gcp.snapshot() == before


@pytest.mark.parametrize("mode", ["auto", "custom", "legacy"])
def test_the_subnet_is_found_without_the_config(gcp, start_plugin, mode):
    nodes = [gcp.add_instance("node-9", subnet="other")]
    settings = {"auto": {"autoCreateSubnetworks": True}, "legacy": {"IPv4Range": "10.240.0.0/16"}}
    gcp.named("networks")["vpc"] |= settings.get(mode, {})
    plugin = start_plugin("subnetwork-name =")
    service = web("internal", annotations={GLOBAL_ACCESS: "true"})
    answer = sync(gcp, plugin, service, nodes)
    subnet = {"auto": f"{LINKS}{gcp.subnets}/nodes", "custom": f"{LINKS}{gcp.subnets}/other"}
    assert rule_of(gcp, service).get("subnetwork") == subnet.get(mode)
    assert [e.reason for e in answer.events] == ["ILBOptionsIgnored"] * (mode == "legacy")
    assert sync(gcp, plugin, web("internal", **UDP), gcp.nodes).ingress == answer.ingress


def test_the_clusters_id(gcp, plugin):
    plugin.cluster_id = {"provider-uid": "abc"}
    with no_writes(gcp):
        assert (
            "ingress-uid has no key uid"
            in plugin.ensure_once(web("external"), gcp.nodes).result.message
        )
    plugin.cluster_id["uid"] = "def"
    plugin.ensure(web("external"), gcp.nodes)
    assert list(gcp.named("httpHealthChecks")) == ["k8s-abc-node"]
