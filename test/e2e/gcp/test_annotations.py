"""What each annotation does, and what bad input gets."""

import json

import pytest

from clouds.core import objects
from clouds.core.checks import check_dry_run, check_settled, no_writes
from clouds.gcp.simulator import CLUSTER_ID
from e2e.gcp.balancers import (
    GLOBAL_ACCESS,
    KINDS,
    LOCAL,
    SHARE,
    SUBNET,
    TIER,
    TYPE,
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

OLD_TYPE = "cloud.google.com/load-balancer-type"
OLD_SHARE = "cloud.google.com/load-balancer-backend-share"
RBS = "cloud.google.com/l4-rbs"
RANGES = "service.beta.kubernetes.io/load-balancer-source-ranges"
CLASS = "networking.gke.io/l4-regional-{}-legacy"
HOSTILE = "a\"b'\n&c=../../d"


@pytest.mark.parametrize(
    ("annotations", "class_name", "scheme", "events"),
    [
        ({TYPE: "Internal"}, "", "INTERNAL", []),
        ({OLD_TYPE: "internal"}, "", "INTERNAL", []),
        ({TYPE: "External", OLD_TYPE: "Internal"}, "", "EXTERNAL", []),
        ({}, CLASS.format("internal"), "INTERNAL", []),
        ({TYPE: "Internal"}, CLASS.format("external"), "EXTERNAL", ["ConflictingConfiguration"]),
    ],
)
def test_the_kind(gcp, plugin, annotations, class_name, scheme, events):
    service = objects.service(annotations=annotations, load_balancer_class=class_name)
    answer = plugin.ensure(service, gcp.nodes)
    assert rule_of(gcp, service)["loadBalancingScheme"] == scheme
    assert sorted({event.reason for event in answer.events}) == events


def test_the_subnet(gcp, plugin):
    for annotations, prefix in (({}, "10.128."), ({SUBNET: "other"}, "10.10."), ({}, "10.128.")):
        service = web("internal", annotations=annotations)
        check_dry_run(gcp, plugin.ensuring(service, gcp.nodes))
        assert assert_serves(gcp, service, gcp.nodes).startswith(prefix)
        assert gcp.named("addresses") == {}


def test_global_access_is_switched_in_place(gcp, plugin):
    plugin.ensure(web("internal", annotations={GLOBAL_ACCESS: "true"}), gcp.nodes)
    assert rule_of(gcp, web("internal"))["allowGlobalAccess"]
    start = len(gcp.writes)
    plugin.ensure(web("internal", annotations={GLOBAL_ACCESS: "false"}), gcp.nodes)
    assert "allowGlobalAccess" not in rule_of(gcp, web("internal"))
    assert actions(gcp, start) == ["forwardingRules.patch"]


@pytest.mark.parametrize("key", [SHARE, OLD_SHARE])
def test_sharing_a_backend_service(gcp, plugin, key):
    shared = f"k8s-{CLUSTER_ID}-internal-tcp-nmv1-"
    for fields, name in (
        ({}, shared + "6eef6648406c333a"),
        ({"session_affinity": "ClientIP"}, shared + "1668fd70f588116e"),
        (LOCAL, name_of(web("internal"))),
    ):
        service = web("internal", annotations={key: "true"}, **fields)
        check_dry_run(gcp, plugin.ensuring(service, gcp.nodes))
        assert_serves(gcp, service, gcp.nodes)
        assert list(gcp.named("backendServices")) == [name]


def test_the_network_tier(gcp, plugin):
    def ensure(annotations, **fields):
        service = web("external", annotations=annotations, **fields)
        plugin.ensure(service, gcp.nodes)
        return assert_serves(gcp, service, gcp.nodes), rule_of(gcp, service)["networkTier"]

    premium, standard = ensure({}), ensure({TIER: "Standard"})
    assert (premium[1], standard[1]) == ("PREMIUM", "STANDARD")
    assert premium[0] != standard[0]
    assert ensure({}, ports=[81]) == standard
    assert ensure({TIER: "Premium"})[1] == "PREMIUM"


@pytest.mark.parametrize("kind", KINDS)
def test_source_ranges_and_dual_stack(gcp, plugin, kind):
    annotations = {RANGES: " 10.0.0.1/8, fd00::/8"}
    answer = plugin.ensure(
        web(kind, annotations=annotations, ip_families=["IPv6", "IPv4"]), gcp.nodes
    )
    assert admitted(gcp, answer.ingress[0], "tcp", 80) == {"10.0.0.0/8"}
    assert "IPv4 address only" in answer.warnings[0]


@pytest.mark.parametrize(
    ("kind", "key", "value"),
    [
        ("external", "cloud.google.com/backend-config", '{"default": "config"}'),
        ("internal", "cloud.google.com/backend-config", "not even JSON"),
        ("external", "networking.gke.io/weighted-load-balancing", "pods-per-node"),
        ("external", "networking.gke.io/load-balancer-subnet", "other"),
        ("external", "networking.gke.io/l4-strong-session-affinity", "enabled"),
        ("external", "networking.gke.io/load-balancer-typ", "Internal"),
        ("external", SUBNET, "other"),
        ("external", RBS, "enabled"),
        ("internal", TIER, "Standard"),
        # The predecessor reads these as the default, and what it built must stay.
        ("external", TYPE, "INTERNAL"),
        ("internal", GLOBAL_ACCESS, "True"),
    ],
)
def test_an_annotation_with_no_effect_gets_one_event(gcp, plugin, kind, key, value):
    plugin.ensure(web(kind), gcp.nodes)
    with no_writes(gcp):
        (warning,) = plugin.ensure(web(kind, annotations={key: value}), gcp.nodes).warnings
    assert warning.startswith(f"annotation {key} ")
    assert "no effect" in warning


BAD = [
    ("external", {TYPE: "INTERNAL"}, {}, f'annotation {TYPE}: "INTERNAL" must be one of'),
    ("external", {TIER: "standard"}, {}, f'annotation {TIER}: "standard" must be one of'),
    ("internal", {GLOBAL_ACCESS: "yes"}, {}, f'annotation {GLOBAL_ACCESS}: "yes" must be true or'),
    ("internal", {SHARE: "1", SUBNET: "A"}, {}, "with a letter; annotation alpha.cloud.google.com"),
    ("internal", {SUBNET: HOSTILE}, {}, '\\n&c=../../d" must be a name'),
    (
        "internal",
        {SUBNET: "nowhere"},
        {},
        f"annotation {SUBNET}: network vpc has no subnet nowhere",
    ),
    ("external", {RANGES: "10.0.0.0"}, {}, f"annotation {RANGES}: "),
    ("external", {RANGES: "fd00::/8"}, {}, "must include one of IPv4"),
    ("external", {}, {"ip_families": ["IPv6"]}, "spec.ipFamilies"),
    ("external", {}, {"ports": [objects.port(9, protocol="SCTP")]}, '"SCTP" is not supported'),
    ("external", {}, {"load_balancer_ip": HOSTILE}, "is not an IPv4 address"),
    ("external", {}, {"load_balancer_ip": "192.0.2.1"}, "is neither reserved"),
    ("external", {}, {"load_balancer_ip": "198.18.0.100"}, "is in the STANDARD tier"),
    ("internal", {}, {"load_balancer_ip": "198.18.0.100"}, "is outside subnet nodes"),
]


def test_bad_input_is_refused_before_any_write(gcp, plugin):
    gcp.create("addresses", "cheap", networkTier="STANDARD")
    for kind, annotations, fields, message in BAD:
        plugin.forget_services()
        service = web(kind, annotations=annotations, **fields)
        answer = plugin.ensure_once(service, gcp.nodes)
        answer = plugin.ensure_once(service, gcp.nodes) if answer.pending else answer
        assert message in answer.result.message
        assert answer.result.failure_kind == pb.FAILURE_KIND_INVALID_INPUT
    assert gcp.writes == []


def test_a_slip_never_makes_an_internal_load_balancer_public(gcp, plugin):
    plugin.ensure(web("internal"), gcp.nodes)
    with no_writes(gcp):
        assert not plugin.ensure_once(
            web("internal", annotations={TYPE: "Internl"}), gcp.nodes
        ).done


@pytest.mark.parametrize("kind", KINDS)
def test_mixed_protocols_fail_but_members_still_follow(gcp, plugin, kind):
    plugin.ensure(web(kind), gcp.nodes)
    answer = plugin.ensure_once(
        web(kind, ports=[80, objects.port(53, protocol="UDP")]), gcp.nodes[:2]
    )
    assert answer.result.failure_kind == pb.FAILURE_KIND_INVALID_INPUT
    (condition,) = answer.result.update.set_conditions
    assert condition.reason == "LoadBalancerMixedProtocolNotSupported"
    assert members_of(gcp, web(kind)) == ["node-0", "node-1"]
    mended = plugin.ensure(web(kind, conditions=[condition]), gcp.nodes)
    assert mended.result.update.remove_conditions == ["LoadBalancerPortsError"]


@pytest.mark.parametrize("kind", KINDS)
def test_names_stay_text(gcp, plugin, kind):
    service = web(kind, HOSTILE)
    plugin.ensure(
        service, [*gcp.nodes, objects.node(HOSTILE), objects.node("x", f"gce://{HOSTILE}")]
    )
    described = json.loads(backend_of(gcp, service)["description"])
    assert described["kubernetes.io/service-name"] == f"default/{HOSTILE}"
    check_settled(gcp, plugin, plugin.ensuring(service, gcp.nodes))
    assert not plugin.get_load_balancer(web(kind, uid=HOSTILE)).exists
    assert gcp.calls[-1].params["parsed"].parts[-1] == f"a{HOSTILE}"


@pytest.mark.parametrize(
    ("kind", "fields", "lines", "args"),
    [
        ("external", {"annotations": {RBS: "enabled"}}, [], []),
        ("external", {"finalizers": ["gke.networking.io/l4-netlb-v3"]}, [], []),
        ("external", {}, [], ["--enable-rbs-default-l4-netlb"]),
        ("internal", {"finalizers": ["gke.networking.io/l4-ilb-v2"]}, [], []),
        ("internal", {}, ["alpha-features = ILBSubsets"], []),
    ],
)
def test_a_new_service_may_be_another_controllers(gcp, start_plugin, kind, fields, lines, args):
    service = web(kind, **fields)
    gcp.create("addresses", name_of(service))
    plugin = start_plugin(*lines, args=args)
    assert plugin.ensure_once(service, gcp.nodes).result.outcome == pb.OUTCOME_IMPLEMENTED_ELSEWHERE
    plugin.delete(service)
    assert gcp.writes == []


def test_another_controllers_rule_is_never_touched(gcp, plugin):
    service = web("external")
    backend = gcp.create("backendServices", "theirs", protocol="TCP")["selfLink"]
    gcp.create(
        "forwardingRules", name_of(service), IPProtocol="TCP", ports=["80"], backendService=backend
    )
    for finalizers in (set(), {"gke.networking.io/l4-netlb-v1"}):
        plugin.finalizers[service.uid] = finalizers
        assert (
            plugin.ensure_once(service, gcp.nodes).result.outcome
            == pb.OUTCOME_IMPLEMENTED_ELSEWHERE
        )
        plugin.delete(service)
    assert gcp.writes == []
