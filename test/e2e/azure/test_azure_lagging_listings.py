"""A listing that lags ends no delete early."""

import pytest

from clouds.azure import view
from clouds.azure.plugin import INSIDE, service
from clouds.core.checks import no_writes
from clouds.core.faults import Failure, Fault

BASIC = {"loadBalancerSku": "basic", "primaryScaleSetName": "other"}


def lag(azure):
    """From now on, each listing is the first that was given."""
    for kind in ("loadbalancers", "publicipaddresses"):
        azure.inject(Fault(Failure.STALE, action=f"list {kind}", times=None))


@pytest.mark.parametrize(
    ("annotations", "settings"),
    [
        ({}, {}),
        (INSIDE, {}),
        ({**INSIDE, "load-balancer-mode": "pool"}, BASIC),
        ({"load-balancer-mode": "__auto__"}, BASIC),
    ],
    ids=["public", "internal", "of-a-named-set", "of-any-set"],
)
def test_what_the_listings_lack_is_deleted(azure, nodes, start, annotations, settings):
    plugin, web = start(**settings), service(annotations)
    plugin.ensure(web, nodes)
    lag(azure)
    plugin.delete(web)
    assert view.resources(azure, "loadbalancers") == {}
    assert view.resources(azure, "publicipaddresses") == {}
    assert view.admitted(azure) == set()


def test_a_frontend_that_the_listed_version_lacks_is_deleted(azure, nodes, plugin):
    first, web = service(INSIDE, "first"), service(INSIDE)
    plugin.ensure(first, nodes)
    azure.forget_replies()
    plugin.ensure(web, nodes)
    lag(azure)
    plugin.delete(web)
    assert list(view.parts(azure, view.INTERNAL, "frontendIPConfigurations")) == [
        view.prefix(first)
    ]


def test_a_service_that_never_had_one_is_done_unless_azure_cannot_be_asked(azure, plugin):
    with no_writes(azure):
        azure.inject(Fault(action="get loadbalancers"))
        assert not plugin.deleting(service())(False).done
        assert plugin.deleting(service())(False).done
