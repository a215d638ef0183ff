"""A listing that lags ends no delete early."""

import pytest

from clouds.core.checks import no_writes
from clouds.core.faults import Failure, Fault
from e2e.aws.kinds import ALB, CLASSIC, NLB


def test_a_vpc_with_no_security_group_is_not_believed(aws, account, plugin, kind, monkeypatch):
    before, web = aws.snapshot(), kind.service()
    plugin.ensure(web, account.nodes)
    with monkeypatch.context() as patch, no_writes(aws):
        nothing = {"SecurityGroups": []}
        patch.setattr(aws.compute, "describe_security_groups", lambda _: nothing, raising=False)
        assert "lists no security group" in plugin.deleting(web)(False).result.message
    plugin.delete(web)
    assert aws.snapshot() == before


@pytest.mark.parametrize(
    ("kind", "action"),
    [
        (CLASSIC, "DescribeSecurityGroups"),
        (ALB, "DescribeSecurityGroups"),
        (NLB, "DescribeTargetGroups"),
        (ALB, "DescribeTargetGroups"),
    ],
    ids=str,
)
def test_a_delete_waits_for_what_the_load_balancer_refers_to(aws, account, plugin, kind, action):
    before, web = aws.snapshot(), kind.service()
    # It never had one. These are the listings that come again below.
    with no_writes(aws):
        assert plugin.deleting(web)(False).done
    plugin.ensure(web, account.nodes)
    aws.inject(Fault(Failure.STALE, action=action))
    with no_writes(aws):
        assert plugin.deleting(web)(False).pending
    plugin.delete(web)
    assert aws.snapshot() == before
