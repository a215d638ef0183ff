"""Measures a host that starts in a cluster whose Nodes are all tainted."""

import datetime
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

from bench import usage
from harness import (
    ControlPlane,
    Host,
    Kube,
    Object,
    Rig,
    eventually,
    has_taint,
    instance,
    realistic_node,
)

_TIMEOUT = 900.0
_QUIET_SECONDS = 2.0


@dataclass(frozen=True)
class Result:
    nodes: int
    node_bytes: int
    seconds: float  # From the host's start to the write that untainted the last Node.
    node_writes: int  # Refused ones too.
    event_writes: int
    plugin_calls: dict[str, int]
    cpu_seconds: dict[str, float]
    private_mb: float
    anonymous_mb: float
    peak_private_mb: float


def _create_nodes(kube: Kube, names: list[str]) -> None:
    def create(name: str) -> None:
        kube.create(realistic_node(name))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(create, names))


def _all_nodes(kube: Kube) -> Iterator[Object]:
    page: Object = {"metadata": {"continue": ""}}
    while "continue" in page["metadata"]:
        page = kube.request(
            "GET", f"/api/v1/nodes?limit=500&continue={page['metadata']['continue']}"
        )
        yield from page["items"]


def _check_nodes(kube: Kube, names: list[str]) -> None:
    done = {
        item["metadata"]["name"]
        for item in _all_nodes(kube)
        if not has_taint(item)
        and item["spec"].get("providerID") == f"local://i-{item['metadata']['name']}"
        and item["status"].get("addresses")
        and "topology.kubernetes.io/zone" in item["metadata"]["labels"]
    }
    if done != set(names):
        raise AssertionError(f"only {len(done)} of {len(names)} Nodes were initialised")


def _wait_for_last_node(cluster: ControlPlane, host: Host, count: int) -> float:
    """Returns when the last Node's spec was written. Reading the audit log loads no server."""

    def last_write() -> str | None:
        times = {
            event["objectRef"]["name"]: event["stageTimestamp"]
            for event in cluster.writes("nodes")
            if event["responseStatus"]["code"] == 200 and "subresource" not in event["objectRef"]
        }
        return str(max(times.values())) if len(times) == count else None

    stamp = host.wait_until(last_write, f"{count} Nodes to be initialised", timeout=_TIMEOUT)
    return datetime.datetime.fromisoformat(stamp).timestamp()


def _wait_until_quiet(cluster: ControlPlane) -> None:
    """Events are written behind the work, and belong to its cost."""

    def is_quiet() -> bool:
        before = len(cluster.writes("nodes", "events"))
        time.sleep(_QUIET_SECONDS)
        return len(cluster.writes("nodes", "events")) == before

    eventually(is_quiet, "the host to stop writing", timeout=_TIMEOUT)


def _plugin_calls(host: Host) -> dict[str, int]:
    calls: Counter[str] = Counter()
    for sample in host.metrics().select("hawser_plugin_calls_total"):
        calls[sample.labels["method"]] += int(sample.value)
    if not calls["GetInstances"]:
        raise AssertionError("the host's metrics show no call of GetInstances")
    return dict(+calls)


def measure(count: int, latency: str) -> Result:
    names = [f"node-{number:05}" for number in range(count)]
    with ControlPlane(audit=True) as cluster, Rig(lambda: cluster) as rig:
        _create_nodes(cluster.kube, names)
        node_bytes = len(cluster.kube.raw("GET", f"/api/v1/nodes/{names[0]}"))
        inventory = rig.inventory(
            map(instance, names), latency=latency, loadBalancer=None, routes=None
        )
        plugin = rig.plugin("local", inventory.path)
        others = {"plugin": plugin, "kube-apiserver": cluster.apiserver, "etcd": cluster.etcd}
        cpu_before = {name: usage.cpu_seconds(other.pid) for name, other in others.items()}

        started = time.time()
        host = rig.host("--cloud-provider=local", plugin.flag, serve=True)
        with usage.PeakMemory(host.pid) as peak:
            finished = _wait_for_last_node(cluster, host, count)
            _wait_until_quiet(cluster)
        memory = usage.memory(host.pid)
        cpu = {"host": usage.cpu_seconds(host.pid)}
        cpu |= {name: usage.cpu_seconds(p.pid) - cpu_before[name] for name, p in others.items()}

        result = Result(
            nodes=count,
            node_bytes=node_bytes,
            seconds=finished - started,
            node_writes=len(cluster.writes("nodes")),
            event_writes=len(cluster.writes("events")),
            plugin_calls=_plugin_calls(host),
            cpu_seconds=cpu,
            private_mb=memory.private,
            anonymous_mb=memory.anonymous,
            peak_private_mb=max(peak.private, memory.private),
        )
        _check_nodes(cluster.kube, names)
        return result
