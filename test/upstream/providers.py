"""Starts an upstream provider behind the bridge."""

import secrets
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from harness import Plugin, Rig
from upstream import loopback


@dataclass(frozen=True)
class Provider:
    # The folder under test/upstream, and the name under which the plugin is attached.
    module: str
    # Each variable, config key or flag without which it would call a real address.
    endpoints: Sequence[str]

    def start(
        self,
        rig: Rig,
        config: str | None,
        *args: str,
        env: Mapping[str, str],
        kubeconfig: Path | None = None,
    ) -> Plugin:
        """Returns the serving plugin, for a Driver or a host. `config` is the file's text."""
        if not self.endpoints:
            raise loopback.NotLoopbackError(f"{self.module} declares no endpoint")
        loopback.check_endpoints(self.endpoints, env, config or "", *args)
        loopback.check_isolated()

        path = None if config is None else rig.write(f"{secrets.token_hex(4)}.conf", config)
        flags = [*args, *([f"--kubeconfig={kubeconfig}"] if kubeconfig else [])]
        return rig.plugin(f"upstream-{self.module}", path, *flags, name=self.module, env=env)
