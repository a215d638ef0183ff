"""Load balancers in a cloud that fails, lags and gets stuck."""

import pytest

from clouds.core.checks import (
    BREAKDOWNS,
    REJECTED_AFTER,
    REJECTED_BEFORE,
    check_every_call_may_fail,
    no_writes,
)
from clouds.core.driver import CLUSTER_NAME, Answer
from clouds.core.faults import Failure, Fault
from e2e.tencent.objects import nodes_of, reasons, remember, service, targets
from harness.stubs import pb

USUAL = (REJECTED_BEFORE, REJECTED_AFTER)


@pytest.mark.parametrize(
    "breakdown",
    [pytest.param(each, marks=() if each in USUAL else pytest.mark.full) for each in BREAKDOWNS],
    ids=str,
)
@pytest.mark.parametrize("work", ["create", "change", "delete"])
def test_every_call_may_fail(cloud, plugin, instances, nodes, work, breakdown):
    def arrange():
        if work == "create":
            return plugin.ensuring(service(), nodes)
        if work == "delete":
            plugin.ensure(service(), nodes_of(cloud.account.add_instances(20)))
            return plugin.deleting(service())
        plugin.ensure(service(ports=[80, 81]), nodes[:2])
        return plugin.ensuring(service(ports=[80, 82], session_affinity="ClientIP"), nodes[1:])

    check_every_call_may_fail(cloud, plugin, arrange, breakdown)
    changed = {("TCP", n): targets(instances[1:], 30000 + n) for n in (80, 82)}
    expected = {"create": [{("TCP", 80): targets(instances)}], "change": [changed], "delete": []}
    assert [each.forwarding for each in cloud.clb.balancers.values()] == expected[work]


def test_a_lost_order_and_a_lagging_tag_make_no_second_one(cloud, plugin, nodes):
    cloud.clb.tags_lag = True
    cloud.inject(Fault(Failure.REJECTED, action="CreateLoadBalancer", after_effect=True))
    web = service()
    assert not plugin.ensure_once(web, nodes).done
    plugin.restart()
    assert remember(web, plugin.ensure(web, nodes)).ingress == cloud.clb.only.vips
    with no_writes(cloud):
        plugin.ensure(web, nodes)


def test_a_failed_task_is_explained_and_tried_again(cloud, plugin, instances, nodes):
    web = service()
    for backends in (nodes[:1], nodes):  # First the order fails, and then a change.
        cloud.clb.failing_tasks = 1
        failed = remember(web, plugin.ensure_once(web, backends))
        assert "out of capacity" in failed.result.message
        remember(web, plugin.ensure(web, backends))
    assert cloud.clb.only.forwarding == {("TCP", 80): targets(instances)}


def test_a_task_that_does_not_end(cloud, plugin, instances, nodes):
    plugin.ensure(service(), nodes[:1])
    cloud.clb.task_lag = 10**6
    request = pb.EnsureLoadBalancersRequest(
        cluster_name=CLUSTER_NAME, load_balancers=[{"service": service()}], nodes=nodes
    )
    (reply,) = plugin.stub.EnsureLoadBalancers(request, timeout=8)  # It waits for half of that.
    stuck, busy = Answer.of(reply.result), plugin.ensure_once(service(), nodes)
    assert (stuck.pending, reasons(stuck)) == (True, {"LoadBalancerStuck"})
    assert (busy.pending, reasons(busy)) == (True, {"LoadBalancerBusy"})
    assert plugin.deleting(service())(False).pending
    cloud.clb.task_lag = 0
    plugin.ensure(service(), nodes)
    assert cloud.clb.only.forwarding == {("TCP", 80): targets(instances)}


def test_one_that_is_still_being_created_is_a_warning_only_when_late(cloud, plugin, nodes):
    plugin.ensure(service(), nodes)
    cloud.clb.only.status = 0
    for age, expected in ((0, set()), (600, {"LoadBalancerStuck"})):
        cloud.clb.only.created -= age
        for step in (plugin.ensuring(service(), nodes[:1]), plugin.deleting(service())):
            with no_writes(cloud):
                answer = step(False)
            assert (answer.pending, reasons(answer)) == (True, expected)


def test_a_refused_delete_is_explained(cloud, plugin, nodes):
    plugin.ensure(service(), nodes)
    code = "FailedOperation.TrafficCheckRisk"
    cloud.inject(Fault(action="DeleteLoadBalancer", code=code))
    assert code in plugin.deleting(service())(False).result.message
    assert cloud.clb.only.listeners
