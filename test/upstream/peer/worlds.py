"""Two clusters with one provider: under upstream's controller manager, and under ours."""

import json
import re
import signal
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager

from harness import ControlPlane, Object, Process, Rig, consistently, eventually, instance
from upstream.peer import manager

_FLAGS = (
    "--leader-elect=false",
    "--cluster-cidr=10.244.0.0/16,fd00:244::/56",
    "--node-monitor-period=200ms",
    "--node-status-update-frequency=500ms",
    "--route-reconciliation-period=500ms",
)
# Generated ids and measured times.
_NOISE = re.compile(r"[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}|(?<=after )[0-9.]+(ns|µs|ms|s)")


def _describe(kind: str, item: Object) -> Iterator[str]:
    metadata, spec, status = item["metadata"], item["spec"], item["status"]
    facts = ["exists", *(f"finalizer {name}" for name in metadata.get("finalizers", []))]
    for field in ("label", "annotation"):
        facts += [f"{field} {key}={value}" for key, value in metadata.get(f"{field}s", {}).items()]
    facts += [f"taint {json.dumps(taint)}" for taint in spec.get("taints", [])]
    facts += [f"{key} {spec[key]}" for key in ("providerID", "podCIDRs") if key in spec]
    facts += [
        f"{key} {json.dumps(status[key])}"
        for key in ("addresses", "loadBalancer")
        if status.get(key)
    ]
    facts += [
        f"condition {each['type']}={each['status']} {each.get('reason')}: {each.get('message')}"
        for each in status.get("conditions", [])
    ]
    return (f"{kind} {metadata['name']}: {fact}" for fact in facts)


class World:
    """A cluster and its cloud. It starts with the instances `a`, `b` and `c`, and no Nodes."""

    manager: Process

    def __init__(self, cluster: ControlPlane, rig: Rig, *, older_instances: bool) -> None:
        self.kube = cluster.kube
        self.identity = cluster.identity("manager", manager.RULES)
        machines = [instance(name, f"10.0.0.{index}") for index, name in enumerate("abc", 1)]
        self.inventory = rig.inventory(machines, loadBalancer={"addressPool": "192.0.2.0/24"})
        self.config = manager.cloud_config(
            self.inventory, stateFile=str(self.inventory.state_file), olderInstances=older_instances
        )

    @contextmanager
    def manager_paused(self) -> Iterator[None]:
        self.manager.signal(signal.SIGSTOP)
        yield
        self.manager.signal(signal.SIGCONT)

    def cloud(self) -> Object:
        path = self.inventory.state_file
        state: Object = json.loads(path.read_text()) if path.exists() else {}
        balancers = state.get("loadBalancers", {}).values()
        return {"routes": state.get("routes", {})} | {each["service"]: each for each in balancers}

    def facts(self) -> set[str]:
        """All that the manager may have left, but times and the counts of Events."""
        found = {f"cloud {key}: {json.dumps(value)}" for key, value in self.cloud().items()}
        for kind in ("node", "service"):
            for item in self.kube.list(f"{kind}s"):
                found.update(_describe(kind, item))
        for event in self.kube.events():
            about, source = event["involvedObject"], event["source"].get("component")
            if source and not source.endswith("-repair-controller"):
                what = f"{event['type']} {event['reason']} from {source}: {event['message']}"
                found.add(f"{about['kind'].lower()} {about['name']}: event {what}")
        return {_NOISE.sub("*", fact) for fact in found}


class Worlds:
    """Each step is taken in both."""

    def __init__(self, rig: Rig, upstream: World, ours: World) -> None:
        self.upstream, self.ours = upstream, ours
        upstream.manager = manager.start(rig, upstream.identity, upstream.config, *_FLAGS)
        plugin = rig.plugin("example-bridge", ours.config, name="local")
        flags = ["--cloud-provider=local", plugin.flag, "--node-not-found-grace=1s"]
        ours.manager = rig.host(*flags, *_FLAGS, identity=ours.identity)

    def do(self, step: Callable[[World], object]) -> None:
        step(self.upstream)
        step(self.ours)

    def wait(self, check: Callable[[World], object]) -> None:
        eventually(lambda: check(self.upstream), "upstream's manager to get there")
        eventually(lambda: check(self.ours), "ours to get there")

    def differences(self) -> list[str]:
        """Upstream's own facts start with "-", and ours with "+"."""
        theirs, ours = self.upstream.facts(), self.ours.facts()
        return sorted([*(f"-{x}" for x in theirs - ours), *(f"+{x}" for x in ours - theirs)])

    def compare(self, expected: Mapping[str, str]) -> None:
        """Demands that each pattern matches a difference, and each difference a pattern."""

        def as_expected() -> bool:
            found = self.differences()
            extra = [x for x in found if not any(re.match(p, x) for p in expected.values())]
            lacking = [k for k, p in expected.items() if not any(re.match(p, x) for x in found)]
            assert not extra, "\n".join(["these differences are not listed:", *extra])
            assert not lacking, f"there is no sign of: {lacking}"
            return True

        eventually(as_expected, "the two clusters to agree")
        consistently(as_expected, duration=2)
