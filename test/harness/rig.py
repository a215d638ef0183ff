"""The programs and files of one test."""

import os
import socket
import ssl
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any, Self

from harness import scratch
from harness.backend import Backend, http_get
from harness.control_plane import ControlPlane
from harness.identity import Identity
from harness.inventory import Inventory
from harness.metrics import Metrics
from harness.network import free_port
from harness.objects import Object
from harness.process import Process
from tools import paths


def program(name: str) -> Path:
    """Returns a program of ours, from the folder in HAWSER_BIN_DIR or else from the dev build."""
    path = Path(os.environ.get("HAWSER_BIN_DIR") or paths.DEV_PROGRAMS).absolute() / name
    if not path.exists():
        raise RuntimeError(f"{path} has not been built")
    return path


class Plugin(Process):
    """A plugin that runs as a sidecar. `flag` attaches it to a host."""

    socket: Path
    flag: str

    def wait_until_serving(self) -> None:
        def accepts() -> bool:
            with socket.socket(socket.AF_UNIX) as probe:
                return probe.connect_ex(str(self.socket)) == 0

        self.wait_until(accepts, f"{self.name} to listen")


class Host(Process):
    """The `hawser` program. All but `wait_until_leading` needs `serve=True`."""

    port: int
    admin_token: str

    @property
    def url(self) -> str:
        return f"https://127.0.0.1:{self.port}"

    def wait_until_leading(self) -> None:
        self.wait_for_log("successfully acquired lease")

    def get(self, path: str) -> str:
        """Asks as the cluster's administrator, taking the host's certificate on trust."""
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        tls.check_hostname, tls.verify_mode = False, ssl.CERT_NONE
        return http_get(self.url + path, {"Authorization": f"Bearer {self.admin_token}"}, tls)

    def metrics(self) -> Metrics:
        return Metrics(self.get("/metrics"))


class Rig:
    """Everything that it starts is killed, and its folder removed, on close().

    `cluster` is called only when a host needs the control plane.
    """

    def __init__(self, cluster: Callable[[], ControlPlane]) -> None:
        self.folder = scratch.make_folder()
        self.processes: list[Process] = []
        self._cluster = cluster
        self._names: Counter[str] = Counter()
        self._cleanup = ExitStack()
        self._cleanup.callback(scratch.remove_folder, self.folder)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._cleanup.close()

    def write(self, name: str, content: str | bytes) -> Path:
        """Writes or atomically replaces a file in the rig's folder."""
        scratch.write_atomically(self.folder / name, content)
        return self.folder / name

    def socket_path(self, name: str = "plugin") -> Path:
        """Returns an unused path, in a folder of its own."""
        return self._new_folder(name) / "plugin.sock"

    def inventory(self, instances: Iterable[Object] = (), **settings: Any) -> Inventory:
        return Inventory(self._new_folder("inventory") / "inventory.yaml", instances, **settings)

    def backend(self, address: str, port: int, reply: str, protocol: str = "TCP") -> Backend:
        backend = Backend(address, port, reply, protocol)
        self._cleanup.callback(backend.close)
        return backend

    def spawn(
        self, name: str, command: Sequence[str | Path], env: Mapping[str, str] | None = None
    ) -> Process:
        """Starts any command, in the rig's folder."""
        process = Process(self._new_name(name), command, self.folder, env)
        self._adopt(process)
        return process

    def run(self, name: str, *args: str | Path, env: Mapping[str, str] | None = None) -> Process:
        """Runs one of our programs to its end, with only these arguments."""
        process = self.spawn(name, [program(name), *args], env)
        process.wait()
        return process

    def host(
        self,
        *args: str,
        identity: Identity | None = None,
        serve: bool = False,
        env: Mapping[str, str] | None = None,
        path: Path | None = None,
    ) -> Host:
        """Starts `hawser` without waiting for it. `args` come last, so they win.

        With `serve` it listens on a free port, and has the API server check its callers.
        `path` names another program that takes the same flags.
        """
        cluster = self._cluster()
        kubeconfig = (identity or cluster.host).kubeconfig
        port = free_port() if serve else 0
        defaults = [
            f"--kubeconfig={kubeconfig}",
            "--bind-address=127.0.0.1",
            f"--secure-port={port}",
        ]
        if serve:
            defaults.append(f"--authentication-kubeconfig={kubeconfig}")
            defaults.append(f"--authorization-kubeconfig={kubeconfig}")
        env = {"TMPDIR": str(self.folder), **(env or {})}
        command: list[str | Path] = [path or program("hawser"), *defaults, *args]
        host = Host(self._new_name("hawser"), command, self.folder, env)
        host.port, host.admin_token = port, cluster.admin.token
        self._adopt(host)
        return host

    def plugin(
        self,
        provider: str,
        config: Path | None,
        *args: str,
        name: str = "",
        socket: Path | None = None,
        env: Mapping[str, str] | None = None,
        wait: bool = True,
    ) -> Plugin:
        """Starts `hawser-PROVIDER`. Its `flag` attaches it as `name`, by default the provider's."""
        name = name or provider
        socket = socket or self.socket_path(name)
        settings = [f"--socket={socket}", *([f"--cloud-config={config}"] if config else [])]
        command = [str(program(f"hawser-{provider}")), *settings, *args]
        plugin = Plugin(self._new_name(f"hawser-{name}"), command, self.folder, env)
        plugin.socket, plugin.flag = socket, f"--plugin={name}={socket}"
        self._adopt(plugin)
        if wait:
            plugin.wait_until_serving()
        return plugin

    def _adopt(self, process: Process) -> None:
        self.processes.append(process)
        self._cleanup.callback(process.close)

    def _new_name(self, name: str) -> str:
        self._names[name] += 1
        return name if self._names[name] == 1 else f"{name}-{self._names[name]}"

    def _new_folder(self, name: str) -> Path:
        folder = self.folder / self._new_name(name)
        folder.mkdir(mode=0o700)
        return folder
