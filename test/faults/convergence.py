"""The sixth promise: once faults stop, cluster and cloud agree, with nothing leaked."""

from collections.abc import Iterator, Mapping, Sequence

from clouds.tencent.clb import Balancer
from faults.churn import FOREIGN_NODE, FOREIGN_ROUTES, FOREIGN_SERVICE, Member
from faults.cloud import SERVICE_TAG
from harness import CLEANUP_FINALIZER, SHUTDOWN_TAINT, Object, condition, has_taint, ingress


def of_nodes(members: Mapping[str, Member], nodes: Sequence[Object]) -> Iterator[str]:
    found = {item["metadata"]["name"]: item for item in nodes}
    for name in sorted(found.keys() ^ {FOREIGN_NODE, *members}):
        yield f"the Node {name} " + ("has no machine" if name in found else "is missing")
    for name in sorted(found.keys() & members):
        item, instance = found[name], members[name].instance
        if has_taint(item) or item["spec"].get("providerID") != instance.provider_id:
            yield f"the Node {name} is not initialised as {instance.id}"
        if (condition(item, "NetworkUnavailable") or {}).get("status") != "False":
            yield f"the Node {name} is not marked as routed"
        if instance.state == "STOPPED" and not has_taint(item, SHUTDOWN_TAINT):
            yield f"the Node {name} is not marked as shut down"
        ready = (condition(item, "Ready") or {}).get("status") == "True"
        if ready and has_taint(item, SHUTDOWN_TAINT):
            yield f"the Node {name} is still marked as shut down"


def of_routes(members: Mapping[str, Member], routes: Mapping[str, str]) -> Iterator[str]:
    wanted = FOREIGN_ROUTES | {m.machine.pod_cidr: m.machine.address for m in members.values()}
    for cidr in sorted(wanted.keys() | routes.keys()):
        if routes.get(cidr) != wanted.get(cidr):
            yield f"{cidr} is routed to {routes.get(cidr)}, and not to {wanted.get(cidr)}"


def of_services(
    members: Mapping[str, Member], services: Sequence[Object], balancers: Sequence[Balancer]
) -> Iterator[str]:
    """`balancers` are those that are not foreign."""
    unclaimed = list(balancers)
    for item in services:
        metadata, name = item["metadata"], item["metadata"]["name"]
        served = item["spec"]["type"] == "LoadBalancer" and name != FOREIGN_SERVICE
        if "deletionTimestamp" in metadata:
            yield f"the Service {name} is still being deleted"
        if served != (CLEANUP_FINALIZER in metadata.get("finalizers", [])):
            yield f"the Service {name} " + ("lacks" if served else "keeps") + " its finalizer"
        if not served:
            continue
        own = next((each for each in unclaimed if each.tags[SERVICE_TAG] == metadata["uid"]), None)
        if own is None:
            yield f"the Service {name} has no load balancer"
            continue
        unclaimed.remove(own)
        if ingress(item) != own.vips:
            yield f"the Service {name} has the address {ingress(item)}, and not {own.vips}"
        wanted = {
            ("TCP", port["port"]): {(m.instance.id, port["nodePort"]) for m in members.values()}
            for port in item["spec"]["ports"]
        }
        if own.forwarding != wanted:
            yield f"the Service {name} is forwarded as {own.forwarding}, and not as {wanted}"
    for balancer in unclaimed:
        yield f"the load balancer {balancer.id} has leaked"
