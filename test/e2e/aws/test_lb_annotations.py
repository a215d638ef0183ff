"""The effect of every annotation, on a new load balancer and on one that exists."""

from collections.abc import Callable
from dataclasses import dataclass, field

import pytest

from clouds.aws.balancer_rules import CERTIFICATE
from clouds.aws.view import Classic
from clouds.core.checks import check_dry_run, no_writes
from e2e.aws.kinds import (
    ALB,
    CLASSIC,
    NLB,
    NLB_CLASSED,
    NLB_IP,
    PODS,
    RECONCILE_DRIFT,
    SOURCE_RANGES,
    Kind,
    add_pods,
    forwarding,
    group_name,
    seen,
    spelled_out,
)

SSL_POLICY = "ELBSecurityPolicy-TLS-1-2-2017-01"
TLS = {"ssl-cert": CERTIFICATE}
HTTP_PROBE = {"healthcheck-protocol": "HTTP"}
BUCKET = {"access-log-s3-bucket-name": "logs"}
LOGGING = BUCKET | {"access-log-enabled": "true"}
BOTH_PORTS = {"ports": [80, 443]}
LOCAL = {"external_traffic_policy": "Local"}


@dataclass
class Case:
    """With `beside` alone, `read` gives something else. Braces name what `Scene` holds."""

    name: str
    kind: Kind
    value: str
    read: Callable
    expected: object
    beside: dict = field(default_factory=dict)
    fields: dict = field(default_factory=dict)
    creation_only: bool = False
    config: str = ""

    def __str__(self):
        return f"{self.name.rpartition('/')[2]}-{self.kind}-{self.value[:12]}"


class Scene:
    """The resources that annotations name, and the load balancer as it was last read."""

    def __init__(self, aws):
        self.aws, self.account = aws, aws.account
        self.own, self.extra = self.account.add_group("own"), self.account.add_group("extra")
        self.eips = [aws.ec2.allocate_address(Domain="vpc")["AllocationId"] for _ in range(2)]
        self.public, self.private = self.account.public_subnets, self.account.private_subnets
        add_pods(self.account)
        labels = [{"role": "edge", "gpu": "a100"}, {"role": "edge"}, {"role": "db", "gpu": ""}]
        pairs = zip(self.account.instances, labels, strict=True)
        self.nodes = [instance.node(labels=each) for instance, each in pairs]

    def look(self, service):
        self.service, self.lb = service, seen(self.aws, service)
        return self

    @property
    def group(self):
        return self.lb.listeners[80].group

    @property
    def managed(self):
        return self.aws.view.groups()[group_name(self.service)]


def health(key):
    return lambda s: s.lb.health[key] if isinstance(s.lb, Classic) else s.group.health.get(key)


def attribute(key, member=None):
    return lambda s: s.lb.attributes[key].get(member) if member else s.lb.attributes[key]


def protocols(scene):
    """Front and back, for each port."""
    return [
        f"{each.protocol}/{getattr(each, 'instance_protocol', None) or each.group.protocol}"
        for _, each in sorted(scene.lb.listeners.items())
    ]


def backends(scene):
    return sorted(target for target, _ in forwarding(scene.lb)[80])


def added_tags(scene):
    """Those that the load balancer and each of its parts have."""
    parts = [scene.lb]
    if not isinstance(scene.lb, Classic):
        parts += [scene.lb.listeners[80], scene.group]
    shared = set.intersection(*(set(part.tags.items()) for part in parts))
    return {key: value for key, value in shared if "service-name" not in key}


def certificate(scene):
    return scene.lb.listeners[80].certificate


def listener_policies(scene):
    return {name: scene.lb.policies[name] for name in scene.lb.listeners[80].policies}


def backend_policies(scene):
    ports = scene.lb.backend_policies.items()
    return {port: {name: scene.lb.policies[name] for name in names} for port, names in ports}


def first_instance(scene):
    return [scene.account.instances[0].id]


TAGS = " team=a b,bare, kubernetes.io/cluster/c1=shared,team=last=cut"
TAGGED = {"team": "last", "bare": "", "kubernetes.io/cluster/c1": "owned"}
PROXY = {"k8s-proxyprotocol-enabled": ("ProxyProtocolPolicyType", {"ProxyProtocol": "true"})}
NEGOTIATION = {
    f"k8s-SSLNegotiationPolicy-{SSL_POLICY}": (
        "SSLNegotiationPolicyType",
        {"Reference-Security-Policy": SSL_POLICY},
    )
}
ONCE = {"creation_only": True}

# fmt: off
CASES = [
    Case("type", CLASSIC, "nlb", lambda s: getattr(s.lb, "type", "classic"), "network", **ONCE),
    Case("nlb-target-type", NLB_CLASSED, "ip", backends, sorted(PODS), **ONCE),
    *(
        Case("internal", kind, value, lambda s: (s.lb.scheme, set(s.lb.subnets)),
             lambda s: ("internal", set(s.private)), **ONCE)
        for kind, value in [(CLASSIC, "False"), (NLB, "true"), (ALB, "true")]
    ),
    Case("scheme", NLB_CLASSED, "internal", lambda s: s.lb.scheme, "internal", **ONCE),
    Case("scheme", CLASSIC, "internet-facing", lambda s: s.lb.scheme, "internet-facing",
         {"type": "external", "nlb-target-type": "instance"},
         config="ServeExternalLoadBalancers = true", **ONCE),
    *(
        Case("subnets", kind, "{s.public[1]}, private-c,", lambda s: set(s.lb.subnets),
             lambda s: {s.public[1], s.private[2]}, creation_only=kind is not CLASSIC)
        for kind in (CLASSIC, NLB, ALB)
    ),
    # Addresses pair with subnets in the annotation's order, whichever order EC2 lists them in.
    Case("eip-allocations", NLB, "{s.eips[0]}, {s.eips[1]}", lambda s: s.lb.subnets,
         lambda s: {s.public[2]: {"AllocationId": s.eips[0]},
                    s.public[0]: {"AllocationId": s.eips[1]}},
         {"subnets": "public-c,public-a"}, **ONCE),
    Case("private-ipv4-addresses", NLB, "10.0.64.99,10.0.80.99, 10.0.96.99",
         lambda s: [s.lb.subnets[each].get("PrivateIPv4Address") for each in s.private],
         ["10.0.64.99", "10.0.80.99", "10.0.96.99"], {"internal": "true"}, **ONCE),

    Case("additional-resource-tags", CLASSIC, TAGS, added_tags, TAGGED),
    Case("additional-resource-tags", NLB, TAGS, added_tags, TAGGED, **ONCE),
    Case("additional-resource-tags", ALB, TAGS, lambda s: s.managed.tags, TAGGED, **ONCE),
    Case("target-node-labels", CLASSIC, "role=edge,gpu", backends, first_instance),
    Case("target-node-labels", NLB, "gpu=a100", backends, first_instance),
    Case(SOURCE_RANGES, CLASSIC, "192.0.2.0/24",
         lambda s: {rule.source for rule in s.managed.rules}, {"192.0.2.0/24"}),

    Case("security-groups", CLASSIC, "{s.own}", lambda s: s.lb.groups, {"own"}),
    Case("security-groups", NLB, "{s.own}, {s.extra}", lambda s: s.lb.groups, {"own", "extra"},
         config="NLBSecurityGroupMode = Managed"),
    *(
        Case("extra-security-groups", kind, "{s.extra}", lambda s: s.lb.groups,
             lambda s: {group_name(s.service), "extra"})
        for kind in (CLASSIC, ALB)
    ),

    *(Case("ssl-cert", k, CERTIFICATE, certificate, CERTIFICATE) for k in (CLASSIC, NLB, ALB)),
    Case("ssl-ports", CLASSIC, "443", protocols, ["TCP/TCP", "SSL/TCP"], TLS, BOTH_PORTS),
    Case("ssl-ports", NLB, "tcp-443,8443", protocols, ["TCP/TCP", "TLS/TCP"], TLS, BOTH_PORTS),
    Case("ssl-ports", ALB, "443", protocols, ["HTTP/HTTP", "HTTPS/HTTP"], TLS, BOTH_PORTS),
    Case("ssl-negotiation-policy", CLASSIC, SSL_POLICY, listener_policies, NEGOTIATION, TLS),
    Case("ssl-negotiation-policy", NLB, SSL_POLICY, lambda s: s.lb.listeners[80].ssl_policy,
         SSL_POLICY, TLS),
    *(
        Case("backend-protocol", kind, value, protocols, expected, TLS | {"ssl-ports": "443"},
             BOTH_PORTS)
        for kind, value, expected in [
            (CLASSIC, "http", ["HTTP/HTTP", "HTTPS/HTTP"]),
            (CLASSIC, "https", ["TCP/TCP", "HTTPS/HTTPS"]),
            (CLASSIC, "ssl", ["TCP/TCP", "SSL/SSL"]),
            (NLB, "ssl", ["TCP/TCP", "TLS/TLS"]),
        ]
    ),
    Case("backend-protocol", ALB, "https", protocols, ["HTTPS/HTTPS"], TLS),
    Case("proxy-protocol", CLASSIC, "*", backend_policies, {30080: PROXY, 30443: PROXY},
         fields=BOTH_PORTS),
    Case("target-group-attributes", NLB,
         "proxy_protocol_v2.enabled=true, preserve_client_ip.enabled=false",
         lambda s: [s.group.attributes[f"{key}.enabled"]
                    for key in ("proxy_protocol_v2", "preserve_client_ip")], ["true", "false"]),

    Case("cross-zone-load-balancing-enabled", CLASSIC, "T",
         attribute("CrossZoneLoadBalancing", "Enabled"), True),
    Case("cross-zone-load-balancing-enabled", NLB, "1",
         attribute("load_balancing.cross_zone.enabled"), "true"),
    Case("access-log-enabled", CLASSIC, "True", attribute("AccessLog", "Enabled"), True, BUCKET),
    Case("access-log-enabled", NLB, "true", attribute("access_logs.s3.enabled"), "true", BUCKET),
    Case("access-log-s3-bucket-name", CLASSIC, "audit", attribute("AccessLog", "S3BucketName"),
         "audit", LOGGING),
    Case("access-log-s3-bucket-name", NLB, "audit", attribute("access_logs.s3.bucket"), "audit",
         LOGGING),
    Case("access-log-s3-bucket-prefix", CLASSIC, "a b/<é>&x=+%20",
         attribute("AccessLog", "S3BucketPrefix"), "a b/<é>&x=+%20", LOGGING),
    Case("access-log-s3-bucket-prefix", NLB, "a/b", attribute("access_logs.s3.prefix"), "a/b",
         LOGGING),
    Case("access-log-emit-interval", CLASSIC, "5", attribute("AccessLog", "EmitInterval"), 5,
         LOGGING),
    Case("connection-draining-enabled", CLASSIC, "true",
         attribute("ConnectionDraining", "Enabled"), True),
    Case("connection-draining-timeout", CLASSIC, "45", attribute("ConnectionDraining", "Timeout"),
         45, {"connection-draining-enabled": "true"}),
    Case("connection-idle-timeout", CLASSIC, "3600", attribute("ConnectionSettings", "IdleTimeout"),
         3600),
    Case("connection-idle-timeout", ALB, "90", attribute("idle_timeout.timeout_seconds"), "90"),

    Case("healthcheck-protocol", CLASSIC, "HTTPS", health("Target"), "HTTPS:30080/"),
    Case("healthcheck-protocol", CLASSIC, "TCP", health("Target"), "TCP:32000", fields=LOCAL),
    Case("healthcheck-protocol", NLB, "http",
         lambda s: (health("Protocol")(s), health("Path")(s)), ("HTTP", "/")),
    Case("healthcheck-port", CLASSIC, "10254", health("Target"), "TCP:10254"),
    Case("healthcheck-port", CLASSIC, "traffic-port", health("Target"), "HTTP:30080/healthz",
         fields=LOCAL),
    Case("healthcheck-port", NLB, "10254", health("Port"), "10254"),
    Case("healthcheck-path", CLASSIC, "/up?a=b", health("Target"), "HTTP:30080/up?a=b", HTTP_PROBE),
    Case("healthcheck-path", NLB_IP, "/up", health("Path"), "/up", HTTP_PROBE),
    Case("healthcheck-interval", CLASSIC, "20", health("Interval"), 20),
    Case("healthcheck-interval", NLB, "5", health("IntervalSeconds"), 5),
    Case("healthcheck-timeout", CLASSIC, "9", health("Timeout"), 9),
    Case("healthcheck-timeout", NLB, "20", health("TimeoutSeconds"), 20, **ONCE),
    Case("healthcheck-healthy-threshold", CLASSIC, "4", health("HealthyThreshold"), 4),
    Case("healthcheck-healthy-threshold", NLB, "4", health("HealthyThresholdCount"), 4),
    Case("healthcheck-unhealthy-threshold", CLASSIC, "10", health("UnhealthyThreshold"), 10),
    Case("healthcheck-unhealthy-threshold", NLB, "5", health("UnhealthyThresholdCount"), 5, **ONCE),
]
# fmt: on


@pytest.mark.parametrize("case", CASES, ids=str)
def test_effect(aws, start_plugin, case):
    scene, plugin = Scene(aws), start_plugin(case.config)
    without = case.kind.service(case.beside, **case.fields)
    annotations = case.beside | {case.name: case.value.format(s=scene)}
    kind = NLB_IP if case.name == "nlb-target-type" else case.kind
    annotated = kind.service(annotations, **case.fields)

    def has_effect(service):
        scene.look(service)
        return case.read(scene) == (
            case.expected(scene) if callable(case.expected) else case.expected
        )

    plugin.ensure(without, scene.nodes)
    assert not has_effect(without)
    if not case.creation_only:
        check_dry_run(aws, plugin.ensuring(annotated, scene.nodes))
        assert has_effect(annotated), case.read(scene)
    plugin.delete(without)

    assert plugin.ensure(annotated, scene.nodes).warnings == []
    assert has_effect(annotated), case.read(scene)
    with no_writes(aws):
        assert plugin.ensure(annotated, scene.nodes).warnings == []


def test_every_annotation_has_a_case(plugin):
    # The opt-in needs drift to act on, so its case is among the takeover tests.
    tested = {*spelled_out({case.name: "" for case in CASES}), RECONCILE_DRIFT}
    declared = {each.name: each for each in plugin.description.annotations}
    assert set(declared) == tested
    assert [name for name, each in declared.items() if not (each.type and each.help)] == []


@pytest.mark.parametrize("kind", [CLASSIC, NLB], ids=str)
def test_removing_annotations_restores_what_is_enforced(aws, account, plugin, kind):
    annotations = LOGGING | {
        "cross-zone-load-balancing-enabled": "true",
        "connection-draining-enabled": "true",
        "connection-idle-timeout": "90",
        "healthcheck-healthy-threshold": "5",
        "healthcheck-port": "10254",
        "proxy-protocol": "*",
    }
    plugin.ensure(kind.service(annotations), account.nodes)
    check_dry_run(aws, plugin.ensuring(kind.service(), account.nodes))
    made = seen(aws, kind.service())
    if kind is CLASSIC:
        flags = ("AccessLog", "ConnectionDraining", "CrossZoneLoadBalancing")
        assert [made.attributes[each]["Enabled"] for each in flags] == [False] * 3
        assert made.attributes["ConnectionSettings"] == {"IdleTimeout": 60}
        assert (made.health["Target"], made.health["HealthyThreshold"]) == ("TCP:30080", 2)
        assert made.backend_policies == {}
    else:
        flags = ("access_logs.s3.enabled", "load_balancing.cross_zone.enabled")
        assert [made.attributes[each] for each in flags] == ["false"] * 2
        probe = made.listeners[80].group.health
        assert (probe["Port"], probe["HealthyThresholdCount"]) == ("traffic-port", 3)


@pytest.mark.parametrize(
    "annotations",
    [
        {"type": "NLB"},
        {"type": "alb"},
        {"internal": "false"},
        {"internal": "", "proxy-protocol": "", "access-log-enabled": "", "ssl-cert": ""},
        {"backend-protocol": "grpc"},
        {"healthcheck-path": "/unused"},
        {"eip-allocations": "eipalloc-1"},
    ],
    ids=str,
)
def test_values_that_upstream_passes_over_give_a_plain_classic(aws, account, plugin, annotations):
    plugin.ensure(CLASSIC.service(), account.nodes)
    with no_writes(aws):
        plugin.ensure(CLASSIC.service(annotations), account.nodes)


def test_an_annotation_without_effect_gets_one_event_with_the_alternative(account, plugin):
    (event,) = plugin.ensure(NLB.service({"proxy-protocol": "*"}), account.nodes).events
    assert "aws-load-balancer-proxy-protocol" in event.message
    assert "proxy_protocol_v2.enabled" in event.message
