"""Load balancers that upstream, TKE or someone else made."""

import pytest

from clouds.core.checks import check_dry_run, check_settled, no_writes
from clouds.core.objects import port
from clouds.tencent.account import OTHER_VPC, SUBNET
from clouds.tencent.clb import Listener
from e2e.tencent.objects import (
    PREFIX,
    TKE_EXISTING,
    TKE_OWNED,
    TKE_SUBNET,
    nodes_of,
    reasons,
    remember,
    service,
    targets,
)
from harness.stubs import pb


@pytest.fixture
def old(cloud, instances):
    return cloud.clb.seed({80: 30080}, instances)


@pytest.mark.parametrize(
    ("annotations", "seeded", "fields"),
    [
        ({}, {}, {}),
        ({"type": "private", "type-internal-subnet-id": SUBNET}, {"type": "INTERNAL"}, {}),
        ({"kind": "classic"}, {"classic": True}, {}),
        ({"type": "privat", "kind": "alb", "name": "x" * 99, TKE_SUBNET: SUBNET}, {}, {}),
        ({}, {"tags": {"team": "web"}}, {"external_traffic_policy": "Local"}),
    ],
    ids=["public", "private", "classic", "misspelt", "local"],
)
def test_a_takeover_writes_nothing(cloud, plugin, instances, nodes, annotations, seeded, fields):
    balancer = cloud.clb.seed({80: 30080}, instances, **seeded)
    balancer.listeners["TCP", 80].session = 60  # An operator's own setting.
    web = service(annotations, at=balancer.vips, **fields)
    assert remember(web, plugin.ensure(web, nodes)).ingress == balancer.vips
    assert web.annotations[PREFIX + "adopted-id"] == balancer.id
    check_settled(cloud, plugin, plugin.ensuring(web, nodes))
    assert not plugin.ensure(web, nodes).result.HasField("update")
    assert cloud.writes == []

    # What is left of a Service that has become a ClusterIP.
    plugin.delete(service(ports=[], type="ClusterIP", conditions=web.conditions))
    assert cloud.clb.balancers == {}


def test_an_adopted_one_is_kept_current(cloud, plugin, instances, nodes, old):
    old.listeners["HTTPS", 443] = Listener("lbl-layer007")
    web = service(at=old.vips, ports=[80, 81, 443], external_traffic_policy="Local")
    assert reasons(check_dry_run(cloud, plugin.ensuring(web, nodes[1:]))) == {"ListenerNotManaged"}
    assert old.forwarding == {
        ("TCP", 80): targets(instances[1:]),
        ("TCP", 81): targets(instances[1:], 30081),
        ("HTTPS", 443): set(),
    }
    assert [old.listeners["TCP", n].check.get("CheckType") for n in (80, 81)] == [None, "HTTP"]
    plugin.ensure(service(at=old.vips, ports=[80, 81]), nodes)
    assert old.listeners["TCP", 81].check["CheckType"] == "TCP"


def test_a_classic_one_keeps_its_instances_current_and_its_ports(cloud, plugin, instances):
    balancer = cloud.clb.seed({80: 30080}, instances, classic=True)
    cloud.account.add_instances(21)
    web = service({"kind": "classic"}, at=balancer.vips)
    check_dry_run(cloud, plugin.ensuring(web, nodes_of(instances[1:])))
    assert balancer.instances == {each.id for each in instances[1:]}

    web.ports[0].node_port = 30081
    assert "migrate" in plugin.ensure_once(web, nodes_of(instances)).result.message
    assert balancer.instances == {each.id for each in instances}
    check_dry_run(cloud, plugin.deleting(web))
    assert cloud.clb.balancers == {}


def test_the_hint_counts_only_if_the_targets_bear_it_out(cloud, plugin, nodes, old):
    hint = {"adopted-id": old.id}
    for web, known in [
        (service(hint, ports=[port(80, 30999)]), nodes),
        (service(hint), nodes[:2]),
    ]:
        assert "remove the annotation" in plugin.ensure_once(web, known).result.message
        plugin.delete(web)
    assert plugin.ensure(service(hint), nodes).ingress == old.vips
    old.listeners["TCP", 80].targets.clear()
    assert not plugin.ensure_once(service(hint), nodes).done
    assert cloud.writes == []


@pytest.mark.parametrize(
    ("change", "annotations", "outcome", "cause"),
    [
        ({"tags": {"tke-clusterId": "cls-1"}}, {}, pb.OUTCOME_IMPLEMENTED_ELSEWHERE, "TKE's"),
        ({}, {TKE_OWNED: "lb-00000001"}, pb.OUTCOME_IMPLEMENTED_ELSEWHERE, "TKE's"),
        ({}, {TKE_EXISTING: "lb-00000001"}, pb.OUTCOME_FAILED, "not implemented"),
        ({"tags": {"k8s-service-uid": "other"}}, {}, pb.OUTCOME_FAILED, "another owner"),
        ({"vpc": OTHER_VPC}, {}, pb.OUTCOME_FAILED, "clear status.loadBalancer"),
    ],
    ids=["tke-tag", "tke-service", "reused", "another-service", "another-vpc"],
)
def test_anothers_is_never_touched(cloud, plugin, nodes, old, change, annotations, outcome, cause):
    vars(old).update(change)
    web = service({"adopted-id": old.id, **annotations}, at=old.vips, ports=[81])
    result = plugin.ensure_once(web, nodes).result
    assert result.outcome == outcome
    assert cause in result.message
    assert not plugin.get_load_balancer(web).exists
    plugin.delete(web)
    assert cloud.writes == []


def test_an_address_that_has_passed_to_another_is_not_adopted(cloud, plugin, nodes):
    web = service()
    remember(web, plugin.ensure(web, nodes))
    vips = cloud.clb.balancers.pop(cloud.clb.only.id).vips
    cloud.clb.seed({22: 22}, []).vips = vips
    with no_writes(cloud):
        assert "now has the address" in plugin.ensure_once(web, nodes).result.message
        plugin.delete(web)
