"""Whichever call fails, the end is the same, and nothing leaks."""

from itertools import product

import pytest

from clouds.core.checks import (
    BREAKDOWNS,
    REJECTED_AFTER,
    REJECTED_BEFORE,
    check_every_call_may_fail,
)
from clouds.core.objects import port
from clouds.openstack.rigging import GROUPS, PREFIX, SERIAL, service


def creating(ccm):
    return ccm.ensuring(service(), ccm.cloud.account.nodes()[:1])


def changing(ccm):
    web, nodes = service(), ccm.cloud.account.nodes()
    ccm.ensure(web, nodes[:1])
    web.annotations[PREFIX + "x-forwarded-for"] = "true"
    web.ports[0].CopyFrom(port(80, 31080))
    return ccm.ensuring(web, nodes[1:2])


def deleting(ccm):
    web = service()
    ccm.ensure(web, ccm.cloud.account.nodes()[:1])
    return ccm.deleting(web)


def check(cloud, ccm, arrange, breakdown, **options):
    empty = cloud.snapshot()
    check_every_call_may_fail(cloud, ccm.driver, lambda: arrange(ccm), breakdown, **options)
    state = cloud.snapshot()
    if arrange is deleting:
        assert state == empty
    else:
        for kind in ("balancers", "floating IPs", "groups", "ports"):
            assert len(state[kind]) == len(empty[kind]) + 1


@pytest.mark.parametrize("arrange", [creating, deleting])
def test_every_write_may_fail(cloud, start, arrange):
    check(cloud, start(GROUPS), arrange, REJECTED_AFTER, only_writes=True)


@pytest.mark.full
@pytest.mark.parametrize(
    ("arrange", "breakdown"),
    [
        *product([creating, deleting], BREAKDOWNS),
        *product([changing], [REJECTED_BEFORE, REJECTED_AFTER]),
    ],
    ids=lambda each: getattr(each, "__name__", str(each)),
)
def test_every_call_may_fail(cloud, start, arrange, breakdown):
    check(cloud, start(GROUPS), arrange, breakdown)


@pytest.mark.full
@pytest.mark.parametrize("arrange", [creating, changing, deleting])
def test_every_serial_write_may_fail(cloud, start, arrange):
    ccm = start(GROUPS, SERIAL, "create-monitor = true", "cascade-delete = false")
    check(cloud, ccm, arrange, REJECTED_AFTER, only_writes=True)
