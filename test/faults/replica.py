"""One Pod: a host, its plugin, and their paths to the API server and the cloud."""

from collections.abc import Sequence
from contextlib import ExitStack
from urllib.parse import urlsplit

from e2e.relay import Relay
from faults.access import Access
from faults.churn import CLUSTER_CIDR
from faults.cloud import RecordingCloud
from harness import Rig

_FLAGS = (
    "--cloud-provider=tencent",
    f"--cluster-cidr={CLUSTER_CIDR}",
    "--node-monitor-period=1s",
    "--node-not-found-grace=2s",
    "--leader-elect-retry-period=500ms",
    # A check for drift would hide work that was dropped.
    "--drift-check-period=0",
    "-v=2",
)


class Replica:
    def __init__(
        self,
        name: str,
        rig: Rig,
        api_port: int,
        access: Access,
        cloud: RecordingCloud,
        cleanup: ExitStack,
        election: Sequence[str],
    ) -> None:
        self.name = name
        self._rig, self._cloud = rig, cloud
        self.api_path = cleanup.enter_context(Relay(api_port))
        self.cloud_path = cleanup.enter_context(Relay(urlsplit(cloud.url).port or 0))
        self.new_cloud_key()
        self.plugin = rig.plugin("tencent", rig.folder / f"{name}.json")
        kubeconfig = access.kubeconfig(name, self.api_path.url)
        self.host = rig.host(kubeconfig, self.plugin.flag, *_FLAGS, *election)

    def new_cloud_key(self) -> str:
        """Revokes the plugin's key, and puts another in its config. Returns that one's id."""
        key_id, secret = self._cloud.new_key(self.name)
        endpoint = f"http://127.0.0.1:{self.cloud_path.port}"
        config = self._cloud.config(secret_id=key_id, secret_key=secret, endpoint=endpoint)
        self._rig.write(f"{self.name}.json", config)
        return key_id
