"""Runs Hawser against a real control plane, for the tests, the demo and the benchmark.

    def test_node_is_initialised(kube, rig):
        inventory = rig.inventory([instance("node-1")])
        rig.host("--cloud-provider=local", f"--cloud-config={inventory.path}")
        kube.create(node("node-1"))
        eventually(lambda: not has_taint(kube.get("nodes", "node-1")))

The fixtures are in test/conftest.py. `harness.stubs` has the plugin protocol's Python code.
"""

from harness.backend import Backend, http_get
from harness.control_plane import ControlPlane
from harness.identity import HOST_RULES, Identity, rule
from harness.inventory import Inventory, instance
from harness.kube import ApiError, Kube
from harness.metrics import Metrics
from harness.network import free_port, loopback_subnet
from harness.objects import (
    CLEANUP_FINALIZER,
    SHUTDOWN_TAINT,
    UNINITIALIZED_TAINT,
    Object,
    condition,
    has_taint,
    ingress,
    node,
    realistic_node,
    service,
)
from harness.process import Process
from harness.rig import Host, Plugin, Rig, program
from harness.waiting import consistently, eventually

__all__ = [
    "CLEANUP_FINALIZER",
    "HOST_RULES",
    "SHUTDOWN_TAINT",
    "UNINITIALIZED_TAINT",
    "ApiError",
    "Backend",
    "ControlPlane",
    "Host",
    "Identity",
    "Inventory",
    "Kube",
    "Metrics",
    "Object",
    "Plugin",
    "Process",
    "Rig",
    "condition",
    "consistently",
    "eventually",
    "free_port",
    "has_taint",
    "http_get",
    "ingress",
    "instance",
    "loopback_subnet",
    "node",
    "program",
    "realistic_node",
    "rule",
    "service",
]
