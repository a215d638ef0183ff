"""What each annotation does, and what a bad one says."""

import pytest

from clouds.core.checks import no_writes
from clouds.core.objects import endpoint, port
from e2e.alibaba.world import (
    ALB,
    CLB,
    NLB,
    PODS,
    PREFIX,
    listener,
    only,
    pods,
    spelled_out,
    users_balancer,
    weights,
    zone_maps,
)
from harness.stubs import pb

HTTPS = {"protocol-port": "https:80", "cert-id": "cert-1"}
TLS = {"protocol-port": "tcpssl:80", "cert-id": "cert-1"}
CHECK = "HealthCheckConfig."
STICKY = "StickySessionConfig."
PPV2 = "ProxyProtocolV2Config.Ppv2"

# Annotations that are set together: each with its value, the cloud's field and the value there.
CHECKS = [
    ("health-check-interval", "7", "HealthCheckInterval", 7),
    ("health-check-connect-port", "81", "HealthCheckConnectPort", 81),
    ("healthy-threshold", "4", "HealthyThreshold", 4),
    ("unhealthy-threshold", "5", "UnhealthyThreshold", 5),
]
NESTED_CHECKS = [(name, text, CHECK + key, value) for name, text, key, value in CHECKS]
NESTED_CHECKS.append(("health-check-flag", "on", CHECK + "HealthCheckEnabled", True))
CLB_LISTENER = [
    *CHECKS,
    ("scheduler", "WRR", "Scheduler", "wrr"),
    ("acl-status", "on", "AclStatus", "on"),
    ("acl-type", "white", "AclType", "white"),
    ("acl-id", "acl-2, acl-1", "AclId", "acl-2,acl-1"),
]
CLB_LAYER_4 = [
    *CLB_LISTENER,
    ("connection-drain", "on", "ConnectionDrain", "on"),
    ("proxy-protocol", "on", "ProxyProtocolV2Enabled", True),
    ("health-check-connect-timeout", "9", "HealthCheckConnectTimeout", 9),
]
CLB_HTTP_CHECK = [
    ("health-check-uri", "/a?b=c&d", "HealthCheckURI", "/a?b=c&d"),
    ("health-check-domain", "$_ip", "HealthCheckDomain", "$_ip"),
    ("health-check-httpcode", "http_3xx,http_2xx", "HealthCheckHttpCode", "http_3xx,http_2xx"),
]
CLB_LAYER_7 = [
    *CLB_LISTENER,
    *CLB_HTTP_CHECK,
    ("health-check-flag", "on", "HealthCheck", "on"),
    ("health-check-timeout", "9", "HealthCheckTimeout", 9),
    ("health-check-method", "head", "HealthCheckMethod", "head"),
    ("idle-timeout", "30", "IdleTimeout", 30),
    ("request-timeout", "90", "RequestTimeout", 90),
    ("sticky-session", "on", "StickySession", "on"),
    ("xforwardedfor-proto", "on", "XForwardedFor_proto", "on"),
    ("xforwardedfor-slbport", "on", "XForwardedFor_SLBPORT", "on"),
    ("xforwardedfor-clientsrcport", "on", "XForwardedFor_ClientSrcPort", "on"),
]
ODD = 'a "b"\n&c=../d\'é'
NAME = ("name", ODD, "LoadBalancerName", ODD)
TAGS = ("additional-resource-tags", f"k={ODD},bare", "tags.k", ODD.split("=")[0])

# The kind, the annotations that it has already, the resource, and the annotations to add.
CHANGEABLE = {
    "clb": (
        CLB,
        {},
        "balancers",
        [
            NAME,
            TAGS,
            ("instance-charge-type", "PayBySpec", "InstanceChargeType", "PayBySpec"),
            ("spec", "slb.s2.small", "LoadBalancerSpec", "slb.s2.small"),
            ("charge-type", "paybybandwidth", "InternetChargeType", "paybybandwidth"),
            ("bandwidth", "45", "Bandwidth", 45),
            ("delete-protection", "off", "DeleteProtection", "off"),
            (
                "modification-protection",
                "NonProtection",
                "ModificationProtectionStatus",
                "NonProtection",
            ),
        ],
    ),
    "clb-spec": (
        CLB,
        {"instance-charge-type": "PayBySpec"},
        "balancers",
        [
            ("spec", "slb.s3.small", "LoadBalancerSpec", "slb.s3.small"),
        ],
    ),
    "clb-tcp": (
        CLB,
        {},
        "listeners",
        [
            *CLB_LAYER_4,
            *CLB_HTTP_CHECK,
            ("health-check-type", "http", "HealthCheckType", "http"),
            ("connection-drain-timeout", "30", "ConnectionDrainTimeout", 30),
            ("established-timeout", "60", "EstablishedTimeout", 60),
        ],
    ),
    "clb-zero": (
        CLB,
        {"persistence-timeout": "9"},
        "listeners",
        [
            ("persistence-timeout", "0", "PersistenceTimeout", 0),
            ("health-check-switch", "off", "HealthCheckSwitch", "off"),
        ],
    ),
    "clb-udp": (CLB, {"protocol-port": "udp:80"}, "listeners", CLB_LAYER_4),
    "clb-http": (
        CLB,
        {"protocol-port": "http:80"},
        "listeners",
        [
            *CLB_LAYER_7,
            ("sticky-session-type", "insert", "StickySessionType", "insert"),
            ("cookie-timeout", "60", "CookieTimeout", 60),
        ],
    ),
    "clb-https": (
        CLB,
        HTTPS | {"domain-extensions": "a.io:cert-1,b.io:cert-1"},
        "listeners",
        [
            *CLB_LAYER_7,
            ("sticky-session-type", "server", "StickySessionType", "server"),
            ("cookie", "Sid", "Cookie", "Sid"),
            ("cert-id", "cert-2", "ServerCertificateId", "cert-2"),
            ("tls-cipher-policy", "tls_1_2", "TLSCipherPolicy", "tls_1_2"),
            ("http2-enabled", "off", "EnableHttp2", "off"),
            (
                "domain-extensions",
                "b.io:cert-2,*.c.io:cert-1",
                "domains",
                {"b.io": "cert-2", "*.c.io": "cert-1"},
            ),
        ],
    ),
    "clb-protocol": (
        CLB,
        {},
        "listeners",
        [("protocol-port", "http:80", "ListenerProtocol", "http")],
    ),
    "nlb": (
        NLB,
        {"ip-version": "DualStack", "bandwidth-package-id": "cbwp-1"},
        "balancers",
        [
            NAME,
            TAGS,
            ("address-type", "intranet", "AddressType", "Intranet"),
            (
                "zone-maps",
                zone_maps("vsw-a") + ":10.0.9.9," + zone_maps("vsw-c"),
                "ZoneMappings.1.VSwitchId",
                "vsw-c",
            ),
            ("security-group-ids", "sg-2,sg-1", "SecurityGroupIds", ["sg-1", "sg-2"]),
            ("bandwidth-package-id", "cbwp-2", "BandwidthPackageId", "cbwp-2"),
            ("ipv6-address-type", "internet", "Ipv6AddressType", "Internet"),
            ("cross-zone-enabled", "off", "CrossZoneEnabled", False),
        ],
    ),
    "nlb-empty": (
        NLB,
        {"security-group-ids": "sg-1"},
        "balancers",
        [
            ("security-group-ids", "", "SecurityGroupIds", []),
        ],
    ),
    "nlb-listener": (
        NLB,
        TLS | {"additional-cert-ids": "x,y"},
        "listeners",
        [
            ("cert-id", "cert-2", "CertificateIds", ["cert-2"]),
            ("additional-cert-ids", "y,z", "certificates", ["y", "z"]),
            ("tls-cipher-policy", "tls_1_2", "SecurityPolicyId", "tls_1_2"),
            ("cacert", "on", "CaEnabled", True),
            ("cacert-id", "ca-1,ca-2", "CaCertificateIds", ["ca-1", "ca-2"]),
            ("alpn", "on", "AlpnEnabled", True),
            ("alpn-policy", "HTTP2Only", "AlpnPolicy", "HTTP2Only"),
            ("idle-timeout", "300", "IdleTimeout", 300),
            ("cps", "100", "Cps", 100),
            ("proxy-protocol", "on", "ProxyProtocolEnabled", True),
            ("ppv2-pvl-ep-id-enabled", "on", PPV2 + "PrivateLinkEpIdEnabled", True),
            ("ppv2-pvl-eps-id-enabled", "on", PPV2 + "PrivateLinkEpsIdEnabled", True),
            ("ppv2-pvl-vpc-id-enabled", "on", PPV2 + "VpcIdEnabled", True),
        ],
    ),
    "nlb-group": (
        NLB,
        {},
        "groups",
        [
            *NESTED_CHECKS,
            ("scheduler", "sch", "Scheduler", "sch"),
            ("connection-drain", "on", "ConnectionDrainEnabled", True),
            ("connection-drain-timeout", "30", "ConnectionDrainTimeout", 30),
            ("preserve-client-ip", "off", "PreserveClientIpEnabled", False),
            ("health-check-type", "http", CHECK + "HealthCheckType", "HTTP"),
            ("health-check-connect-timeout", "9", CHECK + "HealthCheckConnectTimeout", 9),
            ("health-check-uri", "/up", CHECK + "HealthCheckUrl", "/up"),
            ("health-check-domain", "a.io", CHECK + "HealthCheckDomain", "a.io"),
            ("health-check-httpcode", "http_2xx", CHECK + "HealthCheckHttpCode", ["http_2xx"]),
            ("health-check-method", "head", CHECK + "HttpCheckMethod", "HEAD"),
        ],
    ),
    "nlb-by-address": (NLB, {}, "groups", [("server-group-type", "ip", "ServerGroupType", "Ip")]),
    "nlb-range": (
        NLB,
        PODS,
        "listeners",
        [("listener-port-range", "100-200:80", "EndPort", "200")],
    ),
    "alb": (
        ALB,
        {},
        "balancers",
        [
            NAME,
            TAGS,
            ("edition", "Standard", "LoadBalancerEdition", "Standard"),
            ("zone-maps", zone_maps("vsw-a", "vsw-c"), "ZoneMappings.1.VSwitchId", "vsw-c"),
        ],
    ),
    "alb-listener": (
        ALB,
        HTTPS,
        "listeners",
        [
            ("cert-id", "cert-2", "Certificates.0.CertificateId", "cert-2"),
            ("tls-cipher-policy", "tls_1_2", "SecurityPolicyId", "tls_1_2"),
            ("http2-enabled", "on", "Http2Enabled", True),
            ("idle-timeout", "30", "IdleTimeout", 30),
            ("request-timeout", "90", "RequestTimeout", 90),
        ],
    ),
    "alb-group": (
        ALB,
        {},
        "groups",
        [
            *NESTED_CHECKS,
            ("scheduler", "wlc", "Scheduler", "Wlc"),
            ("health-check-type", "http", CHECK + "HealthCheckProtocol", "HTTP"),
            ("health-check-timeout", "9", CHECK + "HealthCheckTimeout", 9),
            ("health-check-uri", "/up", CHECK + "HealthCheckPath", "/up"),
            ("health-check-domain", "a.io", CHECK + "HealthCheckHost", "a.io"),
            ("health-check-httpcode", "http_2xx", CHECK + "HealthCheckCodes", ["http_2xx"]),
            ("health-check-method", "get", CHECK + "HealthCheckMethod", "GET"),
            ("sticky-session", "on", STICKY + "StickySessionEnabled", True),
            ("sticky-session-type", "insert", STICKY + "StickySessionType", "Insert"),
            ("cookie-timeout", "60", STICKY + "CookieTimeout", 60),
        ],
    ),
}
FIXED = [
    (CLB, "address-type", "intranet", "AddressType"),
    (CLB, "ip-version", "ipv6", "AddressIPVersion"),
    (CLB, "master-zoneid", "z-1", "MasterZoneId"),
    (CLB, "slave-zoneid", "z-2", "SlaveZoneId"),
    (CLB, "resource-group-id", "rg-1", "ResourceGroupId"),
    (CLB, "network-type", "classic", "NetworkType"),
    (CLB, "ip", "10.0.9.9", "Address"),
    (NLB, "ip-version", "DualStack", "AddressIpVersion"),
    (NLB, "resource-group-id", "rg-1", "ResourceGroupId"),
    (ALB, "address-type", "Intranet", "AddressType"),
]
TESTED_ALONE = {
    *PODS,
    *("type", "tunnel-type", "vswitch-id", "hostname", "external-ip-type", "forward-port"),
    *("backend-label", "remove-unscheduled-backend", "backend-ip-version", "default-weight"),
    *("ignore-weight-update", "vgroup-port", "weight"),
    # In test_load_balancers.py.
    *("id", "force-override-listeners", "preserve-lb-on-delete"),
}


def test_every_annotation_has_a_test(plugin):
    tested = {row[0] for *_, rows in CHANGEABLE.values() for row in rows}
    tested |= TESTED_ALONE | {row[1] for row in FIXED}
    declared = {each.name for each in plugin.description.annotations}
    assert declared == spelled_out(dict.fromkeys(tested)).keys()


@pytest.mark.parametrize("case", CHANGEABLE)
def test_a_setting_is_applied_at_creation_and_later(cloud, plugin, nodes, case):
    kind, before, resource, rows = CHANGEABLE[case]
    after = kind.service(before | {name: text for name, text, *_ in rows}, endpoints=pods(11))
    for later in (False, True):
        cloud.reset()
        if later:
            plugin.ensure(kind.service(before, endpoints=pods(11)), nodes)
        assert plugin.ensure(after, nodes).warnings == []
        for name, _, path, expected in rows:
            value = only(cloud.snapshot()[resource])
            for part in path.split("."):
                value = value[int(part) if part.isdigit() else part]
            assert value == expected, name
        with no_writes(cloud):
            plugin.ensure(after, nodes)


@pytest.mark.parametrize("case", ["clb", "clb-tcp", "nlb-group", "nlb-by-address", "alb-group"])
def test_removing_an_annotation_reverts_nothing(cloud, plugin, nodes, case):
    kind, *_, rows = CHANGEABLE[case]
    plugin.ensure(kind.service({name: text for name, text, *_ in rows}), nodes)
    with no_writes(cloud):
        plugin.ensure(kind.service(), nodes)


@pytest.mark.parametrize(("kind", "name", "value", "field"), FIXED, ids=str)
def test_a_fixed_setting_is_applied_at_creation_only(
    cloud, plugin, nodes, kind, name, value, field
):
    base = {"address-type": "intranet"} if name in ("network-type", "ip") else {}
    changed = kind.service(base | {name: value})
    plugin.ensure(changed, nodes)
    assert only(cloud.account.balancers)[field] == value
    plugin.delete(changed)

    plugin.ensure(kind.service(base), nodes)
    result = plugin.ensure_once(changed, nodes[:1]).result
    assert result.failure_kind == pb.FAILURE_KIND_INVALID_INPUT and field in result.message
    assert list(weights(cloud)) == ["i-000001:30080"]


def test_no_port_opens_on_a_public_load_balancer_that_should_be_private(cloud, plugin, nodes):
    plugin.ensure(CLB.service(), nodes)
    private = CLB.service({"address-type": "intranet"})
    private.ports.add(name="admin", protocol="TCP", port=9000, node_port=30900)
    opened = len(cloud.calls_to("CreateLoadBalancerTCPListener"))
    assert "cannot change" in plugin.ensure_once(private, nodes).result.message
    assert len(cloud.calls_to("CreateLoadBalancerTCPListener")) == opened == 1


def test_vswitches(cloud, start_plugin, nodes):
    plugin = start_plugin(config=cloud.config(vswitchid=None))
    for annotations, full, expected in (
        ({}, [], "vsw-b"),
        ({"vswitch-id": "vsw-c"}, [], "vsw-c"),
        ({}, ["vsw-a", "vsw-b"], "vsw-c"),
    ):
        cloud.account.free_addresses |= dict.fromkeys(full, 0)
        web = CLB.service({"address-type": "intranet"} | annotations)
        plugin.ensure(web, nodes)
        assert only(cloud.account.balancers)["VSwitchId"] == expected
        plugin.delete(web)


def test_what_the_status_shows(cloud, plugin, nodes):
    eip = CLB.service({"external-ip-type": "eip"})
    assert plugin.ensure(eip, nodes).ingress == [only(cloud.account.balancers)["Address"]]
    cloud.account.eips[only(cloud.account.balancers)["LoadBalancerId"]] = "203.0.113.9"
    assert plugin.ensure(eip, nodes).ingress == ["203.0.113.9"]
    assert plugin.ensure(CLB.service({"hostname": "Web.io"}), nodes).ingress == ["web.io"]


def test_a_redirect_is_made_after_its_target_and_deleted_before_it(cloud, plugin, nodes):
    annotations = {
        "protocol-port": "http:80,https:443",
        "cert-id": "cert-1",
        "forward-port": "80:443",
    }
    web = CLB.service(annotations, ports=[80, 443])
    plugin.ensure(web, nodes)
    assert listener(cloud)["ForwardPort"] == 443
    with no_writes(cloud):
        plugin.ensure(web, nodes)
    plugin.ensure(CLB.service(ports=[81]), nodes)
    assert only(cloud.account.listeners)["ListenerPort"] == 81


def test_type_annotations_and_the_old_prefix(cloud, start_plugin, nodes):
    plugin = start_plugin(config=cloud.config(featureGates="LoadBalancerTypeAnnotation=true"))
    with no_writes(cloud):
        for other in (
            {"type": "x"},
            {"tunnel-type": "x"},
            {"service.beta.kubernetes.io/class": "x"},
        ):
            answer = plugin.ensure_once(CLB.service(other, finalizers=[]), nodes)
            assert answer.result.outcome == pb.OUTCOME_IMPLEMENTED_ELSEWHERE
    old = "service.beta.kubernetes.io/alicloud-loadbalancer-"
    annotations = {"type": "nlb", old + "name": "old", "name": "new", old + "cps": "5"}
    plugin.ensure(CLB.service(annotations | NLB.annotations, finalizers=[NLB.finalizer]), nodes)
    assert (only(cloud.account.balancers)["LoadBalancerName"], listener(cloud)["Cps"]) == ("new", 5)


def test_which_nodes_are_backends_and_their_weights(cloud, plugin, nodes, kind):
    def backends(annotations):
        plugin.ensure(kind.service(annotations), nodes)
        return {int(key[2:8]): weight for key, weight in weights(cloud).items()}

    nodes[0].unschedulable = True
    assert backends({"backend-label": "number=2"}) == {2: 100}
    assert backends({"default-weight": "7", "ignore-weight-update": "on"}) == {1: 7, 2: 100, 3: 7}
    assert backends({"default-weight": "7", "remove-unscheduled-backend": "on"}) == {2: 7, 3: 7}
    nodes[1].labels["node-role.kubernetes.io/master"] = ""
    nodes[2].ready = pb.CONDITION_STATUS_UNKNOWN
    assert backends({}) == {1: 100}
    nodes[0].ready = pb.CONDITION_STATUS_UNKNOWN
    assert backends({}) == {1: 100}


@pytest.mark.parametrize(("kind", "version"), [(CLB, "ipv6"), (NLB, "DualStack")], ids=str)
def test_ipv6_backends(cloud, start_plugin, nodes, kind, version):
    plugin = start_plugin(config=cloud.config(featureGates="IPv6DualStack=true"))
    annotations = PODS | {"ip-version": version, "backend-ip-version": "ipv6"}
    web = kind.service(annotations, endpoints=[*pods(11), endpoint("2408:4000::2")])
    plugin.ensure(web, nodes)
    assert weights(cloud) == {"2408:4000::2:8080": 100}
    with no_writes(cloud):
        plugin.ensure(web, nodes)


@pytest.mark.parametrize("kind", [CLB, NLB], ids=str)
def test_a_shared_group_keeps_what_others_put_there(cloud, plugin, nodes, kind):
    name, group = users_balancer(cloud, kind)
    theirs = {"ServerId": "i-000003", "Port": 22, "Weight": 9, "Description": "theirs"}
    cloud.account.groups[group]["servers"] = {"i-000003:22": theirs}
    annotations = {"id": name, "vgroup-port": f"{group}:80", "weight": "60"}
    web = kind.service(annotations, external_traffic_policy="Local", endpoints=pods(11, 12, 21))
    plugin.ensure(web, nodes)
    assert weights(cloud, 22) == {"i-000003:22": 9, "i-000001:30080": 40, "i-000002:30080": 20}
    plugin.delete(web)
    assert weights(cloud, 22) == {"i-000003:22": 9}


def test_bad_input_is_refused_before_any_write(cloud, plugin, nodes):
    cases = [
        (CLB, {"healthy-threshold": "often"}),
        (CLB, {"acl-status": "true"}),
        (CLB, {"acl-id": "0.0.0.0/0"}),
        (CLB, {"id": "../lb-1"}),
        (CLB, {"id": "lb-missing"}),
        (CLB, {"ip": "10.0"}),
        (CLB, {"hostname": "a b"}),
        (CLB, {"protocol-port": "tcpssl:80"}),
        (CLB, {"protocol-port": "https"}),
        (CLB, {"cert-id": "", "protocol-port": "https:80"}),
        (CLB, {"idle-timeout": "61", "protocol-port": "http:80"}),
        (CLB, {"forward-port": "80:443", "protocol-port": "http:80"}),
        (CLB, {"backend-label": "pool"}),
        (CLB, {"additional-resource-tags": "ack.aliyun.com=x"}),
        (NLB, {"zone-maps": ""}),
        (NLB, {"zone-maps": "vsw-a"}),
        (NLB, {"listener-port-range": "100-200:80"}),
        (NLB, {"listener-port-range": "200-100:80"} | PODS),
        (ALB, {"id": "alb-1"}),
    ]
    refused = [(kind.service(each), PREFIX + next(iter(each))) for kind, each in cases]
    refused += [
        (CLB.service(ports=[port(80, protocol="SCTP")]), "SCTP"),
        (CLB.service(ports=[port(80, 0)]), "no node port"),
        (ALB.service(ports=[port(80, protocol="UDP")]), "UDP"),
        (ALB.service(load_balancer_source_ranges=["10.0.0.0/8"]), "loadBalancerSourceRanges"),
        (NLB.service(load_balancer_source_ranges=["10.0.0/8"]), "loadBalancerSourceRanges"),
    ]
    with no_writes(cloud):
        for service, named in refused:
            result = plugin.ensure_once(service, nodes).result
            assert result.failure_kind == pb.FAILURE_KIND_INVALID_INPUT, named
            assert named in result.message


def test_what_has_no_effect_gets_a_warning(plugin, nodes):
    annotations = {"cps": "5", "spec": "slb.s2.small", "schedular": "wrr"}
    web = CLB.service(
        annotations, load_balancer_source_ranges=["10.0.0.0/8"], session_affinity="ClientIP"
    )
    text = "\n".join(plugin.ensure(web, nodes).warnings)
    for name in ("cps has no", "spec has no", "scheduler?", "acl-id", "persistence-timeout"):
        assert PREFIX + name in text


def test_a_bad_certificate_costs_no_listener(cloud, plugin, nodes):
    for before in ({}, HTTPS):
        plugin.ensure(CLB.service(before), nodes)
        for name in ("cert-expired", "cert-missing"):
            with no_writes(cloud):
                answer = plugin.ensure_once(CLB.service(HTTPS | {"cert-id": name}), nodes)
            assert PREFIX + "cert-id" in answer.result.message
