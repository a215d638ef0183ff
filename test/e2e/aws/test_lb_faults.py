"""Load balancers end up right, with no duplicate and no leak, whichever cloud call fails."""

import pytest

from clouds.aws import policies
from clouds.aws.balancer_rules import CERTIFICATE
from clouds.core.checks import (
    BREAKDOWNS,
    REJECTED_AFTER,
    REJECTED_BEFORE,
    SERVER_ERROR_AFTER,
    check_every_call_may_fail,
    no_writes,
)
from clouds.core.driver import until_done
from clouds.core.faults import Failure, Fault
from clouds.core.objects import port
from e2e.aws.kinds import (
    ALB,
    CLASSIC,
    NLB,
    NLB_IP,
    PODS,
    UPSTREAM_KINDS,
    add_pods,
    forwarding,
    seen,
)
from harness.stubs import pb

SSL_POLICY = "ELBSecurityPolicy-TLS-1-2-2017-01"


def elaborate(kind):
    """A Service that takes as many different calls as its kind allows."""
    annotations = {
        "ssl-cert": CERTIFICATE,
        "ssl-ports": "443",
        "ssl-negotiation-policy": SSL_POLICY,
        "access-log-enabled": "true",
        "access-log-s3-bucket-name": "logs",
        "additional-resource-tags": "team=a",
    }
    if kind is CLASSIC:
        annotations["proxy-protocol"] = "*"
    elif kind in (NLB, NLB_IP):
        annotations["target-group-attributes"] = "proxy_protocol_v2.enabled=true"
    return kind.service(annotations, ports=[80, 443], external_traffic_policy="Local")


def sweep(aws, plugin, before, after, breakdown, *, policy=None, only_writes=False):
    """Goes from one Service to another. None stands for no load balancer."""
    empty = aws.snapshot()

    def arrange():
        add_pods(aws.account)
        aws.identity.policy = policy or aws.identity.policy
        if before:
            plugin.ensure(before, aws.account.nodes)
            plugin.restart()
        return plugin.ensuring(after, aws.account.nodes) if after else plugin.deleting(before)

    check_every_call_may_fail(aws, plugin, arrange, breakdown, only_writes=only_writes)
    if after is None:
        assert aws.snapshot() == empty


def sweep_create_and_delete(aws, plugin, kind, web, breakdown, **options):
    sweep(aws, plugin, web, None, breakdown, **options)
    sweep(aws, plugin, None, web, breakdown, **options)
    wanted = {each.port: kind.targets(aws.account, each.port) for each in web.ports}
    assert forwarding(seen(aws, web)) == wanted


@pytest.mark.parametrize(
    ("kind", "breakdown"),
    [
        (CLASSIC, REJECTED_AFTER),
        (NLB, SERVER_ERROR_AFTER),
        (NLB_IP, REJECTED_AFTER),
        (ALB, REJECTED_BEFORE),
    ],
    ids=str,
    indirect=["kind"],
)
def test_any_write_may_fail(aws, plugin, kind, breakdown):
    sweep_create_and_delete(aws, plugin, kind, kind.service(), breakdown, only_writes=True)


@pytest.mark.full
@pytest.mark.parametrize("breakdown", BREAKDOWNS, ids=str)
def test_any_call_may_fail(aws, plugin, kind, breakdown):
    sweep_create_and_delete(aws, plugin, kind, elaborate(kind), breakdown)


@pytest.mark.full
@pytest.mark.parametrize("breakdown", BREAKDOWNS[:2] + BREAKDOWNS[-1:], ids=str)
def test_any_call_of_an_update_may_fail(aws, plugin, kind, breakdown):
    before = kind.service(ports=[25, port(80, 31080, target_port="9080"), 443], pods=PODS[:1])
    sweep(aws, plugin, before, elaborate(kind), breakdown)
    wanted = {each: kind.targets(aws.account, each) for each in (80, 443)}
    assert forwarding(seen(aws, before)) == wanted


@pytest.mark.full
@pytest.mark.parametrize("breakdown", BREAKDOWNS[:2] + BREAKDOWNS[-1:], ids=str)
@pytest.mark.parametrize("kind", UPSTREAM_KINDS, ids=str, indirect=True)
def test_any_call_may_fail_under_upstreams_policy(aws, plugin, kind, breakdown):
    web = kind.service(ports=[80, 443])
    sweep_create_and_delete(aws, plugin, kind, web, breakdown, policy=policies.UPSTREAM)


@pytest.mark.parametrize(
    ("failure", "failure_kind"),
    [
        (Failure.DENIED, pb.FAILURE_KIND_DENIED),
        (Failure.THROTTLED, pb.FAILURE_KIND_THROTTLED),
        (Failure.SERVER_ERROR, pb.FAILURE_KIND_TRANSIENT),
        (Failure.LOST, pb.FAILURE_KIND_TRANSIENT),
    ],
    ids=lambda each: getattr(each, "value", ""),
)
def test_a_failed_look_up_never_means_that_it_is_gone(aws, account, plugin, failure, failure_kind):
    web = NLB.service()
    plugin.ensure(web, account.nodes)
    aws.inject(Fault(failure, action="DescribeLoadBalancers", times=None))
    with no_writes(aws):
        ensured = plugin.ensure_once(web, account.nodes).result
        deleted = plugin.deleting(web)(False).result
        found = plugin.get_load_balancer(web).result
    for result in (ensured, deleted, found):
        assert (result.outcome, result.failure_kind) == (pb.OUTCOME_FAILED, failure_kind)


@pytest.mark.parametrize("kind", UPSTREAM_KINDS, ids=str)
def test_a_failed_instance_look_up_removes_no_backend(aws, account, plugin, kind):
    plugin.ensure(kind.service(), account.nodes)
    plugin.restart()
    aws.page_size = 1
    aws.inject(Fault(action="DescribeInstances", nth=2))
    with no_writes(aws):
        assert not plugin.ensure_once(kind.service(), account.nodes).done


@pytest.mark.parametrize("kind", UPSTREAM_KINDS, ids=str)
@pytest.mark.parametrize(
    "trouble",
    [{"ssl-cert": CERTIFICATE + "0"}, {"cross-zone-load-balancing-enabled": "true"}],
    ids=min,
)
def test_trouble_elsewhere_does_not_stop_backends(aws, account, plugin, kind, trouble):
    plugin.ensure(kind.service({"ssl-cert": CERTIFICATE}), account.nodes[:2])
    aws.inject(Fault(action="ModifyLoadBalancerAttributes", times=None))
    web = kind.service({"ssl-cert": CERTIFICATE} | trouble)
    assert plugin.ensure_once(web, account.nodes[1:]).result.outcome == pb.OUTCOME_FAILED
    assert forwarding(seen(aws, web)) == {80: kind.targets(account, which=[1, 2])}


@pytest.mark.parametrize("action", ["DescribeSecurityGroups", "DescribeLoadBalancers"])
def test_a_stale_read_makes_no_duplicate(aws, account, plugin, kind, action):
    web = kind.service()
    plugin.ensure(web, account.nodes)
    built = aws.snapshot()
    aws.inject(Fault(Failure.STALE, action=action, times=2))
    plugin.restart()
    until_done(plugin.ensuring(web, account.nodes), through_failures=True)
    assert aws.snapshot() == built


def test_a_new_group_may_be_unknown_for_a_moment(aws, account, plugin):
    action = "AuthorizeSecurityGroupIngress"
    fault = aws.inject(Fault(action=action, code="InvalidGroup.NotFound", times=2))
    answer = plugin.ensure(CLASSIC.service(), account.nodes)
    assert fault.fired == 2
    assert answer.warnings == []
    assert len(aws.calls_to("CreateSecurityGroup")) == 1


def test_a_replacement_fits_in_a_full_target_group(aws, account, plugin):
    aws.balancing.max_targets = 2
    plugin.ensure(NLB.service(), account.nodes[:2])
    plugin.ensure(NLB.service(), account.nodes[1:])
    assert forwarding(seen(aws, NLB.service())) == {80: NLB.targets(account, which=[1, 2])}


def test_one_bad_service_does_not_fail_its_batch(account, plugin):
    bad = CLASSIC.service({"connection-idle-timeout": "soon"}, name="bad")
    answers = plugin.ensure_all([bad, NLB.service()], account.nodes)
    assert [answer.result.outcome for answer in answers] == [pb.OUTCOME_FAILED, pb.OUTCOME_DONE]
