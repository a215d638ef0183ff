"""Hawser and upstream's controller manager, started and read in the same way."""

import datetime
import re
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

from bench.stage import TIMEOUT, Stage
from harness import Host, Inventory, Process
from tools import golang
from upstream.peer import manager

HAWSER, DEFAULT, TUNED, FLOOR = "hawser", "default", "tuned", "floor"
MANAGERS = (HAWSER, TUNED, DEFAULT)

_TUNING = (
    "--concurrent-node-syncs=100",
    "--concurrent-service-syncs=100",
    "--kube-api-qps=-1",
)
_CHANGE = re.compile(r'^I(\d{4} [\d:.]+) .*Changed a cloud resource.* service="([^"]+)"', re.M)


def turns(names: tuple[str, ...], rounds: int) -> Iterator[tuple[int, str]]:
    """Yields (round, name), with another going first in each round."""
    for number in range(rounds):
        first = number % len(names)
        yield from ((number, name) for name in names[first:] + names[:first])


@dataclass(frozen=True)
class Replica:
    """What runs in one Pod. Leaving its block kills it."""

    started: float
    manager: Host
    cloud_client: Process

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for process in self.processes:
            process.close()

    @property
    def processes(self) -> list[Process]:
        return list(dict.fromkeys((self.manager, self.cloud_client)))

    def wait_for_log(self, text: str) -> None:
        self.manager.wait_for_log(re.compile(text, re.IGNORECASE), timeout=TIMEOUT)

    def cloud_requests(self) -> Counter[str]:
        """By operation."""
        metrics = self.manager.metrics()
        samples = metrics.select("labcloud_requests_total") or metrics.select(
            "cloudprovider_local_api_requests_total"
        )
        return Counter({sample.labels["operation"]: int(sample.value) for sample in samples})

    def wait_for_balancers(self, count: int, since: float) -> float:
        """Returns when the last of `count` load balancers had changed since then."""
        year = datetime.datetime.now(datetime.UTC).year

        def last_change() -> float | None:
            firsts: dict[str, float] = {}
            for stamp, service in _CHANGE.findall(self.cloud_client.log):
                when = datetime.datetime.strptime(f"{year}{stamp} Z", "%Y%m%d %H:%M:%S.%f %z")
                if when.timestamp() >= since:
                    firsts.setdefault(service, when.timestamp())
            return max(firsts.values()) if len(firsts) == count else None

        time.sleep(0.5)  # Reading the log would take the CPU from what is being timed.
        return self.manager.wait_until(last_change, f"{count} load balancers", timeout=TIMEOUT)


def start(name: str, stage: Stage, cloud: Inventory, *args: str) -> Replica:
    """Starts all its processes at once, as a kubelet would, and waits for none."""
    rig, identity = stage.rig, stage.identity
    env = {"TZ": "UTC"}
    started = time.time()
    if name == HAWSER:
        plugin = rig.plugin("local", cloud.path, wait=False, env=env)
        flags = ("--cloud-provider=local", plugin.flag, *args)
        return Replica(started, rig.host(*flags, identity=identity, serve=True, env=env), plugin)
    peer = rig.host(
        "--cloud-provider=local",
        f"--cloud-config={manager.cloud_config(cloud)}",
        *(_TUNING if name == TUNED else ()),
        *args,
        identity=identity,
        serve=True,
        env=env,
        path=golang.upstream_program("peer", optimised=True),
    )
    return Replica(started, peer, peer)
