"""A search by tag or name that lags ends no delete early."""

import pytest

from clouds.core.checks import no_writes
from e2e.alibaba.world import NLB

LABEL = "service.k8s.alibaba/loadbalancer-id"
SEARCHES = (
    "slb_DescribeLoadBalancers",
    "both_ListLoadBalancers",
    "both_ListServerGroups",
    "ecs_DescribeSecurityGroups",
)


@pytest.fixture
def lag(cloud, monkeypatch):
    """Once it is called, a listing finds only what it is asked for by id."""

    def only_by_id(listing):
        return lambda request: (
            listing(request)
            if request.keys() & {"ServerGroupIds", "SecurityGroupIds"}
            else {"TotalCount": 0}
        )

    def begin():
        for name in SEARCHES:
            monkeypatch.setattr(cloud.account, name, only_by_id(getattr(cloud.account, name)))

    return begin


def labels_after(plugin, web, nodes):
    return dict(plugin.ensure(web, nodes).result.update.set_labels)


def test_the_labels_and_listeners_lead_to_all_of_it(cloud, plugin, nodes, kind, lag):
    before = cloud.snapshot()
    ranges = ["192.0.2.0/24"] if kind is NLB else []
    web = kind.service(ports=[80, 81], load_balancer_source_ranges=ranges)
    web.labels.update(labels_after(plugin, web, nodes))
    lag()
    plugin.delete(web)
    assert cloud.snapshot() == before
    # The labels now name what is gone.
    with no_writes(cloud):
        plugin.delete(web)


def test_labels_that_were_copied_from_another_service_delete_nothing(cloud, plugin, nodes, kind):
    ranges = ["192.0.2.0/24"] if kind is NLB else []
    labels = labels_after(plugin, kind.service(load_balancer_source_ranges=ranges), nodes)
    assert labels[LABEL] in cloud.account.balancers
    with no_writes(cloud):
        plugin.delete(kind.service(name="copy", labels=labels))
