"""The simulated cloud of a run, which records who changed what."""

import re
import time

from clouds.core.server import Reply
from clouds.core.simulator import Call
from clouds.tencent.identity import Key
from clouds.tencent.simulator import Tencent
from faults.history import BalancerLife, CloudWrite, History

SERVICE_TAG = "k8s-service-uid"


class RecordingCloud(Tencent):
    """Each replica signs with keys of its own, which tell its calls from the other's."""

    def __init__(self, history: History) -> None:
        super().__init__()
        self.call_count = 0
        self._history = history
        self._replicas: dict[str, str] = {}
        self._existing: set[str] = set()
        self.account.instances.clear()
        # So that a fault can fall between an order and its effect.
        self.clb.task_lag = 1

    def new_key(self, replica: str) -> tuple[str, str]:
        """Returns an id and a secret, and revokes the replica's earlier keys."""
        with self.lock:
            for old, owner in self._replicas.items():
                if owner == replica:
                    self.identity.keys.pop(old, None)
            key_id = f"AKID{replica}{len(self._replicas)}"
            self._replicas[key_id] = replica
            key = self.identity.keys[key_id] = Key(f"secretOf{key_id}")
            return key_id, key.secret

    def execute(self, call: Call) -> Reply:
        self.call_count += 1
        self.calls.clear()  # A long run makes too many to keep.
        reply = super().execute(call)
        now = time.time()
        self._note_balancers(now)
        key_id = re.findall(r"Credential=(\w+)", call.request.headers["authorization"])[0]
        if not call.error:
            self._history.credentials.add(key_id)
        if call.write:
            self._history.cloud_writes.append(self._describe(call, self._replicas[key_id], now))
        return reply

    def _note_balancers(self, now: float) -> None:
        existing = self.clb.balancers.keys() - self._history.foreign
        for added in existing - self._existing:
            uid = self.clb.balancers[added].tags[SERVICE_TAG]
            self._history.balancers[added] = BalancerLife(uid, now)
        for removed in self._existing - existing:
            self._history.balancers[removed].deleted = now
        self._existing = existing

    def _describe(self, call: Call, replica: str, now: float) -> CloudWrite:
        params = call.params
        keys = ("LoadBalancerId", "DestinationCidrBlock", "GatewayIp")
        targets = {params[key] for key in keys if key in params}
        targets.update(params.get("LoadBalancerIds", []))
        targets.update(each.get("InstanceId", "") for each in params.get("Targets", []))
        lives = self._history.balancers
        uids = [lives[each].service_uid for each in targets if each in lives]
        uids += [tag["TagValue"] for tag in params.get("Tags", []) if tag["TagKey"] == SERVICE_TAG]
        return CloudWrite(now, replica, call.action, frozenset(targets), "".join(uids))
