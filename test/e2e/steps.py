"""What the tests of the host's behaviour do to the cluster, and wait for."""

import contextlib
import socket
import uuid
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

from e2e.scripted import ScriptedPlugin
from harness import (
    HOST_RULES,
    ControlPlane,
    Kube,
    Object,
    condition,
    eventually,
    has_taint,
    ingress,
    node,
    service,
)

REGION = "topology.kubernetes.io/region"
ZONE = "topology.kubernetes.io/zone"
INSTANCE_TYPE = "node.kubernetes.io/instance-type"
PROVIDED_IP = "alpha.kubernetes.io/provided-node-ip"
PROVIDER = "hawser/provider"
OWNER = "hawser/owner"


def initialized_node(name: str, provider_id: str, region: str = "lab", **options: Any) -> Object:
    labels = {REGION: region, **options.pop("labels", {})}
    return node(name, tainted=False, provider_id=provider_id, labels=labels, **options)


def volume(name: str, labels: Object | None = None, **spec: Any) -> Object:
    common = {"capacity": {"storage": "1Gi"}, "accessModes": ["ReadWriteOnce"]}
    return {
        "apiVersion": "v1",
        "kind": "PersistentVolume",
        "metadata": {"name": name, "labels": labels or {}},
        "spec": common | spec,
    }


def endpoint_slice(name: str, owner: str, *endpoints: Object, **fields: Any) -> Object:
    """By default it serves the owner's TCP port 80, on 8080."""
    return {
        "apiVersion": "discovery.k8s.io/v1",
        "kind": "EndpointSlice",
        "metadata": {"name": name, "labels": {"kubernetes.io/service-name": owner}},
        "addressType": "IPv4",
        "ports": [{"name": "tcp-80", "port": 8080}],
        "endpoints": list(endpoints),
        **fields,
    }


def join(kube: Kube, plugin: ScriptedPlugin, *names: str, **options: Any) -> None:
    """Creates running instances, and their Nodes as if they were initialised long ago."""
    for name in names:
        plugin.add(name, region=options.get("region", "lab"))
        addresses = [("InternalIP", plugin.instances[name].addresses[0].address)]
        kube.create(
            initialized_node(name, plugin.provider_id(name), addresses=addresses, **options)
        )


def register(kube: Kube, names: Iterable[str], *, with_pod_cidrs: bool = False) -> None:
    """Creates tainted Nodes, as their kubelets would, and waits until every Node is initialised."""
    for index, name in enumerate(names):
        kube.create(node(name, pod_cidrs=[f"10.244.{index}.0/24"] if with_pod_cidrs else []))
    eventually(lambda: not any(map(has_taint, kube.list("nodes"))), "every Node to lose its taint")


def orphan(kube: Kube, plugin: ScriptedPlugin, *names: str, **options: Any) -> None:
    """Creates initialised Nodes that have no instance, by default with a silent kubelet."""
    for name in names:
        provider_id = plugin.provider_id(name)
        kube.create(initialized_node(name, provider_id, **{"ready": "Unknown", **options}))


def annotate(kube: Kube, resource: str, name: str, annotations: Object) -> None:
    kube.patch(resource, name, {"metadata": {"annotations": annotations}})


def touch(kube: Kube, resource: str, name: str) -> None:
    """Changes an annotation, which brings a Service's next try forward."""
    annotate(kube, resource, name, {"example.com/touched": uuid.uuid4().hex})


def rules_without(resource: str, verb: str) -> Sequence[Object]:
    """Returns the host's rights, less one."""
    rules = []
    for entry in HOST_RULES:
        for name in entry["resources"]:
            verbs = [v for v in entry["verbs"] if (name, v) != (resource, verb)]
            rules.append({**entry, "resources": [name], "verbs": verbs})
    return rules


def names(kube: Kube, resource: str) -> set[str]:
    return {item["metadata"]["name"] for item in kube.list(resource)}


def versions(kube: Kube, resource: str, *only: str) -> dict[str, str]:
    """Returns each object's resourceVersion, which moves whenever the object is changed."""
    found = {i["metadata"]["name"]: i["metadata"]["resourceVersion"] for i in kube.list(resource)}
    return {name: found[name] for name in only or found}


def lists(cluster: ControlPlane) -> list[str]:
    """Returns the list requests in the audit log."""
    return [event["requestURI"] for event in cluster.audit_events() if event["verb"] == "list"]


def addresses(item: Object) -> list[tuple[str, str]]:
    return [(entry["type"], entry["address"]) for entry in item["status"].get("addresses", [])]


def finalizers(kube: Kube, name: str) -> list[str]:
    return list(kube.get("services", name)["metadata"].get("finalizers", []))


def warnings(kube: Kube, name: str | None = None) -> list[str]:
    return [f"{e['reason']}: {e['message']}" for e in kube.events(name) if e["type"] == "Warning"]


def wait_for_event(kube: Kube, name: str | None, reason: str | None, text: str = "") -> Object:
    def look() -> Object:
        seen = kube.events(name)
        found = [e for e in seen if reason in (None, e["reason"]) and text in e["message"]]
        assert found, f"there are only {[(e['reason'], e['message']) for e in seen]}"
        return found[0]

    return eventually(look, f"an Event {reason} about {name} that says {text!r}")


def wait_for_warning(kube: Kube, name: str, text: str = "") -> str:
    return eventually(
        lambda: next((line for line in warnings(kube, name) if text in line), None),
        f"a Warning about {name} that says {text!r}",
    )


def wait_until_initialized(kube: Kube, name: str) -> Object:
    """Returns the Node as it was first seen without its taint."""

    def look() -> Object | None:
        item = kube.get("nodes", name)
        return None if has_taint(item) else item

    return eventually(look, f"{name} to lose its taint")


def wait_for_addresses(kube: Kube, name: str, want: list[tuple[str, str]]) -> None:
    def look() -> bool:
        have = addresses(kube.get("nodes", name))
        assert have == want, f"it has {have}"
        return True

    eventually(look, f"{name} to have the addresses {want}")


def wait_for_ingress(kube: Kube, name: str) -> str:
    return eventually(lambda: ingress(kube.get("services", name))[0], f"an address for {name}")


def serve(kube: Kube, name: str, **options: Any) -> Object:
    """Creates a Service, and returns it once it has an address."""
    kube.create(service(name, **options))
    wait_for_ingress(kube, name)
    return kube.get("services", name)


def zone_of_new_volume(kube: Kube, **source: Any) -> str:
    """Creates a PersistentVolume, and returns its zone once it is labelled."""
    kube.create(volume("data", **source))
    return eventually(
        lambda: kube.get("persistentvolumes", "data")["metadata"]["labels"][ZONE], "a volume's zone"
    )


def wait_for_backends(plugin: ScriptedPlugin, name: str, want: list[str]) -> None:
    def look() -> bool:
        assert plugin.backends(name) == want, f"it has {plugin.backends(name)}"
        return True

    eventually(look, f"{name} to have the backends {want}")


def wait_for_routes(plugin: ScriptedPlugin, want: dict[str, str]) -> None:
    def look() -> bool:
        assert plugin.route_table() == want, f"there are {plugin.route_table()}"
        return True

    eventually(look, f"the routes {want}")


def wait_for_condition(kube: Kube, resource: str, name: str, kind: str, status: str) -> Object:
    def look() -> Object | None:
        entry = condition(kube.get(resource, name), kind)
        assert entry and entry["status"] == status, f"it is {entry}"
        return entry

    return eventually(look, f"{kind} of {name} to be {status}")


def wait_until_gone(kube: Kube, resource: str, *gone: str) -> None:
    eventually(lambda: not names(kube, resource) & set(gone), f"{resource} {gone} to go")


def udp_exchange(host: str, port: int) -> str:
    """Sends a datagram and returns the reply. No reply is an OSError."""
    with socket.socket(type=socket.SOCK_DGRAM) as client:
        client.settimeout(1)
        client.connect((host, port))
        client.send(b"ping")
        return client.recv(1024).decode()


def is_listening(host: str, port: int) -> bool:
    with socket.socket() as client:
        return client.connect_ex((host, port)) == 0


def is_alive(pid: int) -> bool:
    with contextlib.suppress(OSError):
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] != "Z"
    return False
