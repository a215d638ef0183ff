"""Keeps the writes that cloud-provider-aws made, so that they can be made again without it."""

import json
import re
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from botocore import xform_name

from clouds.aws.simulator import Aws
from clouds.core.simulator import Call

FOLDER = Path(__file__).parent / "recorded"
_PLACEHOLDER = re.compile(r"<[^<>]+>")


def _generated_ids(aws: Aws) -> dict[str, str]:
    """The ids that the simulator chose, by placeholders that stay the same when it changes."""
    account, view = aws.account, aws.view
    ids = {"vpc": account.vpc, "route-table": account.route_table}
    for index, instance in enumerate(account.instances):
        ids[f"instance {index}"] = instance.id
        ids[f"public-subnet {index}"] = account.public_subnets[index]
        ids[f"private-subnet {index}"] = account.private_subnets[index]
    ids |= {f"group {name}": group.id for name, group in view.groups().items()}
    ids |= {f"target-group {name}": group.arn for name, group in view.target_groups().items()}
    for name, balancer in view.balancers().items():
        ids[f"balancer {name}"] = balancer.arn
        ids |= {f"listener {name}:{port}": each.arn for port, each in balancer.listeners.items()}
    return {f"<{name}>": value for name, value in ids.items()}


def record(aws: Aws, calls: Sequence[Call]) -> str:
    """Returns the writes that succeeded, one on each line."""
    text = "".join(
        json.dumps([call.service, call.action, call.params], sort_keys=True) + "\n"
        for call in calls
        if call.write and not call.error
    )
    for placeholder, value in _generated_ids(aws).items():
        text = text.replace(f'"{value}"', f'"{placeholder}"')
    return text


def path_of(scenario: str) -> Path:
    return FOLDER / f"{scenario}.jsonl"


def replay(aws: Aws, scenario: str) -> None:
    clients: dict[str, Any] = {"ec2": aws.ec2, "elb": aws.elb, "elbv2": aws.elbv2}
    ids: dict[str, str] = {}
    for line in path_of(scenario).read_text().splitlines():
        if not ids.keys() >= set(_PLACEHOLDER.findall(line)):
            ids.update(_generated_ids(aws))
        service, action, params = json.loads(_PLACEHOLDER.sub(lambda found: ids[found[0]], line))
        getattr(clients[service], xform_name(action))(**params)
