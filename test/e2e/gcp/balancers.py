"""Builds Services of either kind, and follows their traffic through the simulator."""

from collections.abc import Mapping, Sequence
from typing import Any

from clouds.core import objects
from clouds.core.objects import Message
from clouds.gcp.discovery import Json
from clouds.gcp.simulator import Gcp
from clouds.gcp.store import path_of

TYPE = "networking.gke.io/load-balancer-type"
SUBNET = "networking.gke.io/internal-load-balancer-subnet"
GLOBAL_ACCESS = "networking.gke.io/internal-load-balancer-allow-global-access"
SHARE = "alpha.cloud.google.com/load-balancer-backend-share"
TIER = "cloud.google.com/network-tier"
NEG = "cloud.google.com/neg"

KINDS = ["external", "internal"]
LOCAL = {"external_traffic_policy": "Local"}
UDP = {"ports": [objects.port(53, protocol="UDP")]}


def web(
    kind: str, name: str = "web", annotations: Mapping[str, str] | None = None, **fields: Any
) -> Message:
    typed = {TYPE: "Internal"} if kind == "internal" else {}
    return objects.service(name, annotations={**typed, **(annotations or {})}, **fields)


def name_of(service: Message) -> str:
    return f"a{service.uid.replace('-', '')}"[:32]


def rule_of(gcp: Gcp, service: Message) -> Json:
    return gcp.named("forwardingRules")[name_of(service)]


def backend_of(gcp: Gcp, service: Message) -> Json:
    rule = rule_of(gcp, service)
    return gcp.compute.get(path_of(rule.get("target") or rule["backendService"]))


def members_of(gcp: Gcp, service: Message) -> list[str]:
    backend = backend_of(gcp, service)
    groups = [gcp.compute.members.get(path_of(e["group"]), []) for e in backend.get("backends", [])]
    links = [*backend.get("instances", []), *(link for group in groups for link in group)]
    return sorted(link.split("/")[-1] for link in links)


def _covers(runs: Sequence[str], port: int) -> bool:
    return any(int(run.split("-")[0]) <= port <= int(run.split("-")[-1]) for run in runs)


def admitted(gcp: Gcp, address: str, protocol: str, port: int) -> set[str]:
    """The ranges from which the firewall lets this traffic reach a Node."""
    rules = [
        rule
        for rule in gcp.named("firewalls").values()
        if "node" in rule["targetTags"]
        and {address, "0.0.0.0/0"} & set(rule.get("destinationRanges", [address]))
    ]
    denial = min((rule["priority"] for rule in rules if "denied" in rule), default=65536)
    return {
        source
        for rule in rules
        for entry in rule.get("allowed", [])
        if rule["priority"] < denial
        and entry["IPProtocol"] == protocol
        and _covers(entry["ports"], port)
        for source in rule["sourceRanges"]
    }


def assert_serves(gcp: Gcp, service: Message, nodes: Sequence[Message]) -> str:
    """Clients and health checks reach exactly these Nodes. Returns the address."""
    rule, backend = rule_of(gcp, service), backend_of(gcp, service)
    address: str = rule["IPAddress"]
    sources = set(service.load_balancer_source_ranges or ["0.0.0.0/0"])
    for port in service.ports:
        assert rule["IPProtocol"] == port.protocol
        assert _covers(rule.get("ports") or [rule.get("portRange", "1-65535")], port.port)
        assert admitted(gcp, address, port.protocol.lower(), port.port) == sources
    assert members_of(gcp, service) == sorted(node.provider_id.split("/")[-1] for node in nodes)
    assert (backend["sessionAffinity"] == "CLIENT_IP") == (service.session_affinity == "ClientIP")
    check = gcp.compute.get(path_of(backend["healthChecks"][0]))
    probe = check.get("httpHealthCheck", check)
    assert (probe["port"], probe["requestPath"]) == (
        service.health_check_node_port or 10256,
        "/healthz",
    )
    assert "35.191.0.0/16" in admitted(gcp, address, "tcp", probe["port"])
    return address


def actions(gcp: Gcp, since: int = 0) -> list[str]:
    return [call.action for call in gcp.writes[since:]]
