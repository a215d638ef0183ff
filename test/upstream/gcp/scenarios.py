"""What cloud-provider-gcp is asked to build, and the record of what it built."""

import json
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from clouds.core.driver import Driver, until_done
from clouds.core.objects import Message
from clouds.gcp.simulator import Gcp
from e2e.gcp.balancers import GLOBAL_ACCESS, LOCAL, SHARE, SUBNET, TIER, UDP, web
from harness.stubs import pb

_NARROW: dict[str, Any] = {
    "ports": [80, 81, 443, 8000, 8001, 9000],
    "session_affinity": "ClientIP",
    "load_balancer_source_ranges": ["10.0.0.0/8", "192.0.2.7/32"],
    **LOCAL,
}
SCENARIOS = {
    "external": [
        web("external", "plain"),
        web("external", "narrow", **_NARROW),
        web("external", "cheap", {TIER: "Standard"}, **UDP),
    ],
    "internal": [
        web("internal", "plain"),
        web("internal", "narrow", {SUBNET: "other", GLOBAL_ACCESS: "true"}, **_NARROW),
        web("internal", "shared", {SHARE: "true"}, load_balancer_ip="10.128.9.9", **UDP),
    ],
}


def sync(gcp: Gcp, plugin: Driver, services: Sequence[Message]) -> list[list[str]]:
    """Does what a host that starts does. Returns each Service's addresses."""
    addresses = [plugin.ensure(service, gcp.nodes).ingress for service in services]
    listed = {(each.destination_cidr, each.node_name) for each in plugin.list_routes(gcp.nodes)}
    wanted = {(f"10.244.{n}.0/24", node.name): node.uid for n, node in enumerate(gcp.nodes)}
    assert listed <= wanted.keys()
    missing = [
        pb.Route(name=uid, destination_cidr=cidr, node_name=name)
        for (cidr, name), uid in wanted.items()
        if (cidr, name) not in listed
    ]
    if missing:
        until_done(plugin.routing(gcp.nodes, creates=missing))
    return addresses


def clear(gcp: Gcp, plugin: Driver, services: Sequence[Message]) -> None:
    for service in services:
        plugin.delete(service)
    until_done(plugin.routing(gcp.nodes, deletes=plugin.list_routes(gcp.nodes)))


def path_of(scenario: str) -> Path:
    return Path(__file__).parent / "recorded" / f"{scenario}.jsonl"


def record(gcp: Gcp) -> str:
    """One resource on each line. The provider's order of ranges is random."""
    state = gcp.snapshot()
    for item in state.values():
        item.get("sourceRanges", []).sort()
    return "".join(json.dumps([path, state[path]], sort_keys=True) + "\n" for path in sorted(state))


def restore(gcp: Gcp, scenario: str) -> None:
    for line in path_of(scenario).read_text().splitlines():
        path, item = json.loads(line)
        gcp.compute.members[path] = item.pop("members")
        gcp.compute.put(path, item)
