"""hawserctl, and a small cloud for it to look at."""

from dataclasses import dataclass

import pytest

from e2e.ctl.tool import CIDR, Tool
from harness import Inventory, Plugin, instance, rule


@dataclass
class Lab:
    inventory: Inventory
    plugin: Plugin

    @property
    def flags(self):
        return ("--cloud-provider=local", self.plugin.flag, CIDR)


@pytest.fixture
def ctl(rig):
    return Tool(rig.folder)


@pytest.fixture
def lab(rig):
    """hawser-local as a sidecar, with the instances a, b and c."""
    inventory = rig.inventory([instance(name) for name in "abc"])
    return Lab(inventory, rig.plugin("local", inventory.path))


@pytest.fixture
def plan(cluster, ctl):
    """Plans as a user who may only read. The test fails if that user tried anything else."""
    rules = [
        rule("nodes services persistentvolumes pods", "list watch"),
        rule("configmaps", "get"),
        rule("endpointslices", "list watch", "discovery.k8s.io"),
    ]
    reader = cluster.identity("planner", rules)
    yield lambda *args, **options: ctl(
        "plan", f"--kubeconfig={reader.kubeconfig}", *args, **options
    )
    made = [e for e in cluster.audit_events() if e["user"]["username"] == "planner"]
    assert {e["verb"] for e in made} <= {"get", "list", "watch"}
    assert "leases" not in {e["objectRef"]["resource"] for e in made}
