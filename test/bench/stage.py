"""The cluster that the contestants face, and when things happened in it."""

import datetime
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, Self

from harness import (
    ControlPlane,
    Inventory,
    Object,
    Rig,
    eventually,
    has_taint,
    ingress,
    instance,
    realistic_node,
    rule,
    service,
)
from harness.kube import path_of
from upstream.peer import manager

TIMEOUT = 900.0
CLOUD_LATENCY = "50ms"
METADATA_ONLY = {"Accept": "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1"}
# The chart grants the watch, which upstream has no use for.
_RULES = (*manager.RULES, rule("leases", "watch", "coordination.k8s.io"))
_WRITES = ("create", "update", "patch")


def name_of(number: int) -> str:
    return f"node-{number:05}"


def address_of(number: int) -> str:
    return f"127.9.{number // 250}.{number % 250 + 1}"


def moment(stamp: str) -> float:
    return datetime.datetime.fromisoformat(stamp).timestamp()


def _initialised_node(number: int, **options: Any) -> Object:
    name = name_of(number)
    labels = {
        f"{prefix}.kubernetes.io/{key}": value
        for prefixes, key, value in (
            (("node", "beta"), "instance-type", "small"),
            (("topology", "failure-domain.beta"), "region", "lab"),
            (("topology", "failure-domain.beta"), "zone", "lab-a"),
        )
        for prefix in prefixes
    }
    known = {"provider_id": f"local://i-{name}", "addresses": [("InternalIP", address_of(number))]}
    return realistic_node(name, tainted=False, labels=labels, **known, **options)


class Stage:
    """A control plane, and one identity for all contestants. Nodes go by their numbers."""

    def __init__(self) -> None:
        self.cluster = ControlPlane(audit=True)
        self.kube = self.cluster.kube
        self.rig = Rig(lambda: self.cluster)
        self.identity = self.cluster.service_account("cloud-controller-manager", _RULES)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.rig.close()
        self.cluster.close()

    def cloud(self, machines: int, *, balancers: bool = False, routes: bool = False) -> Inventory:
        """Returns a cloud that has nothing but its machines."""
        return self.rig.inventory(
            (instance(name_of(number), address_of(number)) for number in range(machines)),
            latency=CLOUD_LATENCY,
            loadBalancer={"addressPool": "127.10.0.0/20"} if balancers else None,
            routes=routes,
        )

    def _create_all(self, path: str, items: Iterable[Object]) -> None:
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(lambda item: self.kube.raw("POST", path, item, METADATA_ONLY), items))

    def add_waiting_nodes(self, numbers: range) -> None:
        self._create_all(path_of("nodes"), (realistic_node(name_of(n)) for n in numbers))

    def add_initialised_nodes(self, numbers: range, **options: Any) -> None:
        self._create_all(path_of("nodes"), (_initialised_node(n, **options) for n in numbers))

    def add_services(self, count: int) -> None:
        services = (service(f"service-{number}", ports=[8080]) for number in range(count))
        self._create_all(path_of("services", namespace="default"), services)

    def join(self, number: int, **options: Any) -> float:
        """Registers a Node as its kubelet would, and returns when."""
        node = realistic_node(name_of(number), **options)
        began = time.time()
        self.kube.raw("POST", path_of("nodes"), node, METADATA_ONLY)
        return began

    def remove_nodes(self) -> None:
        self.kube.raw("DELETE", path_of("nodes"))

    def free_leases(self) -> None:
        """So that the next contestant need not wait for one that was killed."""
        for lease in self.kube.list("leases", "kube-system"):
            if not lease["metadata"]["name"].startswith("apiserver-"):
                self.kube.delete("leases", lease["metadata"]["name"], "kube-system")

    def writes(self, resource: str, since: float) -> Callable[[], list[Object]]:
        """Returns a reader of the successful writes since then. It loads no server."""
        found: list[Object] = []
        read = 0

        def so_far() -> list[Object]:
            nonlocal read
            events = self.cluster.audit_events()
            found.extend(
                event
                for event in events[read:]
                if event["verb"] in _WRITES
                and event["objectRef"]["resource"] == resource
                and event["responseStatus"]["code"] < 300
                and moment(event["stageTimestamp"]) >= since
            )
            read = len(events)
            return found

        return so_far

    def wait_until_initialised(self, numbers: Sequence[int], since: float) -> float:
        """Returns when the last of these Nodes had had both its spec and its status written."""
        names = set(map(name_of, numbers))
        writes = self.writes("nodes", since)

        def last_write() -> str | None:
            if len(events := writes()) < 2 * len(names):
                return None
            firsts = {
                (target["name"], target.get("subresource")): event["stageTimestamp"]
                for event in reversed(events)
                if (target := event["objectRef"])["name"] in names
            }
            return str(max(firsts.values())) if len(firsts) == 2 * len(names) else None

        return moment(eventually(last_write, f"{len(names)} Nodes", timeout=TIMEOUT))

    def wait_until_quiet(self, seconds: float = 1.0) -> None:
        """Events are written behind the work, and belong to its cost."""

        def is_quiet() -> bool:
            before = len(self.cluster.writes("nodes", "services", "events"))
            time.sleep(seconds)
            return len(self.cluster.writes("nodes", "services", "events")) == before

        eventually(is_quiet, "the writes to stop", timeout=TIMEOUT)

    def _nodes(self) -> Iterator[Object]:
        page: Object = {"metadata": {"continue": ""}}
        while "continue" in page["metadata"]:
            query = f"limit=500&continue={page['metadata']['continue']}"
            page = self.kube.request("GET", f"{path_of('nodes')}?{query}")
            yield from page["items"]

    def check_initialised(self, count: int) -> None:
        """A time counts only if the work was done."""
        done = sum(
            not has_taint(item)
            and item["spec"].get("providerID") == f"local://i-{item['metadata']['name']}"
            and bool(item["status"].get("addresses"))
            and "topology.kubernetes.io/zone" in item["metadata"]["labels"]
            for item in self._nodes()
        )
        if done != count:
            raise AssertionError(f"only {done} of {count} Nodes are initialised")

    def check_served(self, count: int) -> None:
        done = sum(bool(ingress(item)) for item in self.kube.list("services"))
        if done != count:
            raise AssertionError(f"only {done} of {count} Services have a load balancer")
