"""Pool membership, which is written on interfaces, scale sets and their instances."""

from collections.abc import Iterator

from clouds.azure.store import Json, Store, children, kind_of, parent_of, require

INSTANCE = "virtualmachinescalesets/virtualmachines"
KINDS = ("networkinterfaces", "virtualmachinescalesets", INSTANCE)


def ip_configurations(member: Json) -> Iterator[tuple[str, Json]]:
    """Each with the id that a pool shows it by."""
    properties = member["properties"]
    profile = properties.get("networkProfileConfiguration") or properties.get(
        "virtualMachineProfile", {}
    ).get("networkProfile", {})
    for template in profile.get("networkInterfaceConfigurations", []):
        for each in children(template, "ipConfigurations"):
            interface = f"{member['id']}/networkInterfaces/{template['name']}"
            yield f"{interface}/ipConfigurations/{each['name']}", each
    for each in children(member, "ipConfigurations"):
        yield f"{member['id']}/ipConfigurations/{each['name']}", each


def pools_of(member: Json) -> Iterator[tuple[str, str]]:
    """The ids of each IP configuration and, in lower case, of a pool that it is in."""
    for configuration_id, configuration in ip_configurations(member):
        for pool in children(configuration, "loadBalancerBackendAddressPools"):
            yield configuration_id, pool["id"].lower()


def memberships(store: Store, *kinds: str) -> Iterator[tuple[str, str]]:
    for kind in kinds:
        for member in store.all(kind):
            yield from pools_of(member)


def check_member(store: Store, member: Json) -> None:
    is_set = kind_of(member["id"]) == "virtualmachinescalesets"
    internal: dict[str, bool] = {}
    for _, pool_id in pools_of(member):
        balancer = store.get(parent_of(pool_id)) or {}
        pools = {each["id"].lower(): each for each in children(balancer, "backendAddressPools")}
        require(pool_id in pools, "InvalidResourceReference", f"{pool_id} was not found")
        require(
            not children(pools[pool_id], "loadBalancerBackendAddresses"),
            "LoadBalancerBackendAddressPoolCannotMixAddressesAndInterfaces",
        )
        frontends = children(balancer, "frontendIPConfigurations")
        internal[balancer["id"]] = any("subnet" in each["properties"] for each in frontends)
    require(
        len(set(internal.values())) == len(internal),
        "VMScaleSetCannotUseMultipleLoadBalancersOfSameType"
        if is_set
        else "AnotherInternalLoadBalancerExists",
    )


def merge(into: Json, changes: Json) -> Json:
    """A PUT to Compute keeps what it leaves out."""
    for key, value in changes.items():
        nested = isinstance(value, dict) and isinstance(into.get(key), dict)
        into[key] = merge(into[key], value) if nested else value
    return into
