"""Starts the peer. It has no endpoint but the API server, since its cloud is a file."""

import json
from pathlib import Path

from harness import HOST_RULES, Identity, Inventory, Process, Rig, program, rule

# Upstream reads a Node before it changes a taint or a label.
RULES = (*HOST_RULES, rule("nodes", "get"))


def cloud_config(inventory: Inventory, **settings: object) -> Path:
    """Writes labcloud's config beside the inventory, for the peer or the bridge's example."""
    path = inventory.path.with_name("labcloud.json")
    path.write_text(json.dumps({"inventory": str(inventory.path), **settings}))
    return path


def start(
    rig: Rig, identity: Identity, config: Path, *args: str, path: Path | None = None
) -> Process:
    """Starts it without waiting, with upstream's defaults but no port. `args` come last."""
    defaults = [
        "--cloud-provider=local",
        f"--cloud-config={config}",
        f"--kubeconfig={identity.kubeconfig}",
        "--bind-address=127.0.0.1",
        "--secure-port=0",
    ]
    return rig.spawn("peer", [path or program("hawser-upstream-peer"), *defaults, *args])
