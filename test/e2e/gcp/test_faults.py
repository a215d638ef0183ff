"""Each call fails in turn, and the next sync must reach the same end, at the same address."""

import pytest

from clouds.core import objects
from clouds.core.checks import (
    BREAKDOWNS,
    REJECTED_AFTER,
    REJECTED_BEFORE,
    check_every_call_may_fail,
)
from clouds.core.faults import Failure, Fault
from e2e.gcp.balancers import KINDS, LOCAL, NEG, SHARE, UDP, assert_serves, web
from harness.stubs import pb

STICKY = {"session_affinity": "ClientIP", **UDP}
SHARING = {"annotations": {SHARE: "true"}}
GROUPED = {"annotations": {NEG: '{"exposed_ports": {"80": {}}}'}}
PODS = {"endpoints": [objects.endpoint("10.64.0.5", node_name="node-0")], "type": "ClusterIP"}

# From one Service to another, where None is none at all.
CHANGES = {
    **{f"{kind}-create": (None, web(kind)) for kind in KINDS},
    **{f"{kind}-rebuild": (web(kind), web(kind, **STICKY)) for kind in KINDS},
    **{f"{kind}-to-local": (web(kind), web(kind, **LOCAL)) for kind in KINDS},
    **{f"{kind}-to-cluster": (web(kind, **LOCAL), web(kind)) for kind in KINDS},
    **{f"{kind}-delete": (web(kind), None) for kind in KINDS},
    "to-internal": (web("external"), web("internal")),
    "to-external": (web("internal", **LOCAL), web("external")),
    "unshare": (web("internal", **SHARING), web("internal")),
    "groups-create": (None, web("external", **GROUPED, **PODS)),
    "groups-delete": (web("external", **GROUPED, **PODS), None),
}


def check(gcp, start_plugin, change, breakdown, **options):
    old, new = CHANGES[change]
    plugin = start_plugin(f"network-endpoint-groups = {change.startswith('groups')}")
    addresses = []

    def arrange():
        plugin.forget_services()
        addresses[:] = plugin.ensure(old, gcp.nodes[:1]).ingress if old else []
        return plugin.ensuring(new, gcp.nodes[:1]) if new else plugin.deleting(old)

    check_every_call_may_fail(gcp, plugin, arrange, breakdown, **options)
    assert gcp.named("addresses") == {}
    if not new:
        assert gcp.snapshot() == {}
    elif new.type == "LoadBalancer":
        address = assert_serves(gcp, new, gcp.nodes[:1])
        assert addresses == [address] or not old or change in ("to-internal", "to-external")


@pytest.mark.parametrize(
    ("change", "breakdown"),
    [("external-rebuild", REJECTED_AFTER), ("internal-rebuild", REJECTED_BEFORE)],
    ids=str,
)
def test_each_write_may_fail(gcp, start_plugin, change, breakdown):
    check(gcp, start_plugin, change, breakdown, only_writes=True)


@pytest.mark.full
@pytest.mark.parametrize("change", CHANGES)
def test_each_call_may_fail(gcp, start_plugin, change):
    # A read has no effect to come before or after.
    for breakdown in (REJECTED_BEFORE, BREAKDOWNS[-1]):
        check(gcp, start_plugin, change, breakdown, only_writes=breakdown.after_effect)


@pytest.mark.parametrize("failure", [Failure.LOST, Failure.SERVER_ERROR])
def test_a_write_whose_reply_is_lost_is_not_made_twice(gcp, plugin, failure):
    gcp.inject(Fault(failure, action="forwardingRules.insert", after_effect=True))
    plugin.ensure(web("external"), gcp.nodes)
    first, second = (call.request.path for call in gcp.calls_to("forwardingRules.insert"))
    assert first == second


@pytest.mark.parametrize(
    ("code", "kind"),
    [
        ("quotaExceeded", pb.FAILURE_KIND_THROTTLED),
        ("QUOTA_EXCEEDED", pb.FAILURE_KIND_THROTTLED),
        ("forbidden", pb.FAILURE_KIND_DENIED),
        ("PERMISSIONS_ERROR", pb.FAILURE_KIND_DENIED),
        ("INTERNAL_ERROR", pb.FAILURE_KIND_TRANSIENT),
        ("SOMETHING_NEW", pb.FAILURE_KIND_TRANSIENT),
    ],
)
def test_an_error_means_the_same_in_a_reply_and_in_an_operation(gcp, plugin, code, kind):
    plugin.ensure(web("external"), gcp.nodes)
    gcp.inject(Fault(action="targetPools.delete", code=code))
    result = plugin.deleting(web("external"))(False).result
    assert (result.outcome, result.failure_kind) == (pb.OUTCOME_FAILED, kind)
    assert "targetPools.delete" in result.message


def test_a_failed_listing_removes_no_member(gcp, plugin):
    plugin.ensure(web("external"), gcp.nodes)
    gcp.inject(Fault(Failure.DENIED, action="instances.list", nth=2))
    assert (
        plugin.ensure_once(web("external"), gcp.nodes).result.failure_kind == pb.FAILURE_KIND_DENIED
    )
    assert_serves(gcp, web("external"), gcp.nodes)
