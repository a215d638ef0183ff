"""What tests ask of the simulated subscription."""

from clouds.azure import members
from clouds.azure.account import ROUTE_TABLE, SECURITY_GROUP
from clouds.azure.simulator import Azure
from clouds.azure.store import Json, children, network_id
from clouds.core.objects import Message

PUBLIC = network_id("loadBalancers/kubernetes")
INTERNAL = network_id("loadBalancers/kubernetes-internal")


def prefix(service: Message) -> str:
    """What the Service's frontends, rules and probes are named after."""
    return f"a{service.uid.replace('-', '')}"[:32]


def parts(azure: Azure, resource_id: str, array: str) -> dict[str, Json]:
    """The properties of a resource's children, by name. Empty if it does not exist."""
    with azure.lock:
        resource = azure.read(resource_id) or {}
    return {each["name"]: each["properties"] for each in children(resource, array)}


def resources(azure: Azure, kind: str) -> dict[str, Json]:
    with azure.lock:
        return {each["name"]: azure.read(each["id"]) or {} for each in azure.store.all(kind)}


def routes(azure: Azure) -> dict[str, str]:
    """The next hop of each route to a Node."""
    listed = parts(azure, ROUTE_TABLE, "routes").values()
    return {r["addressPrefix"]: r["nextHopIpAddress"] for r in listed if "nextHopIpAddress" in r}


def members_of(azure: Azure, balancer: str = PUBLIC, pool: str = "kubernetes") -> set[str]:
    """The last segments of the interfaces, instances and scale sets that name the pool."""
    key = f"{balancer}/backendAddressPools/{pool}".lower()
    with azure.lock:
        every = [member for kind in members.KINDS for member in azure.store.all(kind)]
        return {m["name"] for m in every if any(each == key for _, each in members.pools_of(m))}


def admitted(azure: Azure) -> set[tuple[str, str, str, str, str]]:
    """(access, protocol, source, destination, port) for all that the managed rules say."""

    def both(rule: Json, one: str, many: str) -> list[str]:
        return rule.get(many) or [rule[one]]

    return {
        (rule["access"], rule["protocol"], source, destination, port)
        for name, rule in parts(azure, SECURITY_GROUP, "securityRules").items()
        if name.startswith("k8s-azure-lb")
        for source in both(rule, "sourceAddressPrefix", "sourceAddressPrefixes")
        for destination in both(rule, "destinationAddressPrefix", "destinationAddressPrefixes")
        for port in both(rule, "destinationPortRange", "destinationPortRanges")
    }
