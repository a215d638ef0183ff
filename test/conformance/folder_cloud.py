"""The plain plugin's cloud, its fixture, and two ways to run a plugin on it."""

import shlex
import sys
from typing import Any

from conformance.run import QUICK, Report, started
from harness import Rig, stubs
from tools import paths

# The generated code is on the path only now.
# isort: split
from conformance.plain_plugin import TIER, Cloud, Plain


class FolderCloud:
    def __init__(self, rig: Rig) -> None:
        self.rig = rig
        self.socket = rig.socket_path()
        self.folder = self.socket.with_name("cloud")
        self.folder.mkdir()
        self.outage = self.socket.with_name("outage")
        self.env = {"PYTHONPATH": f"{stubs.FOLDER}:{paths.ROOT / 'test'}"}
        self._servers: list[Any] = []
        folder, outage = shlex.quote(str(self.folder)), shlex.quote(str(self.outage))
        first = {
            "zone": "plain-a",
            "labels": {"plain.example/rack": "r1"},
            "addresses": [{"type": "InternalIP", "address": "192.0.2.1"}],
            "podCIDRs": ["10.1.1.0/24"],
        }
        self.fixture: dict[str, Any] = {
            "instances": [
                {"name": "node-1", "providerID": "plain://m-1", **first},
                {"name": "node-2", "providerID": "plain://m-2"},
                {"name": "node-3", "providerID": "plain://m-3", "state": "stopped"},
                {"name": "node-4", "providerID": "plain://m-4", "state": "terminated"},
            ],
            "absentProviderID": "plain://m-9#####",
            "malformedProviderID": "plain://nonsense",
            "loadBalancer": {"annotations": {TIER: "fast"}, "invalidAnnotations": {TIER: "gold"}},
            "routes": {"cidrs": ["10.244.1.0/24", "10.244.2.0/24", "fd00:1::/64"]},
            "volumes": [
                {"source": "csi", "driver": "plain.example", "id": "disk-1", "zones": ["plain-a"]},
                {"source": "csi", "driver": "plain.example", "id": "disk-0", "absent": True},
            ],
            "commands": {
                "listResources": f"cd {folder} && ls && grep -r . || true",
                "beginOutage": f": > {outage}",
                "endOutage": f"rm {outage}",
            },
        }

    @property
    def resources(self) -> list[str]:
        return sorted(file.name for file in self.folder.iterdir())

    def command(self, module: str, *args: str) -> list[str]:
        """Starts a plugin as a process. It needs `env`."""
        words = [str(self.socket), str(self.folder), *args]
        return [sys.executable, "-m", f"conformance.{module}", *words]

    def serve(self, plugin: type[Plain] = Plain) -> None:
        """Serves a plugin from this process, which is quicker."""
        self._servers.append(plugin(Cloud(self.folder)).serve(str(self.socket)))

    def run(self, *flags: str, command: list[str] | None = None) -> Report:
        """Runs the harness to its end, whatever the verdict."""
        with started(
            self.rig, self.fixture, self.socket, *QUICK, *flags, command=command or (), env=self.env
        ) as run:
            return run.wait()

    def close(self) -> None:
        while self._servers:
            self._servers.pop().stop(0).wait()
