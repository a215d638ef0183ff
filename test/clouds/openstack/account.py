"""The project that every test starts with."""

import ipaddress
from dataclasses import dataclass

from clouds.core import objects
from clouds.openstack.neutron import Neutron
from clouds.openstack.store import Record, Store
from harness.stubs import pb

ZONE = "zone-a"


@dataclass(frozen=True)
class Machine:
    server: Record
    port: Record

    @property
    def name(self) -> str:
        return str(self.server["name"])

    @property
    def provider_id(self) -> str:
        return f"openstack:///{self.server['id']}"

    @property
    def addresses(self) -> list[str]:
        """IPv4, then IPv6."""
        return [each["ip_address"] for each in self.port["fixed_ips"]]

    def node(self, **fields: object) -> objects.Message:
        """Its Node, once initialised."""
        kind = pb.NODE_ADDRESS_TYPE_INTERNAL_IP
        addresses = [pb.NodeAddress(type=kind, address=each) for each in self.addresses]
        node = objects.node(self.name, self.provider_id, addresses=addresses)
        return pb.Node(**{field.name: value for field, value in node.ListFields()} | fields)


class Account:
    def __init__(self, store: Store, neutron: Neutron) -> None:
        self._store, self._neutron = store, neutron
        self.network = neutron.add_network("nodes")
        self.subnet = neutron.add_subnet(self.network, "nodes-v4", "10.0.0.0/16")
        self.subnet_v6 = neutron.add_subnet(self.network, "nodes-v6", "fd00::/64")
        self.other_network = neutron.add_network("other")
        self.other_subnet = neutron.add_subnet(self.other_network, "other-v4", "10.1.0.0/24")
        # It comes first, and cannot give a floating IP.
        neutron.add_subnet(neutron.add_network("public-v6", external=True), "v6", "2001:db8::/64")
        self.public = neutron.add_network("public", external=True)
        self.public_subnets = [
            neutron.add_subnet(self.public, "public-a", "203.0.113.0/25", "web"),
            neutron.add_subnet(self.public, "public-b", "203.0.113.128/25", "web", "dmz"),
        ]
        self.partner = neutron.add_network("partner", external=True)
        neutron.add_subnet(self.partner, "partner-a", "198.51.100.0/24")
        self.router = store.add("router", {"name": "router", "routes": [], "revision_number": 1})
        neutron.add_port(
            {self.subnet["id"]: None, self.subnet_v6["id"]: None},
            device_id=self.router["id"],
            device_owner="network:router_interface",
        )
        self.node_group = neutron.create("security_group", {"name": "nodes"})
        self.flavor = store.add("flavor", {"name": "m1.large"})
        self.volume = store.add("volume", {"name": "data", "availability_zone": "disks 1"})
        self.certificate = store.add("container", {"name": "certificate"})
        self.machines: list[Machine] = []
        for _ in range(3):
            self.add_machine()

    def add_machine(self, name: str = "", **fields: object) -> Machine:
        number = len(self.machines) + 1
        ipv4, ipv6 = (
            str(ipaddress.ip_address(each) + number) for each in ("10.0.1.0", "fd00::1:0")
        )
        defaults = {
            "name": name or f"node-{number}",
            "status": "ACTIVE",
            "flavor": {"id": self.flavor["id"]},
            "OS-EXT-AZ:availability_zone": ZONE,
            "accessIPv4": "",
            "accessIPv6": "",
            "metadata": {},
            "addresses": {"nodes": [{"addr": a, "OS-EXT-IPS:type": "fixed"} for a in (ipv4, ipv6)]},
        }
        server = self._store.add("server", {**defaults, **fields})
        port = self._neutron.add_port(
            {self.subnet["id"]: ipv4, self.subnet_v6["id"]: ipv6},
            device_id=server["id"],
            device_owner=f"compute:{ZONE}",
            security_groups=[self.node_group["id"]],
        )
        self.machines.append(Machine(server, port))
        return self.machines[-1]

    def destroy(self, machine: Machine) -> None:
        self._store.remove("server", machine.server["id"])
        self._neutron.remove_port(machine.port["id"])

    def nodes(self) -> list[objects.Message]:
        return [machine.node() for machine in self.machines]
