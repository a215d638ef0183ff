"""The Leases of an election, and flags that time it."""

from datetime import UTC, datetime

from harness import Kube, Object

LEASE = "cloud-controller-manager"


def timings(duration: int, deadline: int) -> tuple[str, ...]:
    return (
        f"--leader-elect-lease-duration={duration}s",
        f"--leader-elect-renew-deadline={deadline}s",
        "--leader-elect-retry-period=250ms",
    )


SHORT_LEASE = timings(6, 5)
# No test waits this long, so a takeover shows that the Lease was released.
ENDLESS_LEASE = timings(3600, 3000)


def lease(kube: Kube, name: str = LEASE) -> Object:
    spec: Object = kube.get("leases", name, "kube-system")["spec"]
    return spec


def foreign_lease(name: str, holder: str, renewed: datetime | None = None) -> Object:
    """Returns a Lease that another program holds for an hour, by default from now."""
    since = (renewed or datetime.now(UTC)).strftime("%Y-%m-%dT%H:%M:%S.%fZ")
    return {
        "apiVersion": "coordination.k8s.io/v1",
        "kind": "Lease",
        "metadata": {"name": name, "namespace": "kube-system"},
        "spec": {"holderIdentity": holder, "leaseDurationSeconds": 3600, "renewTime": since},
    }
