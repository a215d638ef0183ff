"""Taking over from cloud-provider-openstack, and handing back.

That program is not run. `build` makes what its source says that it makes, with no help from ours.
"""

import pytest

from clouds.core.checks import no_writes
from clouds.core.objects import port
from clouds.openstack.octavia import TIMEOUTS
from clouds.openstack.rigging import GROUPS, OVN, PREFIX, SERIAL, name_of, service
from harness.stubs import pb

MONITOR = "create-monitor = true"
SETUPS = {
    "amphora": ([], "Cluster"),
    "local": ([MONITOR, GROUPS], "Local"),
    "ovn": ([*OVN, MONITOR, GROUPS], "Local"),
    "serial": ([SERIAL, MONITOR], "Cluster"),
}


def make(cloud, kind, **fields):
    made = cloud.octavia.create(kind, fields)
    cloud.octavia.tick(cloud.store.get("loadbalancer", made["_balancer"]))
    return made


def build_frontend(cloud, balancer, web, index, lines, name):
    ovn, entry = OVN[0] in lines, web.ports[index]
    listener = make(
        cloud,
        "listener",
        loadbalancer_id=balancer["id"],
        name=f"listener_{index}_{name}",
        protocol=entry.protocol,
        protocol_port=entry.port,
        tags=[name],
        **({} if ovn else {"allowed_cidrs": ["0.0.0.0/0"], **TIMEOUTS}),
    )
    method = "SOURCE_IP_PORT" if ovn else "ROUND_ROBIN"
    pool = make(
        cloud,
        "pool",
        listener_id=listener["id"],
        name=f"pool_{index}_{name}",
        protocol=entry.protocol,
        lb_algorithm=method,
    )
    by_http = MONITOR in lines and web.health_check_node_port and not ovn
    for machine in cloud.account.machines:
        address = machine.addresses[0]
        member = {"name": machine.name, "subnet_id": cloud.account.subnet["id"]}
        if SERIAL in lines:
            member = {"name": f"member_{machine.name}_{address}_{entry.node_port}"}
        if by_http:
            member["monitor_port"] = web.health_check_node_port
        make(
            cloud,
            "member",
            pool_id=pool["id"],
            address=address,
            protocol_port=entry.node_port,
            **member,
        )
    if MONITOR in lines:
        check = {"type": {"UDP": "UDP-CONNECT"}.get(entry.protocol, entry.protocol)}
        if by_http:
            check = {
                "type": "HTTP",
                "http_method": "GET",
                "url_path": "/healthz",
                "expected_codes": "200",
            }
        timing = {"delay": 5, "timeout": 3, "max_retries": 1, "max_retries_down": 3}
        # As after a sync of the Nodes alone, which uses the owner's name.
        owner = balancer["name"] if balancer["name"].startswith("kube_") else name
        make(
            cloud,
            "healthmonitor",
            pool_id=pool["id"],
            name=f"monitor_{index}_{owner}",
            **check,
            **timing,
        )


def build_group(cloud, web, lines):
    description = (
        f"Security Group for default/{web.name} Service LoadBalancer in cluster kubernetes"
    )
    group = cloud.store.add(
        "security_group",
        {"name": f"lb-sg-{web.uid}-default-{web.name}", "description": description},
    )
    source = "0.0.0.0/0" if OVN[0] in lines else "10.0.0.0/16"
    rules = [(each.protocol.lower(), each.node_port, source) for each in web.ports]
    for protocol, number, prefix in [*rules, ("tcp", web.health_check_node_port, "10.0.0.0/16")]:
        ports = {"protocol": protocol, "port_range_min": number, "port_range_max": number}
        rule = {"direction": "ingress", "ethertype": "IPv4", "remote_ip_prefix": prefix, **ports}
        cloud.neutron.create("security_group_rule", {"security_group_id": group["id"], **rule})
    for machine in cloud.account.machines:
        machine.port["security_groups"].append(group["id"])


def build(cloud, web, lines=(), *, shares=None, cluster="kubernetes", balancer_name=None):
    name, balancer = name_of(web.name, cluster), shares
    subject = f"Kubernetes external service default/{web.name} from cluster {cluster}"
    if balancer is None:
        balancer = make(
            cloud,
            "loadbalancer",
            name=balancer_name or name,
            description=subject,
            provider="ovn" if OVN[0] in lines else "amphora",
            vip_subnet_id=cloud.account.subnet["id"],
        )
        place = {
            "floating_network_id": cloud.account.public["id"],
            "port_id": balancer["vip_port_id"],
        }
        cloud.neutron.create("floatingip", {"description": f"Floating IP for {subject}", **place})
    balancer["tags"] = [*balancer["tags"], name]
    for index in range(len(web.ports)):
        build_frontend(cloud, balancer, web, index, lines, name)
    if GROUPS in lines:
        build_group(cloud, web, lines)
    web.annotations[PREFIX + "load-balancer-id"] = balancer["id"]
    web.annotations[PREFIX + "load-balancer-address"] = "203.0.113.1"
    web.ingress.add(ip="203.0.113.1")
    return balancer


@pytest.mark.parametrize("setup", SETUPS)
def test_takeover_writes_nothing_and_ours_is_built_alike(cloud, start, setup):
    lines, policy = SETUPS[setup]
    ccm, empty = start(*lines), cloud.snapshot()
    fields = {"ports": [80, port(53, protocol="UDP")], "external_traffic_policy": policy}
    web = service(**fields)
    build(cloud, web, lines)
    theirs = cloud.snapshot()
    with no_writes(cloud):
        for each in (web, service(**fields)):
            answer = ccm.ensure(each)
            assert (answer.ingress, answer.warnings) == (["203.0.113.1"], [])
    ccm.delete(web)
    assert cloud.snapshot() == empty

    ccm.ensure(web)
    ours = cloud.snapshot()
    ours["balancers"][name_of()]["tags"].remove(f"hawser_uid_{web.uid}")
    assert ours == theirs


def test_a_shared_load_balancer(cloud, start):
    web, api = service(), service(name="api", ports=[443])
    build(cloud, api, [MONITOR], shares=build(cloud, web, [MONITOR]))
    ccm = start(MONITOR)
    with no_writes(cloud):
        assert ccm.ensure(api).ingress == ccm.ensure(web).ingress == ["203.0.113.1"]


def test_the_legacy_name_means_owner(cloud, ccm):
    empty, web = cloud.snapshot(), service()
    build(cloud, web, balancer_name=("a" + web.uid.replace("-", ""))[:32])
    with no_writes(cloud):
        ccm.ensure(service())
    ccm.delete(web)
    assert cloud.snapshot() == empty


def test_the_policy_local_without_a_monitor_is_only_a_warning(cloud, ccm):
    web = service(external_traffic_policy="Local")
    build(cloud, web)
    with no_writes(cloud):
        assert "enable-health-monitor" in ccm.ensure(web).warnings[0]


def test_only_the_owner_follows_a_new_cluster_name(cloud, start):
    web, api = service(), service(name="api", ports=[443])
    build(cloud, api, [MONITOR], shares=build(cloud, web, [MONITOR], cluster="old"), cluster="old")
    ccm = start(MONITOR)
    with no_writes(cloud):
        ccm.failure(api)
    answer = ccm.ensure(web)
    assert {each.action for each in answer.changes + ccm.ensure(api).changes} == {
        pb.CHANGE_ACTION_UPDATE
    }
    assert "_old_" not in str(cloud.snapshot())
    assert ccm.balancer()["tags"] == [name_of("api"), name_of()]


def test_a_manifest_copied_from_another_cluster_takes_nothing_over(cloud, start):
    web = service()
    build(cloud, web, [MONITOR], cluster="first")
    (balancer,) = cloud.store.all("loadbalancer")
    balancer["tags"].append("hawser_uid_in-the-first-cluster")
    ccm, before = start(MONITOR), cloud.snapshot()
    with no_writes(cloud):
        ccm.failure(web)
        ccm.delete(web)
    assert cloud.snapshot() == before


def test_routes(cloud, account, ccm):
    machine, cidr = account.machines[0], "10.244.1.0/24"
    account.router["routes"].append({"destination": cidr, "nexthop": machine.addresses[0]})
    machine.port["allowed_address_pairs"].append(
        {"ip_address": cidr, "mac_address": "fa:16:3e:00:00:01"}
    )
    nodes = [machine.node(pod_cidrs=[cidr])]
    with no_writes(cloud):
        (route,) = ccm.driver.list_routes(nodes)
        assert (
            route.node_name == machine.name
            and ccm.driver.routing(nodes, creates=[route])(False).done
        )
