"""What each annotation does, and what is refused before any write."""

import pytest

from clouds.azure import view
from clouds.azure.account import OTHER_SUBNET, SECURITY_GROUP
from clouds.azure.plugin import DUAL, INSIDE, NO_FLOATING, service, spelled_out
from clouds.azure.scenarios import PREFIX_ID, PROBE, SCENARIOS, seed
from clouds.azure.view import INTERNAL, PUBLIC
from clouds.core.checks import no_writes
from clouds.core.objects import port
from harness.stubs import pb

HOSTILE = 'a"\n&b=/../c'


class Built:
    """A scenario's Services, ensured in one call."""

    def __init__(self, azure, start, name, balancer):
        seed(azure.account)
        scenario = SCENARIOS[name]
        answers = start(**scenario.settings).ensure_all(scenario.services, azure.account.nodes)
        assert [each.result.message for each in answers] == [""] * len(answers)
        self.azure, self.balancer = azure, balancer
        self.services = {each.name: each for each in scenario.services}
        self.ingress = dict(zip(self.services, (each.ingress for each in answers), strict=True))

    def parts(self, name, array):
        """By what follows the Service's prefix in their names."""
        stem = view.prefix(self.services[name])
        every = view.parts(self.azure, self.balancer, array)
        return {key[len(stem) :]: value for key, value in every.items() if key.startswith(stem)}

    def rules(self, name, *keys):
        rules = self.parts(name, "loadBalancingRules")
        return {suffix: tuple(each.get(key) for key in keys) for suffix, each in rules.items()}

    def probes(self, name):
        keys = ("protocol", "port", "requestPath", "intervalInSeconds", "probeThreshold")
        probes = self.parts(name, "probes")
        return {suffix: tuple(each.get(key) for key in keys) for suffix, each in probes.items()}

    def admitted(self, address):
        return {(a, p, s, n) for a, p, s, to, n in view.admitted(self.azure) if to == address}


def test_public_services(azure, start):
    built = Built(azure, start, "public", PUBLIC)
    keys = ("protocol", "backendPort", "enableFloatingIP", "idleTimeoutInMinutes", "enableTcpReset")
    assert built.rules("plain", *keys) == {
        "-TCP-443": ("Tcp", 443, True, 4, True),
        "-TCP-80": ("Tcp", 80, True, 4, True),
        "-UDP-53": ("Udp", 53, True, 4, False),
    }
    assert built.probes("plain").keys() == {"-TCP-443", "-TCP-80"}
    assert built.probes("local") == {"-TCP-32000": ("Http", 32000, "/healthz", 5, 2)}
    assert built.rules("local", "loadDistribution") == {"-TCP-80": ("SourceIP",)}

    assert built.rules("tuned", *keys)["-TCP-80-IPv6"] == ("Tcp", 80, True, 30, False)
    ips = view.resources(azure, "publicipaddresses")
    stem = f"kubernetes-{view.prefix(built.services['tuned'])}-range"
    assert ips[f"{stem}6-IPv6"]["properties"]["publicIPPrefix"] == {"id": f"{PREFIX_ID}6"}
    tuned = ips[stem]["properties"]
    assert (tuned["publicIPPrefix"]["id"], tuned["dnsSettings"]["domainNameLabel"]) == (
        PREFIX_ID,
        "shop",
    )
    assert tuned["ipTags"] == [{"ipTagType": "RoutingPreference", "tag": "Internet"}]
    assert ips[stem]["tags"].items() >= {("cost", "web"), ("team", "a")}
    assert built.ingress["tuned"][2:] == ["203.0.113.9"]
    assert built.admitted("203.0.113.9") == {("Allow", "Tcp", "Internet", "80")}

    v4, v6 = (ips[name]["properties"]["ipAddress"] for name in ("mine", "mine6"))
    assert (built.ingress["named"], built.ingress["guest"]) == ([v4, v6], [v4])
    assert built.admitted(v4) == {("Allow", "Tcp", "Internet", each) for each in ("80", "81")}
    v4, v6 = built.ingress["guarded"]
    assert "tags" not in ips["mine"]
    both = {("Allow", "Tcp", "AzureCloud", "80"), ("Deny", "*", "*", "*")}
    assert built.admitted(v6) == both | {("Allow", "Tcp", "2001:db8:1::/48", "80")}
    assert built.admitted(v4) == both | {
        ("Allow", "Tcp", "192.0.2.0/24", "80"),
        ("Allow", "Tcp", "203.0.113.0/24", "80"),
    }

    assert built.probes("probed") == {
        "-TCP-80": ("Http", 30080, "/up", 10, 3),
        "-TCP-82": ("Https", 30080, "/tls", 6, 4),
    }
    assert list(built.rules("probed")) == ["-TCP-80", "-TCP-82", "-TCP-84"]
    assert built.rules("direct", *keys)["-TCP-85"] == ("Tcp", 30085, False, 4, True)
    assert built.admitted(azure.account.plain.address) == {("Allow", "Tcp", "Internet", "30085")}
    assert built.admitted(built.ingress["unguarded"][0]) == set()


def test_internal_services(azure, start):
    built = Built(azure, start, "internal", INTERNAL)
    keys = ("protocol", "frontendPort", "backendPort", "enableFloatingIP")
    assert built.rules("plain", *keys) == {
        "-TCP-80": ("Tcp", 80, 80, True),
        "-SCTP-99": ("All", 99, 99, True),
        "-TCP-80-IPv6": ("Tcp", 80, 30080, False),
        "-SCTP-99-IPv6": ("All", 99, 30099, False),
    }
    assert built.admitted(built.ingress["plain"][0]) == set()
    assert built.ingress["fixed"] == ["10.1.0.7", "fd00:2::7"]
    assert (
        built.parts("fixed", "frontendIPConfigurations")["-services"]["subnet"]["id"]
        == OTHER_SUBNET
    )
    assert list(built.rules("fixed")) == ["-services-TCP-81", "-services-TCP-81-IPv6"]
    assert built.admitted("10.1.0.7") == {("Allow", "Tcp", "10.0.0.0/8", "81")}
    assert built.rules("all-ports", *keys) == {"-TCP-80": ("All", 0, 0, True)}

    link = view.resources(azure, "privatelinkservices")["link"]
    assert "/resourceGroups/links/" in link["id"]
    addresses = view.parts(azure, link["id"], "ipConfigurations")
    assert {
        name: (each["privateIPAddress"], each["primary"]) for name, each in addresses.items()
    } == {
        "services-link-static-10.1.0.50": ("10.1.0.50", True),
        "services-link-dynamic-0": ("10.1.0.100", False),
    }
    keys = ("enableProxyProtocol", "fqdns", "visibility", "autoApproval")
    assert [link["properties"][key] for key in keys] == [
        True,
        ["a.example", "b.example"],
        {"subscriptions": ["*"]},
        {"subscriptions": ["sub-1"]},
    ]


def test_the_shared_probe_and_outbound_snat(azure, start):
    built = Built(azure, start, "by-address", PUBLIC.replace("kubernetes", "edge"))
    ((name, probe),) = view.parts(azure, built.balancer, "probes").items()
    assert (name, probe["port"]) == ("cluster-service-shared-health-probe", 10256)
    assert set(built.rules("web", "disableOutboundSnat").values()) == {(True,)}


def test_the_scenarios_hold_every_annotation_that_has_an_effect(plugin):
    used = {k for each in SCENARIOS.values() for web in each.services for k in web.annotations}
    idle = dict.fromkeys(
        ["load-balancer-sku", "load-balancer-configurations", "shared-securityrule"], ""
    )
    assert {each.name for each in plugin.description.annotations} - used == set(spelled_out(idle))


def test_the_dns_label_is_set_kept_and_removed(azure, nodes, plugin):
    def label(annotations):
        plugin.ensure(service(annotations), nodes)
        (ip,) = azure.store.all("publicipaddresses")
        return ip["properties"].get("dnsSettings", {}).get("domainNameLabel")

    assert [label({"dns-label-name": each}) for each in ("a", "b")] + [label({})] == ["a", "b", "b"]
    (address,) = plugin.ensure(service(), nodes).ingress
    guest = service({"dns-label-name": "c"}, "guest", ports=[81], load_balancer_ip=address)
    assert 'belongs to "default/web"' in plugin.ensure_once(guest, nodes).result.message
    assert label({"dns-label-name": ""}) is None


def test_ip_tags_change_only_in_place(azure, nodes, plugin, start):
    address = plugin.ensure(service(), nodes).ingress
    web = service({"pip-ip-tags": "a=b"})
    with no_writes(azure):
        assert "would change the address" in plugin.ensure_once(web, nodes).result.message
    assert start(enableIPTagMutationForExistingPublicIP=True).ensure(web, nodes).ingress == address
    assert azure.writes[-1].params["body"]["properties"]["ipTags"] == [
        {"ipTagType": "a", "tag": "b"}
    ]


def test_annotations_without_effect_get_one_event(azure, nodes, plugin):
    assert plugin.ensure(service({"load-balancer-sku": "STANDARD"}), nodes).events == []
    cases = {
        "load-balancer-sku": ("basic", "loadBalancerSku, Standard"),
        "load-balancer-mode": ("auto", "serves every VM set"),
        "load-balancer-configurations": ("a", "several Standard load balancers"),
        "shared-securityrule": ("true", "always shared"),
        "load-balancer-internal-subnet": ("services", "not internal"),
        f"{PROBE}protocol": ("grpc", "probed with TCP"),
        "load-balancer-interal": ("true", "did you mean"),
    }
    for key, (value, words) in cases.items():
        with no_writes(azure):
            (warning,) = plugin.ensure(service({key: value}), nodes).warnings
        assert words in warning


def test_app_protocol_chooses_the_probe_and_says_so(azure, nodes, plugin):
    (event,) = plugin.ensure(service(ports=[port(80, app_protocol="http")]), nodes).events
    (probe,) = view.parts(azure, PUBLIC, "probes").values()
    assert (event.reason, probe["protocol"], probe["requestPath"]) == (
        "ProbeFollowsAppProtocol",
        "Http",
        "/",
    )


def test_slips_in_what_restricts_a_service_fail_closed(azure, nodes, plugin):
    answer = plugin.ensure(service({"load-balancer-internal": "True"}), nodes)
    assert ("has a public address" in answer.warnings[0], view.admitted(azure)) == (True, set())
    answer = plugin.ensure(service({"allowed-ip-ranges": "10.0.0.1/8, 192.0.2.0/24"}), nodes)
    assert [event.reason for event in answer.events] == ["InvalidAllowedIPRanges"]
    assert {each[:3] for each in view.admitted(azure)} == {
        ("Allow", "Tcp", "192.0.2.0/24"),
        ("Deny", "*", "*"),
    }


def test_bad_input_is_refused_by_name_before_any_write(azure, nodes, plugin):
    azure.account.add_public_ip("six", version="IPv6")
    linked = {**INSIDE, "pls-create": "true"}
    cases = [
        (service({"load-balancer-internal": "yes"}), 'internal: "yes" must be true or false'),
        (service({"load-balancer-tcp-idle-timeout": "3"}), "must be an integer, 4 to 100"),
        (service({f"{PROBE}interval": "30", f"{PROBE}num-of-probe": "4"}), "must be under 120"),
        (service({"port_80_health-probe_port": "web"}), 'port_80_health-probe_port: "web"'),
        (service({"port_80_health-probe_interval": "4"}), "port_80_health-probe_interval"),
        (service({"load-balancer-ipv4": "10.0.0.9"}), "cannot be a public address"),
        (service({"load-balancer-ipv6": "1.2.3.4"}, ip_families=DUAL), "other IP family"),
        (service(load_balancer_ip="192.0.2.1"), "no public IP in the resource group"),
        (service({"pip-name": "absent"}), 'has no public IP "absent"'),
        (service({"pip-name": "six"}), "other IP family"),
        (service({"pip-prefix-id": "range"}), "not the id of a public IP prefix"),
        (service({"additional-public-ips": "x"}), "must be a list of IP addresses"),
        (service(INSIDE, load_balancer_ip="10.9.0.1"), "is not in the subnet nodes"),
        (service({**INSIDE, "load-balancer-internal-subnet": "x"}), 'has no subnet "x"'),
        (service({"pls-create": "true"}), "needs an internal Service"),
        (service(linked, ip_families=["IPv6"]), "needs the IPv4 family"),
        (service({**linked, "pls-ip-configuration-ip-address": "10.0.0.1 10.0.0.2"}), "count of 1"),
        (service(ports=[port(9, protocol="SCTP")]), "SCTP needs an internal"),
        (service(NO_FLOATING, ports=[port(80, 0)]), "allocateLoadBalancerNodePorts"),
        (
            service(
                {"allowed-ip-ranges": "10.0.0.0/8"}, load_balancer_source_ranges=["10.0.0.0/8"]
            ),
            "cannot be used with spec.loadBalancerSourceRanges",
        ),
    ]
    named = ("pip-name", "load-balancer-resource-group", "dns-label-name", "allowed-service-tags")
    cases += [(service({key: HOSTILE}), key) for key in named]
    for web, words in cases:
        result = plugin.ensure_once(web, nodes).result
        assert words in result.message
        assert result.failure_kind == pb.FAILURE_KIND_INVALID_INPUT
        assert plugin.deleting(web)(False).done
    assert azure.writes == []


def test_free_text_stays_text(azure, nodes, plugin):
    annotations = {f"{PROBE}protocol": "http", f"{PROBE}request-path": HOSTILE}
    annotations["pip-tags"] = 'note=a"\n&/../b,k8s-azure-service=other/one'
    plugin.ensure(service(annotations, name='x"&../y'), nodes)
    (probe,) = view.parts(azure, PUBLIC, "probes").values()
    (ip,) = azure.store.all("publicipaddresses")
    assert (probe["requestPath"], ip["tags"]["note"]) == (HOSTILE, 'a"\n&/../b')
    assert ip["tags"]["k8s-azure-service"] == 'default/x"&../y'


@pytest.mark.parametrize(
    ("top", "words"),
    [
        ({"sku": {"name": "Basic"}}, "migrating Basic to Standard is not supported"),
        ({"sku": {"name": "Standard"}, "tags": {"aks-managed-cluster-name": "a"}}, "resource lock"),
        (None, "securityGroupName must name a security group"),
    ],
)
def test_what_is_left_out_is_refused_by_name(azure, nodes, plugin, top, words):
    if top is None:
        azure.store.remove(SECURITY_GROUP)
    else:
        azure.account.put(PUBLIC, top)
    assert words in plugin.ensure_once(service(), nodes).result.message
    assert azure.writes == []
