"""Builds Nodes and Services, and reads them."""

import datetime
import hashlib
from collections.abc import Mapping, Sequence
from typing import Any

Object = dict[str, Any]

UNINITIALIZED_TAINT = "node.cloudprovider.kubernetes.io/uninitialized"
SHUTDOWN_TAINT = "node.cloudprovider.kubernetes.io/shutdown"
CLEANUP_FINALIZER = "service.kubernetes.io/load-balancer-cleanup"


def timestamp() -> str:
    return datetime.datetime.now(datetime.UTC).strftime("%Y-%m-%dT%H:%M:%SZ")


def _condition(kind: str, status: str, reason: str, message: str) -> Object:
    times = dict.fromkeys(("lastHeartbeatTime", "lastTransitionTime"), timestamp())
    return {"type": kind, "status": status, "reason": reason, "message": message, **times}


def node(
    name: str,
    *,
    tainted: bool = True,
    ready: str | None = "True",
    provider_id: str = "",
    pod_cidrs: Sequence[str] = (),
    addresses: Sequence[tuple[str, str]] = (),
    labels: Mapping[str, str] | None = None,
    annotations: Mapping[str, str] | None = None,
) -> Object:
    """Returns a Node as a kubelet with --cloud-provider=external registers it.

    `ready` is the status of the Ready condition, or None for none. An address is (type, address).
    """
    spec: Object = {}
    if tainted:
        spec["taints"] = [{"key": UNINITIALIZED_TAINT, "value": "true", "effect": "NoSchedule"}]
    if provider_id:
        spec["providerID"] = provider_id
    if pod_cidrs:
        spec.update(podCIDR=pod_cidrs[0], podCIDRs=list(pod_cidrs))
    conditions = [_condition("Ready", ready, "KubeletReady", "kubelet is ready")] if ready else []
    return {
        "apiVersion": "v1",
        "kind": "Node",
        "metadata": {
            "name": name,
            "labels": dict(labels or {}),
            "annotations": dict(annotations or {}),
        },
        "spec": spec,
        "status": {
            "conditions": conditions,
            "addresses": [{"type": kind, "address": address} for kind, address in addresses],
        },
    }


def realistic_node(name: str, **options: Any) -> Object:
    """Like `node`, with all that a working kubelet reports: about 10 KB of JSON once stored."""
    item = node(name, **options)
    digest = hashlib.sha256(name.encode()).hexdigest()
    item["metadata"]["labels"] |= {
        "beta.kubernetes.io/arch": "amd64",
        "beta.kubernetes.io/os": "linux",
        "kubernetes.io/arch": "amd64",
        "kubernetes.io/hostname": name,
        "kubernetes.io/os": "linux",
        "example.com/node-pool": "general",
    }
    item["metadata"]["annotations"] |= {
        "csi.volume.kubernetes.io/nodeid": f'{{"disk.csi.example.com":"i-{digest[:17]}"}}',
        "node.alpha.kubernetes.io/ttl": "0",
        "volumes.kubernetes.io/controller-managed-attach-detach": "true",
    }
    item["status"]["conditions"] += [
        _condition(f"{what}Pressure", "False", f"KubeletHasNo{what}Pressure", "enough is available")
        for what in ("Memory", "Disk", "PID")
    ]
    resources = {"cpu": "8", "ephemeral-storage": "101430960Ki", "memory": "32Gi", "pods": "110"}
    item["status"] |= {
        "capacity": resources,
        "allocatable": resources,
        "daemonEndpoints": {"kubeletEndpoint": {"Port": 10250}},
        "nodeInfo": {
            "architecture": "amd64",
            "bootID": digest[:36],
            "containerRuntimeVersion": "containerd://2.1.4",
            "kernelVersion": "6.1.0-40-cloud-amd64",
            "kubeletVersion": "v1.34.3",
            "machineID": digest[16:48],
            "operatingSystem": "linux",
            "osImage": "Debian GNU/Linux 12 (bookworm)",
            "systemUUID": digest[28:],
        },
        "images": [_image(index) for index in range(38)],
    }
    return item


def _image(index: int) -> Object:
    name = f"registry.example.com/team-{index % 7}/workload-{index}"
    digest = hashlib.sha256(name.encode()).hexdigest()
    names = [f"{name}@sha256:{digest}", f"{name}:v1.{index}.0"]
    return {"names": names, "sizeBytes": 20_000_000 + index * 3_141_592}


def service(
    name: str,
    *,
    namespace: str = "default",
    ports: Sequence[int | Object] = (80,),
    annotations: Mapping[str, str] | None = None,
    labels: Mapping[str, str] | None = None,
    **spec: Any,
) -> Object:
    """Returns a Service of type LoadBalancer. Other keywords are fields of its spec.

    A port is a TCP port's number, or a whole entry such as {"port": 53, "protocol": "UDP"}.
    """
    entries: list[Object] = [{"port": port} if isinstance(port, int) else port for port in ports]
    named = [
        {"name": f"{entry.get('protocol', 'TCP').lower()}-{entry['port']}", **entry}
        for entry in entries
    ]
    return {
        "apiVersion": "v1",
        "kind": "Service",
        "metadata": {
            "name": name,
            "namespace": namespace,
            "labels": dict(labels or {}),
            "annotations": dict(annotations or {}),
        },
        "spec": {"type": "LoadBalancer", "selector": {"app": name}, "ports": named, **spec},
    }


def has_taint(item: Object, key: str = UNINITIALIZED_TAINT) -> bool:
    return any(taint["key"] == key for taint in item["spec"].get("taints", []))


def condition(item: Object, kind: str) -> Object | None:
    conditions: list[Object] = item.get("status", {}).get("conditions", [])
    return next((entry for entry in conditions if entry["type"] == kind), None)


def ingress(item: Object) -> list[str]:
    """Returns the addresses and host names of a Service's load balancer."""
    entries = item["status"].get("loadBalancer", {}).get("ingress", [])
    return [entry.get("ip") or entry["hostname"] for entry in entries]
