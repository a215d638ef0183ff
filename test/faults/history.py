"""What happened in a run, as the API server, the cloud and the churn recorded it.

Times are seconds since the epoch, on the one clock that all the processes share.
"""

import math
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from datetime import datetime

from harness import CLEANUP_FINALIZER, UNINITIALIZED_TAINT, Object

_WRITE_VERBS = ["create", "update", "patch", "delete"]
AUDIT_POLICY = {
    "apiVersion": "audit.k8s.io/v1",
    "kind": "Policy",
    "omitManagedFields": True,
    "rules": [
        {"level": "None", "users": ["system:apiserver"]},
        # These are logged on arrival too, since a server that is killed logs no outcome.
        {
            "level": "RequestResponse",
            "verbs": _WRITE_VERBS,
            "resources": [
                {"resources": ["nodes", "nodes/status", "services", "services/status"]},
                {"group": "coordination.k8s.io", "resources": ["leases"]},
            ],
        },
        {"level": "None", "userGroups": ["system:masters"]},
        {"level": "Metadata", "omitStages": ["RequestReceived", "ResponseStarted"]},
    ],
}
CREDENTIAL_ID = "authentication.kubernetes.io/credential-id"


@dataclass
class Machine:
    """An instance of the cluster. Its name may pass to another; its address never does."""

    name: str
    address: str
    pod_cidr: str
    born: float
    died: float = math.inf


@dataclass
class BalancerLife:
    service_uid: str
    created: float
    deleted: float = math.inf


@dataclass(frozen=True)
class CloudWrite:
    at: float
    replica: str
    action: str
    targets: frozenset[str]  # The load balancers, instances, ranges and gateways that it names.
    service_uid: str = ""


@dataclass(frozen=True)
class ApiWrite:
    """The fields after `code` describe the object as the write left it."""

    received: float
    ended: float
    replica: str  # Empty for the churn.
    verb: str
    resource: str
    name: str
    code: int = 0  # 0 if no outcome was logged.
    uid: str = ""
    finalizer: bool = False
    holder: str = ""
    # These two are None if the log does not show them.
    tainted: bool | None = None
    addresses: tuple[str, ...] | None = None

    @property
    def succeeded(self) -> bool:
        return 200 <= self.code < 300

    @property
    def refused(self) -> bool:
        """A write that has neither succeeded nor been refused may have taken effect."""
        return 400 <= self.code < 500


@dataclass
class History:
    machines: list[Machine] = field(default_factory=list)
    balancers: dict[str, BalancerLife] = field(default_factory=dict)
    cloud_writes: list[CloudWrite] = field(default_factory=list)
    api_writes: dict[str, ApiWrite] = field(default_factory=dict)  # By audit id.
    foreign: set[str] = field(default_factory=set)  # Names, ids and ranges that are not ours.
    credentials: set[str] = field(default_factory=set)  # The users, tokens and keys accepted.
    requests: Counter[str] = field(default_factory=Counter)  # The hosts', by verb and by code.

    def read_audit(self, events: Iterable[Object]) -> None:
        for event in events:
            user, code = event["user"], event.get("responseStatus", {}).get("code", 0)
            match = re.search(r"\bhawser-([a-z])\b", user.get("username", ""))
            replica = match[1] if match else ""
            if code:
                self.requests[str(code)] += 1
            if replica and code == 200:
                self.requests[event["verb"]] += 1
                self.credentials |= {
                    user["username"],
                    *user.get("extra", {}).get(CREDENTIAL_ID, []),
                }
            if event["level"] == "RequestResponse":
                self.api_writes[event["auditID"]] = _api_write(event, replica, code)

    def writes_to(self, resource: str) -> list[ApiWrite]:
        """In the order of their arrival."""
        found = [write for write in self.api_writes.values() if write.resource == resource]
        return sorted(found, key=lambda write: write.received)

    def machine(self, name: str, at: float) -> Machine | None:
        """The last to have been given this name by then."""
        named = (each for each in reversed(self.machines) if each.name == name and each.born <= at)
        return next(named, None)

    def terms(self) -> list[tuple[float, str]]:
        """When each leader asked for the Lease that it got, and on which replica it ran."""
        terms, holders = [], {""}
        for write in self.writes_to("leases"):
            # Each run of a host has its own identity, and leads at most once.
            if write.succeeded and write.holder not in holders:
                holders.add(write.holder)
                terms.append((write.received, write.replica))
        return terms


def _api_write(event: Object, replica: str, code: int) -> ApiWrite:
    received, ended = (
        datetime.fromisoformat(event[key]).timestamp()
        for key in ("requestReceivedTimestamp", "stageTimestamp")
    )
    target, item = event["objectRef"], event.get("responseObject", {})
    request = (received, ended, replica, event["verb"], target["resource"], target.get("name", ""))
    metadata = item.get("metadata", {})
    # A host asks for no more than the metadata in reply, so its patch must tell the rest.
    whole = "spec" in item
    shown = item if whole else event.get("requestObject", {})
    spec, status = shown.get("spec", {}), shown.get("status", {})
    tainted = addresses = None
    if whole or "taints" in spec:
        tainted = any(each["key"] == UNINITIALIZED_TAINT for each in spec.get("taints") or [])
    if whole or "addresses" in status:
        addresses = tuple(each.get("address", "") for each in status.get("addresses") or [])
    return ApiWrite(
        *request,
        code,
        uid=metadata.get("uid", ""),
        finalizer=CLEANUP_FINALIZER in metadata.get("finalizers", []),
        holder=spec.get("holderIdentity", ""),
        tainted=tainted,
        addresses=addresses,
    )
