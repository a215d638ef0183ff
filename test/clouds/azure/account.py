"""The resources that a test starts with, and the means to add more."""

import itertools
from dataclasses import dataclass
from typing import Any

from clouds.azure.network import Network
from clouds.azure.store import GROUP, REGION, Json, compute_id, network_id
from clouds.core import objects
from harness.stubs import pb

SUBNET = network_id("virtualNetworks/vnet/subnets/nodes")
OTHER_SUBNET = network_id("virtualNetworks/vnet/subnets/services")
SECURITY_GROUP = network_id("networkSecurityGroups/nsg")
ROUTE_TABLE = network_id("routeTables/routes")
SIZE = "Standard_D2s_v3"


@dataclass(frozen=True)
class Machine:
    name: str  # Its Node's.
    id: str
    address: str
    address6: str
    # The interface or instance that joins a pool.
    member: str

    @property
    def provider_id(self) -> str:
        return f"azure://{self.id}"

    def node(self, **fields: Any) -> objects.Message:
        addresses = [
            pb.NodeAddress(type=pb.NODE_ADDRESS_TYPE_INTERNAL_IP, address=each)
            for each in (self.address, self.address6)
        ]
        fields.setdefault("addresses", addresses)
        return objects.node(self.name, self.provider_id, **fields)


def security_rule(name: str, priority: int, port: str, destination: str = "*") -> Json:
    properties = {
        "priority": priority,
        "direction": "Inbound",
        "access": "Allow",
        "protocol": "Tcp",
    }
    properties |= {"sourceAddressPrefix": "Internet", "sourcePortRange": "*"}
    properties |= {"destinationAddressPrefix": destination, "destinationPortRange": port}
    return {"name": name, "properties": properties}


def _ip_configurations(*addresses: str) -> list[Json]:
    """IPv6 comes first, so that code which takes the first for the primary fails."""
    both: list[Json] = [
        {
            "name": f"ipconfig{version}",
            "properties": {
                "primary": version == 4,
                "privateIPAddressVersion": f"IPv{version}",
                "subnet": {"id": SUBNET},
            },
        }
        for version in (6, 4)
    ]
    for configuration, address in zip(both, reversed(addresses), strict=False):
        configuration["properties"]["privateIPAddress"] = address
    return both


def _network_profile() -> Json:
    properties = {"primary": True, "ipConfigurations": _ip_configurations()}
    return {"networkInterfaceConfigurations": [{"name": "nic", "properties": properties}]}


def _base36(number: int) -> str:
    digits = "0123456789abcdefghijklmnopqrstuvwxyz"
    return "".join(digits[number // 36**place % 36] for place in reversed(range(6)))


class Account:
    """One machine of each kind, and a security group and a route table with others' entries."""

    def __init__(self, network: Network) -> None:
        self.network, self.store = network, network.store
        self._numbers = itertools.count(4)
        for index, subnet in enumerate((SUBNET, OTHER_SUBNET)):
            properties: Json = {"addressPrefixes": [f"10.{index}.0.0/16", f"fd00:{index + 1}::/64"]}
            properties["privateLinkServiceNetworkPolicies"] = "Enabled"
            network.put(subnet, {"properties": properties})
        rules = [security_rule("ssh", 100, "22"), security_rule("office", 500, "8443")]
        self.put(SECURITY_GROUP, securityRules=rules)
        firewall = {"addressPrefix": "0.0.0.0/0", "nextHopType": "Internet"}
        self.put(ROUTE_TABLE, routes=[{"name": "default", "properties": firewall}])

        self.plain = self.add_vm("plain-0", zone="2")
        self.available = self.add_vm(
            "avail-0", availabilitySet=compute_id("availabilitySets/avail")
        )
        self.uniform = self.add_instance(self.add_scale_set("pool"), 10)
        flex = self.add_scale_set("flex", flexible=True)
        self.flexible = self.add_vm("flex_1a2b", "flexhost1", zone="3", virtualMachineScaleSet=flex)
        self.machines = [self.plain, self.available, self.uniform, self.flexible]

    @property
    def nodes(self) -> list[objects.Message]:
        return [machine.node() for machine in self.machines]

    def put(self, resource_id: str, top: Json | None = None, **properties: Any) -> Json:
        body = {"location": REGION, "properties": properties, **(top or {})}
        return self.network.put(resource_id, body)

    def add_public_ip(
        self, name: str, group: str = GROUP, version: str = "IPv4", **top: Any
    ) -> Json:
        return self.put(
            network_id(f"publicIPAddresses/{name}", group),
            {"sku": {"name": "Standard"}, **top},
            publicIPAllocationMethod="Static",
            publicIPAddressVersion=version,
        )

    def add_disk(self, name: str, sku: str = "Premium_LRS", **top: Any) -> str:
        disk = {"location": REGION, "sku": {"name": sku}, **top}
        return str(self.store.keep(compute_id(f"disks/{name}"), disk)["id"])

    def add_scale_set(self, name: str, *, flexible: bool = False) -> str:
        profile = {"osProfile": {"computerNamePrefix": f"k8s-{name}-"}}
        properties = {
            "orchestrationMode": "Flexible" if flexible else "Uniform",
            "virtualMachineProfile": profile | {"networkProfile": _network_profile()},
        }
        resource = {"location": REGION, "sku": {"name": SIZE}, "properties": properties}
        return str(self.store.keep(compute_id(f"virtualMachineScaleSets/{name}"), resource)["id"])

    def add_instance(self, scale_set: str, number: int) -> Machine:
        name = scale_set.rsplit("/", 1)[1]
        machine_id = f"{scale_set}/virtualMachines/{number}"
        top = {"name": f"{name}_{number}", "instanceId": str(number), "sku": {"name": SIZE}}
        properties = {"networkProfileConfiguration": _network_profile()}
        host, interface = f"k8s-{name}-{_base36(number)}", f"{machine_id}/networkInterfaces/nic"
        addresses = self._add(machine_id, host, interface, top | {"zones": ["1"]}, properties)
        return Machine(host, machine_id, *addresses, member=machine_id)

    def add_vm(
        self, name: str, host: str = "", *, zone: str = "", group: str = GROUP, **sets: str
    ) -> Machine:
        machine_id = compute_id(f"virtualMachines/{name}", group)
        interface = network_id(f"networkInterfaces/{name}-nic", group)
        properties = {key: {"id": each} for key, each in sets.items()}
        properties["hardwareProfile"] = {"vmSize": SIZE}
        top = {"zones": [zone]} if zone else {}
        addresses = self._add(machine_id, host or name, interface, top, properties)
        return Machine(host or name, machine_id, *addresses, member=interface)

    def _add(
        self, machine_id: str, host: str, interface: str, top: Json, properties: Json
    ) -> tuple[str, str]:
        number = next(self._numbers)
        addresses = f"10.0.{1 + number // 250}.{number % 250}", f"fd00:1::1:{number:x}"
        nic: Json = {"ipConfigurations": _ip_configurations(*addresses), "primary": True}
        nic["virtualMachine"] = {"id": machine_id}
        for each in nic["ipConfigurations"]:
            each["id"] = f"{interface}/ipConfigurations/{each['name']}"
        self.store.keep(interface, {"location": REGION, "properties": nic})
        properties |= {
            "osProfile": {"computerName": host.upper()},
            "networkProfile": {"networkInterfaces": [{"id": interface}]},
            "instanceView": {
                "platformFaultDomain": 1,
                "statuses": [{"code": "PowerState/running"}],
            },
        }
        # Compute often answers with the group in capitals.
        shouted = machine_id.replace(f"/{GROUP}/", f"/{GROUP.upper()}/")
        self.store.keep(shouted, {"location": REGION, "properties": properties, **top})
        return addresses

    def set_power(self, machine: Machine, state: str) -> None:
        view = self.store[machine.id]["properties"]["instanceView"]
        view["statuses"] = [
            {"code": "ProvisioningState/succeeded"},
            {"code": f"PowerState/{state}"},
        ]

    def destroy(self, machine: Machine) -> None:
        self.store.remove(machine.id)
        self.store.remove(machine.member)
