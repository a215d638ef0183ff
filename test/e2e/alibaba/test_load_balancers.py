"""The life of each kind of load balancer, with and without faults."""

import pytest

from clouds.alibaba.account import Instance
from clouds.core.checks import (
    REJECTED_AFTER,
    REJECTED_BEFORE,
    SERVER_ERROR_AFTER,
    Breakdown,
    check_dry_run,
    check_every_call_may_fail,
    check_settled,
    no_writes,
)
from clouds.core.faults import Failure, Fault
from clouds.core.objects import node, port
from e2e.alibaba.world import (
    CLB,
    NLB,
    PODS,
    PREFIX,
    listener,
    nodes_of,
    only,
    pods,
    users_balancer,
    weights,
)
from harness.stubs import pb

CRASH = Breakdown(Failure.REJECTED, after_effect=True, crash=True)
THOROUGH = (REJECTED_BEFORE, SERVER_ERROR_AFTER, CRASH)
REUSABLE = pytest.mark.parametrize("kind", [CLB, NLB], ids=str)


def first_and_second(kind):
    """The second drops a port, adds one, moves a node port and has other source ranges."""

    def ranges(*entries):
        return {"load_balancer_source_ranges": entries} if kind is NLB else {}

    return (
        kind.service(ports=[80, 81], **ranges("10.0.0.1/8", "2001:db8::/32")),
        kind.service({"name": "renamed"}, ports=[port(80, 31000), 82], **ranges("192.0.2.0/24")),
    )


def test_it_is_created_changed_and_deleted_as_planned(cloud, plugin, nodes, kind):
    cloud.account.lag, cloud.account.page_size = 1, 2
    empty = cloud.snapshot()
    first, second = first_and_second(kind)
    created = check_dry_run(cloud, plugin.ensuring(first, nodes))
    assert weights(cloud, 81) == {f"i-00000{n}:30081": 100 for n in (1, 2, 3)}
    assert check_dry_run(cloud, plugin.ensuring(second, nodes[:1])).ingress == created.ingress
    assert (weights(cloud), len(cloud.account.groups)) == ({"i-000001:31000": 100}, 2)
    assert sorted(each["ListenerPort"] for each in cloud.account.listeners.values()) == [80, 82]
    check_settled(cloud, plugin, plugin.ensuring(second, nodes[:1]))

    # By now it may have lost all that said what it was.
    check_dry_run(cloud, plugin.deleting(CLB.service(finalizers=[kind.finalizer], type="NodePort")))
    assert cloud.snapshot() == empty


@pytest.mark.parametrize(
    ("breakdown", "only_writes"),
    [
        (REJECTED_AFTER, True),
        *(pytest.param(each, False, marks=pytest.mark.full) for each in THOROUGH),
    ],
    ids=str,
)
def test_any_call_may_fail(cloud, plugin, nodes, kind, breakdown, only_writes):
    first, second = first_and_second(kind)

    def after_first(step):
        plugin.ensure(first, nodes)
        return step

    for arrange in (
        lambda: plugin.ensuring(first, nodes),
        lambda: after_first(plugin.ensuring(second, nodes[:1])),
        lambda: after_first(plugin.deleting(first)),
    ):
        check_every_call_may_fail(cloud, plugin, arrange, breakdown, only_writes=only_writes)
    assert not any(cloud.snapshot()[each] for each in ("balancers", "groups", "security_groups"))


def test_nothing_is_made_before_the_finalizer_or_for_a_lost_address(cloud, plugin, nodes, kind):
    with no_writes(cloud):
        answer = plugin.ensure_once(kind.service(finalizers=[]), nodes)
        assert answer.pending and answer.result.update.add_finalizers == [kind.finalizer]
        answer = plugin.ensure_once(kind.service(ingress=[{"ip": "203.0.113.1"}]), nodes)
        assert "another address" in answer.result.message


def test_a_create_whose_result_is_not_listed_yet_makes_no_second(cloud, plugin, nodes, monkeypatch):
    cloud.inject(Fault(action="CreateLoadBalancer", after_effect=True))
    assert not plugin.ensure_once(CLB.service(), nodes).done
    with monkeypatch.context() as patch:
        patch.setattr(cloud.account, "slb_DescribeLoadBalancers", lambda _: {"TotalCount": 0})
        plugin.ensure(CLB.service(), nodes)
    assert len(cloud.account.balancers) == 1


def test_a_failed_job_is_a_failure_and_a_busy_resource_is_not(cloud, plugin, nodes):
    cloud.inject(Fault(action="CreateListener", code="Conflict.Lock", times=2))
    assert plugin.ensure_once(NLB.service(), nodes).done
    cloud.account.failing_jobs = True
    assert "failed" in plugin.ensure_once(NLB.service(), nodes[:1]).result.message


def test_source_ranges_are_enforced_before_a_port_opens(cloud, plugin, nodes):
    web = first_and_second(NLB)[0]
    cloud.inject(Fault(Failure.DENIED, action="AuthorizeSecurityGroup"))
    assert plugin.ensure_once(web, nodes).result.failure_kind == pb.FAILURE_KIND_DENIED
    assert cloud.account.listeners == {}
    plugin.ensure(web, nodes)
    assert only(cloud.account.balancers)["SecurityGroupIds"] == list(cloud.account.security_groups)
    rules = only(cloud.account.security_groups)["rules"].values()
    assert {(r["Policy"], r.get("SourceCidrIp") or r["Ipv6SourceCidrIp"]) for r in rules} == {
        ("Accept", "10.0.0.0/8"),
        ("Accept", "2001:db8::/32"),
        ("Drop", "0.0.0.0/0"),
    }
    plugin.ensure(NLB.service(), nodes)
    assert cloud.account.security_groups == {}


def test_local_and_pod_backends(cloud, plugin, nodes, kind):
    endpoints = [*pods(11, 12, 21), *pods(31, ready=False), *pods(32, terminating=True)]
    plugin.ensure(kind.service(external_traffic_policy="Local", endpoints=endpoints), nodes)
    assert weights(cloud) == {"i-000001:30080": 2, "i-000002:30080": 1}
    plugin.ensure(kind.service(PODS, endpoints=endpoints), nodes)
    assert weights(cloud) == {f"10.1.{pod}:8080": 100 for pod in ("1.1", "1.2", "2.1")}

    # No interface has the second Pod's address.
    answer = plugin.ensure_once(kind.service(PODS, endpoints=pods(33, 91)), nodes)
    assert "10.1.9.1" in answer.result.message and len(weights(cloud)) == 4

    nodes[1] = node("node-2", labels={"type": "virtual-kubelet"}, backend=False)
    plugin.ensure(kind.service(endpoints=endpoints), nodes)
    assert list(weights(cloud)) == ["10.1.2.1:8080", "i-000001:30080", "i-000003:30080"]


def test_a_full_group_and_a_gone_instance_hold_nothing_up(cloud, plugin, nodes, kind):
    cloud.account.server_quota = 1
    plugin.ensure(kind.service(), nodes[:1])
    del cloud.account.instances["i-000003"]
    assert "i-000003" in plugin.ensure(kind.service(), nodes[1:]).warnings[0]
    assert list(weights(cloud)) == ["i-000002:30080"]


def test_a_listener_does_not_move_while_ecs_lists_no_backend(cloud, plugin, nodes, kind):
    plugin.ensure(kind.service(), nodes)
    cloud.account.instances.clear()
    with no_writes(cloud):
        answer = plugin.ensure_once(kind.service(ports=[port(80, 31000)]), nodes)
    assert "ECS lists none" in answer.result.message


@REUSABLE
def test_a_reused_one_is_never_deleted_and_keeps_its_listeners(cloud, plugin, nodes, kind):
    name, _ = users_balancer(cloud, kind)
    before = cloud.snapshot()
    (warning,) = plugin.ensure(kind.service({"id": name}), nodes).warnings
    assert PREFIX + "force-override-listeners" in warning
    assert cloud.account.listeners == before["listeners"]

    forced = {"id": name, "force-override-listeners": "true"}
    web = kind.service(forced)
    plugin.ensure(web, nodes)
    assert len(weights(cloud)) == 3
    with no_writes(cloud):
        _, rival = plugin.ensure_all([web, kind.service(forced, name="rival")], nodes)
    assert "belongs to Service default/web" in rival.result.message

    # The label finds it once the annotations are gone.
    for gone in (web, kind.service(labels={"service.k8s.alibaba/loadbalancer-id": name})):
        plugin.ensure(web, nodes)
        plugin.delete(gone)
        after = cloud.snapshot()
        after["balancers"][name]["tags"].pop("kubernetes.reused.by.user", None)
        assert after == before


@REUSABLE
def test_adding_an_id_orphans_nothing_and_takes_no_clusters_own(cloud, plugin, nodes, kind):
    name, _ = users_balancer(cloud, kind)
    before = cloud.snapshot()
    plugin.ensure(kind.service(), nodes)
    (own,) = cloud.account.balancers.keys() - {name}
    with no_writes(cloud):
        rival = kind.service({"id": own, "force-override-listeners": "true"}, name="rival")
        assert "cannot be reused" in plugin.ensure_once(rival, nodes).result.message
        plugin.delete(rival)
    plugin.delete(kind.service({"id": name}))
    assert cloud.snapshot() == before


def test_a_preserved_one_goes_on_serving(cloud, plugin, nodes, kind):
    web = kind.service({"preserve-lb-on-delete": "false"})
    plugin.ensure(web, nodes)
    plugin.delete(web)
    assert only(cloud.account.balancers)["tags"] == {} and len(weights(cloud)) == 3
    with no_writes(cloud):
        plugin.delete(web)


def test_a_foreign_listener_stays_on_a_clb_and_a_stopped_one_starts(cloud, plugin, nodes):
    plugin.ensure(CLB.service(ports=[80, 81]), nodes)
    listener(cloud, 81)["Description"] = "theirs"
    listener(cloud)["Status"] = "stopped"
    plugin.ensure(CLB.service(), nodes)
    assert listener(cloud)["Status"] == "running" and len(weights(cloud, 81)) == 3


def test_a_refused_public_clb_can_still_be_deleted(cloud, plugin, start_plugin, nodes):
    plugin.ensure(CLB.service(), nodes)
    strict = start_plugin(config=cloud.config(disablePublicSLB=True))
    assert "disablePublicSLB" in strict.ensure_once(CLB.service(), nodes).result.message
    strict.delete(CLB.service())
    assert cloud.account.balancers == {}


def test_many_backends_go_in_batches(cloud, plugin, kind):
    cloud.account.instances = {each.id: each for each in map(Instance, range(1, 131))}
    web = kind.service()
    plugin.ensure(web, nodes_of(cloud))
    assert (len(weights(cloud)), len(cloud.calls_to("DescribeInstances"))) == (130, 2)
    with no_writes(cloud):
        plugin.ensure(web, nodes_of(cloud))
    plugin.ensure(web, [])
    assert weights(cloud) == {}


def test_nothing_is_written_while_the_cloud_is_at_work(cloud, plugin, nodes):
    plugin.ensure(NLB.service(), nodes)
    only(cloud.account.balancers)["LoadBalancerStatus"] = "Configuring"
    with no_writes(cloud):
        assert plugin.ensure_once(NLB.service(ports=[81]), nodes).pending
        assert plugin.deleting(NLB.service())(False).pending


def test_another_kind_replaces_only_one_that_has_no_address(cloud, plugin, nodes):
    plugin.ensure(CLB.service(), nodes)
    with no_writes(cloud):
        live = NLB.service(finalizers=[CLB.finalizer], ingress=[{"ip": "203.0.113.1"}])
        assert "cannot become NLB" in plugin.ensure_once(live, nodes).result.message
    update = plugin.ensure_once(NLB.service(finalizers=[CLB.finalizer]), nodes).result.update
    assert (update.remove_finalizers, update.add_finalizers) == ([CLB.finalizer], [NLB.finalizer])
    assert cloud.account.balancers == {}


def test_the_configs_defaults_reach_new_resources(cloud, start_plugin, nodes):
    config = cloud.config(serviceBackendType="eni", resourceGroupID="rg-1", clusterID=None)
    web = NLB.service(endpoints=pods(11))
    start_plugin(config=config).ensure(web, nodes)
    group = only(cloud.account.groups)
    assert group["ServerGroupName"] == "k8s.8080.TCP.web.default.clusterid"
    assert group["ResourceGroupId"] == only(cloud.account.balancers)["ResourceGroupId"] == "rg-1"
    start_plugin(config=config, env={"SERVICE_FORCE_BACKEND_ENI": "false"}).ensure(web, nodes)
    assert only(cloud.account.groups)["ServerGroupName"] == "k8s.30080.TCP.web.default.clusterid"
