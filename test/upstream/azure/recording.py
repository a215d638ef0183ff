"""Keeps what cloud-provider-azure built, so that its adoption can be tested without it."""

import json
from pathlib import Path
from typing import Any

from clouds.azure.simulator import Azure
from clouds.core.driver import Driver, until_done
from clouds.core.objects import Message
from harness.stubs import pb

FOLDER = Path(__file__).parent / "recorded"


def routes(azure: Azure) -> list[Message]:
    plain, _, uniform, _ = azure.account.machines
    wanted = {"10.244.0.0/24": plain, "fd10::/64": plain, "10.244.1.0/24": uniform}
    return [pb.Route(node_name=each.name, destination_cidr=cidr) for cidr, each in wanted.items()]


def sync_routes(azure: Azure, plugin: Driver) -> None:
    nodes = azure.account.nodes
    listed = {(each.destination_cidr, each.node_name) for each in plugin.list_routes(nodes)}
    for route in routes(azure):
        if (route.destination_cidr, route.node_name) not in listed:
            until_done(plugin.routing(nodes, creates=[route]))


def record(azure: Azure, seeded: dict[str, Any], addresses: list[list[str]]) -> str:
    """The Services' addresses, and then each resource that differs from the seed, on a line."""
    built = [each for key, each in sorted(azure.snapshot().items()) if seeded.get(key) != each]
    return "".join(json.dumps(each, sort_keys=True) + "\n" for each in [addresses, *built])


def replay(azure: Azure, scenario: str) -> list[list[str]]:
    """Returns the addresses that upstream published."""
    addresses, *built = map(json.loads, (FOLDER / f"{scenario}.jsonl").read_text().splitlines())
    for resource in built:
        azure.store.keep(resource["id"], resource)
    return list(addresses)
