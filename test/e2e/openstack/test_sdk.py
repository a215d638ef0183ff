"""openstacksdk drives the simulator, and its models check the plugin's requests."""

import importlib

import pytest

from clouds.core.driver import until_done
from clouds.core.objects import port
from clouds.openstack import keystone
from clouds.openstack.rigging import GROUPS, PREFIX, SERIAL, UNKNOWN_ID, service
from clouds.openstack.store import PROJECT, REGION
from harness.stubs import pb

pytestmark = pytest.mark.filterwarnings("ignore:Support for InfluxDB")

# By the collection in the path: the module under `openstack`, and the class.
MODELS = {
    "servers": "compute.v2.server.Server",
    "ports": "network.v2.port.Port",
    "networks": "network.v2.network.Network",
    "subnets": "network.v2.subnet.Subnet",
    "routers": "network.v2.router.Router",
    "floatingips": "network.v2.floating_ip.FloatingIP",
    "security-groups": "network.v2.security_group.SecurityGroup",
    "security-group-rules": "network.v2.security_group_rule.SecurityGroupRule",
    "loadbalancers": "load_balancer.v2.load_balancer.LoadBalancer",
    "listeners": "load_balancer.v2.listener.Listener",
    "pools": "load_balancer.v2.pool.Pool",
    "members": "load_balancer.v2.member.Member",
    "healthmonitors": "load_balancer.v2.health_monitor.HealthMonitor",
}
NESTED = {
    "listeners": "listeners",
    "default_pool": "pools",
    "members": "members",
    "healthmonitor": "healthmonitors",
}


def model(collection):
    module, _, name = MODELS[collection].rpartition(".")
    return getattr(importlib.import_module(f"openstack.{module}"), name)


@pytest.fixture
def sdk(cloud):
    # Imported here, since that takes seconds.
    connection = importlib.import_module("openstack").connect(
        load_yaml_config=False,
        load_envvars=False,
        auth_url=f"{cloud.url}/identity",
        username=keystone.USER_NAME,
        password=keystone.PASSWORD,
        user_domain_name=keystone.DOMAIN_NAME,
        project_id=PROJECT,
        region_name=REGION,
    )
    connection.session.session.trust_env = False
    yield connection
    connection.close()


def test_the_sdk_reads_the_account(cloud, account, sdk):
    cloud.page_size = 2
    servers = list(sdk.compute.servers())
    assert [(each.name, each.availability_zone) for each in servers][2] == ("node-3", "zone-a")
    assert sdk.compute.get_flavor(servers[0].flavor.id).name == "m1.large"
    (found,) = sdk.network.ports(device_id=servers[0].id)
    assert found.is_port_security_enabled and found.fixed_ips[0]["ip_address"] == "10.0.1.1"
    assert sdk.block_storage.get_volume(account.volume["id"]).availability_zone == "disks 1"
    route = {"destination": "10.244.0.0/24", "nexthop": "10.0.1.1"}
    router = sdk.network.add_extra_routes_to_router(
        account.router["id"], {"router": {"routes": [route]}}
    )
    assert router.routes == [route]
    with pytest.raises(Exception, match="412"):
        sdk.network.update_port(found, if_revision=99, security_group_ids=[])


def test_the_plugin_adopts_what_the_sdk_builds(cloud, account, sdk, ccm):
    octavia, empty = sdk.load_balancer, cloud.snapshot()
    name = "kube_service_kubernetes_default_web"
    made = octavia.create_load_balancer(name=name, vip_subnet_id=account.subnet["id"])
    fields = {"load_balancer_id": made.id, "protocol": "TCP", "protocol_port": 80}
    with pytest.raises(Exception, match=r"409.*immutable"):
        octavia.create_listener(**fields)
    cloud.octavia.refused_as_immutable = 0
    assert octavia.get_load_balancer(made.id).provisioning_status == "ACTIVE"
    listener = octavia.create_listener(**fields)
    ip = sdk.network.create_ip(floating_network_id=account.public["id"], port_id=made.vip_port_id)

    web = service({"enable-health-monitor": "true"})
    assert ccm.ensure(web).ingress == [ip.floating_ip_address]
    pool = octavia.get_pool(octavia.get_listener(listener.id).default_pool_id)
    assert {each.protocol_port for each in octavia.members(pool)} == {30080}
    assert octavia.get_health_monitor(pool.health_monitor_id).max_retries_down == 3
    ccm.delete(web)
    sdk.network.delete_ip(ip)
    assert cloud.snapshot() == empty


def check_fields(collection, body):
    for record in body if isinstance(body, list) else [body]:
        for key, value in record.items():
            if key in NESTED:
                check_fields(NESTED[key], value)
            else:
                assert key in model(collection)._body_mapping(), f"{collection} has no field {key}"


def test_the_sdks_models_know_all_that_the_plugin_sends(cloud, account, start):
    reference = f"containers/{account.certificate['id']}"
    for lines in ([GROUPS], [GROUPS, SERIAL, "cascade-delete = false"]):
        ccm = start(*lines)
        annotations = {"flavor-id": UNKNOWN_ID, "availability-zone": "z", "floating-subnet": "*"}
        web = service(annotations, external_traffic_policy="Local", session_affinity="ClientIP")
        ccm.ensure(web)
        web.annotations.update(
            {PREFIX + "default-tls-container-ref": reference, PREFIX + "x-forwarded-for": "true"}
        )
        web.ports.append(port(443))
        ccm.ensure(web)
        ccm.delete(web)
    route = pb.Route(destination_cidr="10.244.1.0/24", node_name="node-1")
    until_done(ccm.driver.routing(account.nodes(), creates=[route]))
    ccm.driver.get_instances([pb.Node(name="node-1")])

    seen = set()
    for call in cloud.calls:
        collection = next(
            (each for each in call.params.get("parts", [])[::-1] if each in MODELS), None
        )
        if collection is None:
            continue
        seen.add(collection)
        kind = model(collection)
        assert kind.base_path.split("/")[-1] == collection
        # Octavia and Neutron filter by any field. The last two are gophercloud's.
        known = {*kind._query_mapping._mapping, *kind._body_mapping(), "cascade", "loadbalancer_id"}
        assert set(call.params["query"]) <= known, call
        for wrapper, body in (call.params["body"] or {}).items():
            assert wrapper in (kind.resource_key, kind.resources_key)
            check_fields(collection, body)
    assert seen == set(MODELS)
