"""The effect of each annotation, and of a bad one."""

import pytest

from clouds.core.checks import no_writes
from clouds.core.objects import port
from clouds.openstack.rigging import INTERNAL, OVN, PREFIX, UNKNOWN_ID, service, spelled_out
from harness.stubs import pb

RANGES = "service.beta.kubernetes.io/load-balancer-source-ranges"
MONITORED = "create-monitor = true"

# The annotation, its value, and what then holds below the listener.
CHANGEABLE = [
    (RANGES, "192.0.2.7/24, fd00::/8", "allowed_cidrs", ["192.0.2.0/24"]),
    ("connection-limit", "500", "connection_limit", 500),
    ("timeout-client-data", "1", "timeout_client_data", 1),
    ("timeout-member-data", "2", "timeout_member_data", 2),
    ("timeout-member-connect", "3", "timeout_member_connect", 3),
    ("timeout-tcp-inspect", "4", "timeout_tcp_inspect", 4),
    ("x-forwarded-for", "true", "insert_headers", {"X-Forwarded-For": "true"}),
    ("lb-method", "SOURCE_IP", "pool.lb_algorithm", "SOURCE_IP"),
    ("proxy-protocol", "true", "pool.protocol", "PROXY"),
    ("proxy-protocol", "v2", "pool.protocol", "PROXYV2"),
    ("enable-health-monitor", "false", "monitor", None),
    ("health-monitor-delay", "9", "monitor.delay", 9),
    ("health-monitor-timeout", "2", "monitor.timeout", 2),
    ("health-monitor-max-retries", "7", "monitor.max_retries", 7),
    ("health-monitor-max-retries-down", "8", "monitor.max_retries_down", 8),
]
# The same, below the load balancer. A name in braces stands for that resource's id.
AT_CREATION = [
    ("subnet-id", "{other_subnet}", "vip_subnet_id", "other-v4"),
    ("network-id", "{other_network}", "vip_network_id", "other"),
    ("flavor-id", UNKNOWN_ID, "flavor_id", UNKNOWN_ID),
    ("availability-zone", "az-2", "availability_zone", "az-2"),
]
# With the floating IP that results.
FLOATING = [
    ("floating-network-id", "{partner}", "198.51.100.1"),
    ("floating-subnet", "*-b", "203.0.113.129"),
    ("floating-subnet", "!~.*-a", "203.0.113.129"),
    ("floating-subnet-tags", "x, dmz", "203.0.113.129"),
    ("floating-subnet-tags", "&web,dmz", "203.0.113.129"),
    ("floating-subnet-tags", "!dmz,x", "203.0.113.1"),
    ("floating-subnet-id", "{second_public}", "203.0.113.129"),
    (INTERNAL, "true", "10.0.0.2"),
]
# These have tests of their own below, and in test_sharing.py.
OTHERS = [
    *("class", "keep-floatingip", "port-id", "member-subnet-id", "default-tls-container-ref"),
    *("node-selector", "hostname", "load-balancer-id", "load-balancer-address"),
]


def filled(account, text):
    ids = {name: each["id"] for name, each in vars(account).items() if isinstance(each, dict)}
    return text.format(**ids, second_public=account.public_subnets[1]["id"])


def at(record, path):
    for key in path.split("."):
        record = record[key]
    return record


def listener(ccm, name="web"):
    (only,) = ccm.balancer(name)["listeners"].values()
    return only


def test_every_annotation_has_a_test(ccm):
    tested = [row[0] for row in CHANGEABLE + AT_CREATION + FLOATING] + OTHERS
    declared = {each.name for each in ccm.driver.description.annotations}
    assert declared == set(spelled_out(dict.fromkeys(tested)))


@pytest.mark.parametrize(
    ("key", "value", "path", "expected"), CHANGEABLE, ids=lambda x: x if isinstance(x, str) else ""
)
def test_it_applies_at_creation_and_later_and_can_be_undone(
    cloud, start, key, value, path, expected
):
    ccm, web = start(MONITORED), service()
    ccm.ensure(service({key: value}, "other"))
    assert at(listener(ccm, "other"), path) == expected
    ccm.ensure(web)
    before = cloud.snapshot()
    assert at(listener(ccm), path) != expected

    web.annotations.update(spelled_out({key: value}))
    ccm.ensure(web)
    assert at(listener(ccm), path) == expected
    with no_writes(cloud):
        ccm.ensure(web)
    del web.annotations[key if "/" in key else PREFIX + key]
    ccm.ensure(web)
    assert cloud.snapshot() == before


@pytest.mark.parametrize(("key", "value", "path", "expected"), AT_CREATION)
def test_it_applies_at_creation(cloud, account, start, key, value, path, expected):
    ccm, web = start(), service({key: filled(account, value)})
    ccm.ensure(web)
    assert ccm.balancer()[path] == expected
    with no_writes(cloud):
        ccm.ensure(web)
    start(f"{key} = {filled(account, value)}").ensure(service(name="by-config"))
    assert ccm.balancer("by-config")[path] == expected


@pytest.mark.parametrize(("key", "value", "address"), FLOATING)
def test_it_chooses_the_address(account, ccm, key, value, address):
    web = service({key: filled(account, value)})
    assert ccm.ensure(web).ingress == [address]
    assert web.annotations[PREFIX + "load-balancer-address"] == address


def test_a_full_floating_subnet_gives_way_to_the_next(cloud, account, ccm):
    account.public_subnets[0]["cidr"] = "203.0.113.0/32"
    cloud.neutron.create("floatingip", {"floating_network_id": account.public["id"]})
    assert ccm.ensure(service({"floating-subnet": "public-?"})).ingress == ["203.0.113.129"]


def test_class(account, start):
    lines = [
        '[LoadBalancerClass "b2b"]',
        "floating-network-id = {partner}",
        "subnet-id = {other_subnet}",
    ]
    ccm = start(*(filled(account, each) for each in lines))
    web = service({"class": "b2b", "floating-network-id": account.public["id"]})
    assert ccm.ensure(web).ingress == ["198.51.100.1"]
    assert ccm.balancer()["vip_subnet_id"] == "other-v4"


def test_keep_floatingip(cloud, ccm):
    web = service({"keep-floatingip": "true"})
    (address,) = ccm.ensure(web).ingress
    ccm.delete(web)
    assert cloud.snapshot()["floating IPs"][address]["port_id"] is None
    # Nor does a later Service of that name take or release it.
    web = service()
    assert ccm.ensure(web).ingress != [address]
    ccm.delete(web)
    assert list(cloud.snapshot()["floating IPs"]) == [address]


def test_port_id_and_member_subnet_id(cloud, account, ccm):
    own = cloud.neutron.add_port({account.subnet["id"]: "10.0.7.7"})
    before = cloud.snapshot()
    web = service({"port-id": own["id"], "member-subnet-id": account.other_subnet["id"]})
    ccm.ensure(web)
    assert ccm.balancer()["vip_address"] == "10.0.7.7"
    assert listener(ccm)["members"]["10.0.1.1"]["subnet_id"] == "other-v4"
    ccm.delete(web)
    assert cloud.snapshot() == before


def test_default_tls_container_ref(account, start):
    reference = f"https://barbican.example/v1/containers/{account.certificate['id']}"
    ccm = start(f"default-tls-container-ref = {reference}")
    web = service()
    ccm.ensure(web)
    made = listener(ccm)
    assert (made["protocol"], made["pool"]["protocol"]) == ("TERMINATED_HTTPS", "HTTP")
    web.annotations[PREFIX + "default-tls-container-ref"] = ""
    ccm.ensure(web)
    assert listener(ccm)["protocol"] == "TCP"
    web.annotations[PREFIX + "default-tls-container-ref"] = "vault:web"
    start("container-store = external").ensure(web)
    assert listener(ccm)["default_tls_container_ref"] == "vault:web"


def test_node_selector(account, ccm):
    labels = [{"edge": "", "rack": "a"}, {"edge": "1", "rack": "b"}, {"rack": "a"}]
    nodes = [each.node(labels=own) for each, own in zip(account.machines, labels, strict=True)]
    ccm.ensure(service({"node-selector": "edge, rack=a"}), nodes)
    assert list(listener(ccm)["members"]) == ["10.0.1.1"]


@pytest.mark.parametrize(
    ("lines", "annotations", "expected"),
    [
        ([], {}, pb.Ingress(ip="203.0.113.1", ip_mode="VIP")),
        ([], {"hostname": "Web.example.com"}, pb.Ingress(hostname="web.example.com")),
        ([], {"proxy-protocol": "v1"}, pb.Ingress(ip="203.0.113.1", ip_mode="Proxy")),
        (
            ["enable-ingress-hostname"],
            {"proxy-protocol": "v1"},
            pb.Ingress(hostname="203.0.113.1.nip.io"),
        ),
    ],
)
def test_hostname_and_status(start, lines, annotations, expected):
    ccm, web = start(*lines), service(annotations)
    assert ccm.ensure(web).ingress == [expected.ip or expected.hostname]
    assert list(ccm.driver.get_load_balancer(web).ingress) == [expected]


def test_bad_input_is_refused_before_any_write(cloud, account, start):
    ccm = start("manage-security-groups = true")
    taken = {"floating_network_id": account.public["id"], "port_id": account.machines[0].port["id"]}
    cloud.neutron.create("floatingip", taken)
    for web, message in [
        (service({INTERNAL: "True"}), "must be exactly true or false"),
        (service({"connection-limit": "many"}), 'connection-limit: "many" must be an integer'),
        (service({"health-monitor-max-retries": "11"}), "1 to 10"),
        (service({"lb-method": "RANDOM"}), "must be one of"),
        (service({"class": "gold"}), "names no [LoadBalancerClass]"),
        (service({"proxy-protocol": "v3"}), "true, v1, v2 or false"),
        (service({"proxy-protocol": "v2", "x-forwarded-for": "true"}), "cannot be used together"),
        (service({"proxy-protocol": "v2"}, ports=[port(53, protocol="UDP")]), "to be TCP"),
        (
            service({"x-forwarded-for": "true"}, ports=[53, port(53, protocol="UDP")]),
            "two protocols",
        ),
        (service({"node-selector": "rack!=a"}), "must be KEY or KEY=VALUE"),
        (service({"hostname": "a b"}), "must be a DNS name"),
        (service({"floating-subnet": "~("}), "not a regular expression"),
        (service({"floating-subnet": "none-*"}), "no subnet of the network"),
        (service({"floating-subnet-id": account.subnet["id"]}), "is no subnet of the network"),
        (service({"floating-network-id": "../ports?a=b"}), "must be an id"),
        (service({"floating-network-id": UNKNOWN_ID}), "there is no network"),
        (service({"member-subnet-id": UNKNOWN_ID}), "there is no subnet"),
        (service({"load-balancer-id": UNKNOWN_ID}), "there is no load balancer"),
        (service({"default-tls-container-ref": "web.pem"}), "must end in containers/ID"),
        (service({"default-tls-container-ref": "v1/secrets/.."}), "could not be found"),
        (service({"load-balancer-id": '../a"&b\nc'}), "must be an id"),
        (service({RANGES: "10.0.0.0/33"}), "10.0.0.0/33"),
        (service(load_balancer_source_ranges=["fd00::/8"]), "none of the source ranges is IPv4"),
        (service(load_balancer_ip="fd00::1"), "is not an IPv4 address"),
        (service(load_balancer_ip="203.0.113.1"), "is in use by the port"),
        (service(ports=[]), "has no ports"),
    ]:
        with no_writes(cloud):
            result = ccm.failure(web)
            assert (
                result.failure_kind == pb.FAILURE_KIND_INVALID_INPUT and message in result.message
            )
            ccm.delete(web)


@pytest.mark.parametrize(
    ("lines", "annotations", "message"),
    [
        (OVN, {"x-forwarded-for": "true"}, "the provider ovn has no"),
        ([], {"proxy-protocol": "v2"}, "needs Octavia 2.22"),
        ([], {"proxy-protocol": "v1", "lb-method": "SOURCE_IP_PORT"}, "does not have"),
        ([], {"proxy-protocol": "v1", "member-subnet-id": UNKNOWN_ID}, "there is no subnet"),
        ([], {"default-tls-container-ref": f"containers/{UNKNOWN_ID}"}, "could not be found"),
    ],
)
def test_nothing_is_deleted_for_a_replacement_that_cannot_be_made(
    cloud, start, lines, annotations, message
):
    cloud.octavia.version = 21
    ccm, web = start(*lines), service()
    ccm.ensure(web)
    web.annotations.update(spelled_out(annotations))
    with no_writes(cloud):
        assert message in ccm.failure(web).message


def test_what_has_no_effect_is_a_warning(start):
    ignored = {
        "timeout-client-data": "1",
        "flavor-id": UNKNOWN_ID,
        "availability-zone": "b",
        "hostnam": "c",
    }
    answer = start(*OVN).ensure(service({**ignored, RANGES: "192.0.2.0/24"}))
    for name in [*ignored, "source ranges"]:
        assert any(name in each for each in answer.warnings), name


def test_users_text_stays_text(cloud, ccm):
    odd = 'a"b\n&name=c/../%2F'
    empty, web = cloud.snapshot(), service({"availability-zone": odd}, name=odd)
    ccm.ensure(web)
    assert ccm.balancer(odd)["availability_zone"] == odd
    web.annotations.clear()
    with no_writes(cloud):
        ccm.ensure(web)
    ccm.delete(web)
    assert cloud.snapshot() == empty
