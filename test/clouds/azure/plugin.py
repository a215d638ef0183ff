"""Starts hawser-azure against the simulator, and builds its Services."""

import secrets
from collections.abc import Mapping
from typing import Any

from clouds.azure.simulator import Azure
from clouds.core import objects
from harness import Plugin, Rig

DOMAIN = "service.beta.kubernetes.io/"


def start_plugin(
    azure: Azure, rig: Rig, *args: str, env: Mapping[str, str] | None = None, **settings: Any
) -> Plugin:
    """`settings` change the usual config."""
    config = rig.write(f"azure-{secrets.token_hex(4)}.json", azure.config(**settings))
    return rig.plugin("azure", config, *args, env=env)


def spelled_out(annotations: Mapping[str, str]) -> dict[str, str]:
    """Keys are written without their domain, and most without "azure-"."""
    plain = ("port_", "load-balancer-source-ranges")
    return {
        f"{DOMAIN}{'' if key.startswith(plain) else 'azure-'}{key}": value
        for key, value in annotations.items()
    }


def service(
    annotations: Mapping[str, str] | None = None, name: str = "web", **fields: Any
) -> objects.Message:
    return objects.service(name, annotations=spelled_out(annotations or {}), **fields)


INSIDE = {"load-balancer-internal": "true"}
NO_FLOATING = {"disable-load-balancer-floating-ip": "true"}
DUAL = ["IPv4", "IPv6"]
