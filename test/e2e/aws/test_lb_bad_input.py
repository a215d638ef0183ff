"""A mistake in a Service fails before any write, and the message says what to change."""

import pytest

from clouds.aws.balancer_rules import CERTIFICATE
from clouds.core.checks import no_writes
from clouds.core.objects import port
from e2e.aws.kinds import ALB, CLASSIC, NLB, NLB_CLASSED, PREFIX, SOURCE_RANGES, spelled_out
from harness.stubs import pb

UDP = {"ports": [port(53, protocol="UDP")]}

# The kind, the annotation, its value, and words for the values allowed.
BAD_VALUES = [
    (CLASSIC, "access-log-enabled", "yes", "true false"),
    (NLB, "access-log-enabled", "yes", "true false"),
    (CLASSIC, "connection-draining-enabled", "on", "true false"),
    (CLASSIC, "cross-zone-load-balancing-enabled", "tRuE", "true false"),
    (NLB, "cross-zone-load-balancing-enabled", "enabled", "true false"),
    (CLASSIC, "access-log-emit-interval", "10", "5 60"),
    (CLASSIC, "connection-draining-timeout", "5m", "integer"),
    (CLASSIC, "connection-idle-timeout", "0", "1"),
    (CLASSIC, "connection-idle-timeout", "4294967356", "1"),
    (CLASSIC, "proxy-protocol", "true", "*"),
    (CLASSIC, "healthcheck-protocol", "udp", "tcp http https ssl"),
    (NLB, "healthcheck-protocol", "ssl", "tcp http https"),
    (ALB, "healthcheck-protocol", "tcp", "http https"),
    (CLASSIC, "healthcheck-port", "http", "traffic-port"),
    (NLB, "healthcheck-port", "65536", "65535"),
    (CLASSIC, "healthcheck-interval", "", "5 300"),
    (NLB, "healthcheck-interval", "301", "5 300"),
    (CLASSIC, "healthcheck-timeout", "61", "2 60"),
    (CLASSIC, "healthcheck-timeout", "10", "interval"),
    (NLB, "healthcheck-timeout", "121", "2 120"),
    (CLASSIC, "healthcheck-healthy-threshold", "1", "2 10"),
    (NLB, "healthcheck-unhealthy-threshold", "11", "2 10"),
    (NLB, "target-group-attributes", "stickiness.enabled=true", "proxy_protocol_v2.enabled"),
    (NLB, "target-group-attributes", "proxy_protocol_v2.enabled=True", "true false"),
    (CLASSIC, "target-group-attributes", "proxy_protocol_v2.enabled=true", "nlb"),
    (CLASSIC, "connection-idle-timeout", "4001", "4000"),
    (CLASSIC, "subnets", "", ""),
    (CLASSIC, "extra-security-groups", "web-servers", "sg-"),
    (NLB, "extra-security-groups", "sg-1 sg-2", "sg-"),
    (NLB_CLASSED, "security-groups", "web-servers", "sg-"),
    (NLB_CLASSED, "eip-allocations", "192.0.2.1,192.0.2.2,192.0.2.3", "eipalloc-"),
    (ALB, "ssl-cert", f"{CERTIFICATE}, {CERTIFICATE}", "one"),
    (NLB, "eip-allocations", "eipalloc-1", "3"),
    (NLB, "private-ipv4-addresses", "10.0.0.9,10.0.1.9", "3"),
    (NLB_CLASSED, "nlb-target-type", "pod", "instance ip"),
    (ALB, "eip-allocations", "eipalloc-1,eipalloc-2,eipalloc-3", ""),
    (ALB, "private-ipv4-addresses", "10.0.0.9,10.0.1.9,10.0.2.9", ""),
    (ALB, "proxy-protocol", "*", ""),
    (NLB, SOURCE_RANGES, "192.0.2.0/24,office", "cidr"),
]


def refusal(aws, plugin, service):
    with no_writes(aws):
        result = plugin.ensure_once(service, aws.account.nodes).result
    assert result.outcome == pb.OUTCOME_FAILED, result
    assert result.failure_kind == pb.FAILURE_KIND_INVALID_INPUT, result
    return result.message


@pytest.mark.parametrize(("kind", "name", "value", "allowed"), BAD_VALUES, ids=str)
def test_a_bad_value(aws, plugin, kind, name, value, allowed):
    message = refusal(aws, plugin, kind.service({name: value}))
    (key,) = spelled_out({name: value})
    assert key in message
    rest = message.replace(key, "").lower()
    assert [word for word in allowed.split() if word not in rest] == [], message


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("security-groups", "0.0.0.0/0"),
        ("security-groups", "pl-0123abcd"),
        ("ssl-cert", "example.com"),
    ],
)
def test_a_bad_id_neither_opens_the_nodes_nor_costs_a_listener(aws, account, plugin, name, value):
    plugin.ensure(CLASSIC.service(), account.nodes)
    assert PREFIX + name in refusal(aws, plugin, CLASSIC.service({name: value}))


def test_a_classic_may_idle_as_long_as_the_user_guide_says(account, plugin):
    # A dry run, since the simulator holds requests to the API's model, which stops at 3600.
    web = CLASSIC.service({"connection-idle-timeout": "4000"})
    changes = plugin.ensure_once(web, account.nodes, dry_run=True).changes
    assert "4000" in [field.to for change in changes for field in change.fields]


def test_ids_that_have_no_effect_are_not_checked(account, plugin):
    unused = {"security-groups": "web-servers", "ssl-cert": "none", "ssl-ports": "443"}
    (warning,) = plugin.ensure(NLB.service(unused), account.nodes).warnings
    assert f"{PREFIX}security-groups has no effect" in warning


def test_space_around_a_certificate_is_dropped(aws, account, plugin):
    plugin.ensure(CLASSIC.service({"ssl-cert": CERTIFICATE}), account.nodes)
    with no_writes(aws):
        plugin.ensure(CLASSIC.service({"ssl-cert": f" {CERTIFICATE}\n"}), account.nodes)


def test_a_bad_backend_protocol_on_a_secure_port(aws, plugin):
    web = CLASSIC.service({"ssl-cert": CERTIFICATE, "backend-protocol": "grpc"})
    message = refusal(aws, plugin, web)
    assert all(word in message for word in (f"{PREFIX}backend-protocol", "https", "ssl", "tcp"))


def test_udp_must_preserve_the_clients_address(aws, plugin):
    web = NLB.service({"target-group-attributes": "preserve_client_ip.enabled=false"}, **UDP)
    assert "UDP" in refusal(aws, plugin, web)


def test_all_mistakes_are_named_and_no_good_change_is_made(aws, account, plugin):
    plugin.ensure(CLASSIC.service(), account.nodes)
    mistakes = {"healthcheck-interval": "1", "access-log-enabled": "yes", "proxy-protocol": "v2"}
    message = refusal(aws, plugin, CLASSIC.service(mistakes, ports=[80, 443]))
    assert [key for key in spelled_out(mistakes) if key not in message] == []


def test_a_bad_annotation_does_not_stop_a_delete(aws, account, plugin, kind):
    empty = aws.snapshot()
    plugin.ensure(kind.service(), account.nodes)
    plugin.delete(kind.service({"healthcheck-interval": "never", "subnets": ""}))
    assert aws.snapshot() == empty


@pytest.mark.parametrize(
    ("kind", "fields", "word"),
    [
        (CLASSIC, {"session_affinity": "ClientIP"}, "ClientIP"),
        (NLB, {"load_balancer_ip": "192.0.2.1"}, "loadBalancerIP"),
        (NLB, {"load_balancer_source_ranges": ["192.0.2.0/33"]}, "192.0.2.0/33"),
        (CLASSIC, {"ports": []}, "port"),
        (NLB, {"ports": [port(80, 0)]}, "port"),
        (CLASSIC, UDP, "UDP"),
        (ALB, UDP, "UDP"),
        (NLB, {"ports": [port(80, protocol="SCTP")]}, "SCTP"),
        (NLB, {"ports": [port(53), port(53, 31053, "UDP")]}, "53"),
    ],
    ids=lambda each: min(each) if isinstance(each, dict) else str(each),
)
def test_a_spec_that_cannot_be_served(aws, plugin, kind, fields, word):
    assert word in refusal(aws, plugin, kind.service(**fields))


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        (f"{PREFIX}interal", "internal"),
        (f"{PREFIX}SSL-cert", "ssl-cert"),
        (f"{PREFIX}health-check-path", "healthcheck-path"),
        ("service.kubernetes.io/aws-load-balancer-type", "type"),
        ("service.beta.kubernetes.io/aws-loadbalancer-internal", "internal"),
    ],
)
def test_a_near_miss_gets_a_suggestion(account, plugin, written, meant):
    # No failure: upstream ignores it, so a Service that works today may carry it.
    (warning,) = plugin.ensure(CLASSIC.service({written: "true"}), account.nodes).warnings
    before, _, after = warning.lower().partition("did you mean")
    assert written.lower() in before
    assert PREFIX + meant in after


def test_other_tools_annotations_get_no_event(account, plugin):
    others = {"external-dns.alpha.kubernetes.io/hostname": "a.example", "prometheus.io/port": "1"}
    assert plugin.ensure(CLASSIC.service(others), account.nodes).events == []
