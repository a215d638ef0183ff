"""Calls that either AWS plugin must answer alike."""

from collections.abc import Sequence

from clouds.aws.simulator import Aws
from clouds.core.driver import Driver
from clouds.core.objects import Message
from harness.stubs import pb
from upstream.aws.scenarios import routes


def _change_routes(aws: Aws, plugin: Driver, **changes: Sequence[Message]) -> None:
    response = plugin.change_routes(
        aws.account.nodes, creates=changes.get("creates", ()), deletes=changes.get("deletes", ())
    )
    results = [*response.create_results, *response.delete_results]
    assert all(result.outcome == pb.OUTCOME_DONE for result in results), results


def sync(aws: Aws, plugin: Driver, services: Sequence[Message]) -> list[list[str]]:
    """Does what a host that starts does. Returns each Service's addresses."""
    nodes = aws.account.nodes
    addresses = [plugin.ensure(service, nodes).ingress for service in services]
    listed = {(route.destination_cidr, route.node_name) for route in plugin.list_routes(nodes)}
    wanted = {(route.destination_cidr, route.node_name): route for route in routes(aws.account)}
    assert listed <= wanted.keys()
    _change_routes(aws, plugin, creates=[wanted[key] for key in wanted if key not in listed])
    return addresses


def clear(aws: Aws, plugin: Driver, services: Sequence[Message]) -> None:
    for service in services:
        plugin.delete(service)
    _change_routes(aws, plugin, deletes=plugin.list_routes(aws.account.nodes))
