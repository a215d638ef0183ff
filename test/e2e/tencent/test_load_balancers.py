"""Load balancers that the plugin creates."""

import pytest

from clouds.core.checks import check_dry_run, check_settled, no_writes
from clouds.core.objects import endpoint, node, port
from clouds.tencent.account import OTHER_VPC, SUBNET
from e2e.tencent.objects import (
    PREFIX,
    TKE_EXISTING,
    TKE_SUBNET,
    nodes_of,
    reasons,
    remember,
    service,
    targets,
)
from harness.stubs import pb

PRIVATE = {"type": "private", "type-internal-subnet-id": SUBNET}
ODD_NAME = '网站 "a"&b=../c\\'


def test_a_life(cloud, plugin, instances, nodes):
    web = service(ports=[80, port(80, 31080, "UDP")])
    step = plugin.ensuring(web, nodes)
    made = check_dry_run(cloud, step)
    balancer = cloud.clb.only
    assert made.ingress == balancer.vips
    assert (balancer.type, balancer.name) == ("OPEN", "a" + web.uid.replace("-", "")[:31])
    assert balancer.tags == {"k8s-service-uid": web.uid, "k8s-cluster-id": "kubernetes"}
    assert balancer.forwarding == {
        ("TCP", 80): targets(instances),
        ("UDP", 80): targets(instances, 31080),
    }
    check_settled(cloud, plugin, step)

    before = len(cloud.writes)
    check_dry_run(cloud, plugin.ensuring(service(ports=[port(80, 30081), 443]), nodes[:2]))
    assert " ".join(call.action for call in cloud.writes[before:]) == (
        "DeleteListener RegisterTargets DeregisterTargets CreateListener RegisterTargets"
    )
    assert balancer.forwarding == {
        ("TCP", 80): targets(instances[:2], 30081),
        ("TCP", 443): targets(instances[:2], 30443),
    }
    check_dry_run(cloud, plugin.deleting(service(ports=[], type="ClusterIP")))
    assert cloud.clb.balancers == {}


@pytest.mark.parametrize(
    ("annotations", "field", "value"),
    [
        ({"type": "public", "kind": "application"}, "type", "OPEN"),
        (PRIVATE, "type", "INTERNAL"),
        ({"type": " Private ", "type-internal-subnet-id": f"{SUBNET}\n"}, "subnet", SUBNET),
        ({TKE_SUBNET: SUBNET}, "subnet", SUBNET),
        ({"name": ODD_NAME}, "name", ODD_NAME),
        ({"name": "网" * 80}, "name", "网" * 80),
    ],
    ids=range(6),
)
def test_an_annotations_effect(cloud, plugin, nodes, annotations, field, value):
    assert plugin.ensure(service(annotations), nodes).warnings == []
    assert getattr(cloud.clb.only, field) == value
    with no_writes(cloud):
        plugin.ensure(service(annotations), nodes)


def test_bad_input_is_refused_before_any_write(cloud, plugin, nodes):
    for bad, cause in [
        (service({"type": "privat"}), 'loadbalancer-type: "privat" must be one of'),
        (service({"kind": "clasic"}), 'loadbalancer-kind: "clasic" must be one of'),
        (service({"kind": "classic"}), "can no longer be created"),
        (service({"type": "private"}), 'subnet-id: "" must be an id'),
        (service({TKE_SUBNET: "../x"}), 'subnetid: "../x" must be an id'),
        (service({"type": "public", TKE_SUBNET: SUBNET}), "contradicts"),
        (service({"name": "x" * 81}), "at most 80 characters"),
        (service({"name": "a\nb"}), "control character"),
        (service({"udp-follow-endpoints": "perhaps"}), "must be true or false"),
        (service({TKE_EXISTING: "lb-00000001"}), "not implemented"),
        (service(ports=[port(80, protocol="SCTP")]), "SCTP"),
        (service(ports=[port(80, 0)]), "has no node port"),
        (service(ip_families=["IPv6"]), "IPv6"),
    ]:
        result = plugin.ensure_once(bad, nodes).result
        assert result.failure_kind == pb.FAILURE_KIND_INVALID_INPUT, cause
        assert cause in result.message
    assert cloud.writes == []


def test_what_has_no_effect_is_a_warning(plugin, nodes):
    web = service(
        {"type-internal-subnet-id": SUBNET, "tpye": "private"},
        load_balancer_ip="203.0.113.9",
        load_balancer_source_ranges=["10.0.0.0/8"],
    )
    assert reasons(plugin.ensure(web, nodes)) == {
        "AnnotationIgnored",
        "UnknownAnnotation",
        "LoadBalancerIPIgnored",
        "SourceRangesIgnored",
    }


def test_a_changed_type_opens_no_port_but_follows_the_nodes(cloud, plugin, instances, nodes):
    plugin.ensure(service(), nodes)
    result = plugin.ensure_once(service(PRIVATE, ports=[80, 22]), nodes[:1]).result
    assert result.failure_kind == pb.FAILURE_KIND_INVALID_INPUT
    assert "cannot change to type private" in result.message
    assert cloud.clb.only.forwarding == {("TCP", 80): targets(instances[:1])}


def test_a_changed_name_or_subnet_is_ignored(cloud, plugin, nodes):
    plugin.ensure(service(PRIVATE), nodes)
    with no_writes(cloud):
        plugin.ensure(service({"type": "private", "name": "other"}), nodes)


def test_the_local_policy_and_affinity_come_and_go(cloud, plugin, nodes):
    def sync(**fields):
        check_dry_run(cloud, plugin.ensuring(service(**fields), nodes))
        with no_writes(cloud):
            plugin.ensure(service(**fields), nodes)
        listener = cloud.clb.only.listeners["TCP", 80]
        return listener.check.get("CheckType"), listener.check.get("CheckPort"), listener.session

    sticky = {"external_traffic_policy": "Local", "session_affinity": "ClientIP"}
    assert sync(**sticky, session_affinity_timeout_seconds=10800) == ("HTTP", 32000, 3600)
    check = cloud.clb.only.listeners["TCP", 80].check
    assert (check["HttpCheckPath"], check["HttpCode"]) == ("/healthz", 2)
    assert sync() == ("TCP", None, 0)
    assert sync(**sticky, session_affinity_timeout_seconds=5) == ("HTTP", 32000, 30)


def test_local_udp_goes_only_to_nodes_with_endpoints(cloud, plugin, instances, nodes):
    local = {"ports": [80, port(53, protocol="UDP")], "external_traffic_policy": "Local"}
    with no_writes(cloud):
        asked = plugin.ensure_once(service(**local), nodes)
    assert asked.pending
    assert asked.result.update.set_annotations == {PREFIX + "udp-follow-endpoints": "true"}

    pods = [
        endpoint("10.244.0.5", port_name="udp-53", node_name=nodes[0].name),
        endpoint(
            "10.244.1.5", port_name="udp-53", node_name=nodes[1].name, ready=False, serving=False
        ),
        endpoint("10.244.2.5", node_name=nodes[2].name),
    ]
    plugin.ensure(service({"udp-follow-endpoints": "true"}, endpoints=pods, **local), nodes)
    assert cloud.clb.only.forwarding == {
        ("TCP", 80): targets(instances),
        ("UDP", 53): targets(instances[:1], 30053),
    }
    plugin.ensure(service({"udp-follow-endpoints": "false"}, **local), nodes)
    assert cloud.clb.only.forwarding["UDP", 53] == targets(instances, 30053)


def test_which_nodes_are_targets(cloud, plugin, instances, nodes):
    plugin.ensure(service(), nodes[:2])
    dying, elsewhere, by_address = cloud.account.add_instances(3)
    dying.state, elsewhere.vpc = "TERMINATING", OTHER_VPC
    cloud.clb.only.listeners["TCP", 80].targets.add(("10.0.7.7", 8080))
    unusable = [*nodes_of([dying, elsewhere]), node("gone", "tencentcloud:///z/ins-ffffffff")]
    answer = plugin.ensure(
        service(),
        [
            *nodes_of(instances[:1], backend=False),
            *nodes_of(instances[1:3], undecided=True),
            node(by_address.address),
            *unusable,
        ],
    )
    assert cloud.clb.only.forwarding["TCP", 80] == targets([instances[1], by_address])
    assert answer.warnings[0].endswith(f"{dying.address}, {elsewhere.address}, gone")
    with no_writes(cloud):
        assert "no usable instance" in plugin.ensure_once(service(), unusable).result.message


def test_many_nodes_are_registered_in_batches_and_do_not_block_deletion(cloud, plugin, instances):
    cloud.account.add_instances(42)
    plugin.ensure(service(), nodes_of(instances))
    assert [len(c.params["Targets"]) for c in cloud.calls_to("RegisterTargets")] == [20, 20, 5]

    cloud.clb.only.extra["AttributeFlags"] = ["DeleteProtect"]
    with no_writes(cloud):
        assert "deletion protection" in plugin.deleting(service())(False).result.message
    cloud.clb.only.extra.clear()
    check_dry_run(cloud, plugin.deleting(service()))
    assert cloud.clb.balancers == {}
    assert "ForceDelete" not in cloud.writes[-1].params


def test_a_late_id_and_a_domain(cloud, plugin, nodes):
    cloud.clb.late_ids = cloud.clb.by_domain = True
    cloud.clb.task_lag = 1
    assert plugin.ensure_once(service(), nodes).ingress == [f"{cloud.clb.only.id}.clb.example.com"]


def test_a_service_outlives_its_load_balancers(cloud, plugin, instances, nodes):
    for _ in range(2):
        plugin.ensure(service(), nodes)
        plugin.delete(service())
    web = service()
    remember(web, plugin.ensure(web, nodes))
    cloud.clb.balancers.clear()
    again = plugin.ensure(web, nodes)
    assert reasons(again) == {"LoadBalancerLost"}
    assert again.changes[0].changes_address
    assert cloud.clb.only.forwarding == {("TCP", 80): targets(instances)}


def test_another_clusters_or_an_ambiguous_one_is_not_touched(cloud, plugin, nodes):
    plugin.ensure(service(), nodes)
    tags = cloud.clb.only.tags
    steps = plugin.ensuring(service(), nodes[:1]), plugin.deleting(service())
    with no_writes(cloud):
        tags["k8s-cluster-id"] = "clone"
        assert all('is "clone"' in step(False).result.message for step in steps)
        cloud.clb.seed({}, [], tags=tags)
        assert all("several load balancers" in step(False).result.message for step in steps)
