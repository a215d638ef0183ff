"""Neutron: ports, routers, floating IPs and security groups."""

import ipaddress
from collections.abc import Mapping

from clouds.openstack.store import Record, RefusedError, Store, allow, shown

_RULE_FIELDS = (
    "security_group_id direction ethertype protocol port_range_min port_range_max "
    "remote_ip_prefix remote_group_id"
)


class Neutron:
    def __init__(self, store: Store) -> None:
        self.store = store
        self.extensions = {
            "extraroute",
            "extraroute-atomic",
            "allowed-address-pairs",
            "security-group",
        }
        self.rule_quota = 100

    def add_network(self, name: str, *, external: bool = False) -> Record:
        fields = {"name": name, "router:external": external, "subnets": []}
        return self.store.add("network", fields)

    def add_subnet(self, network: Record, name: str, cidr: str, *tags: str) -> Record:
        version = ipaddress.ip_network(cidr).version
        fields = {"name": name, "cidr": cidr, "ip_version": version, "tags": list(tags)}
        subnet = self.store.add("subnet", {**fields, "network_id": network["id"]})
        network["subnets"].append(subnet["id"])
        return subnet

    def add_port(self, addresses: Mapping[str, str | None], **fields: object) -> Record:
        """`addresses` is by the id of the subnet. None takes the first free one."""
        subnets = [self.store.get("subnet", key) for key in addresses]
        fixed = [
            {"subnet_id": each["id"], "ip_address": addresses[each["id"]] or self.allocate(each)}
            for each in subnets
        ]
        defaults = {
            "name": f"port-{fixed[0]['ip_address']}",
            "network_id": subnets[0]["network_id"],
            "fixed_ips": fixed,
            "status": "ACTIVE",
            "device_id": "",
            "device_owner": "",
            "port_security_enabled": True,
            "security_groups": [],
            "allowed_address_pairs": [],
            "tags": [],
            "revision_number": 1,
        }
        return self.store.add("port", {**defaults, **fields})

    def remove_port(self, key: str) -> None:
        self.store.remove("port", key)
        for each in self.store.all("floatingip", port_id=key):
            each["port_id"] = None

    def allocate(self, subnet: Record, wanted: str | None = None) -> str:
        used = {ip["ip_address"] for port in self.store.all("port") for ip in port["fixed_ips"]}
        used |= {each["floating_ip_address"] for each in self.store.all("floatingip")}
        network = ipaddress.ip_network(subnet["cidr"])
        if wanted and ipaddress.ip_address(wanted) not in network:
            raise RefusedError(400, f"{wanted} is not valid for the subnet.", "InvalidIpForSubnet")
        for address in [wanted] if wanted else map(str, network.hosts()):
            if address not in used:
                return address
        message = f"No more IP addresses available on network {subnet['network_id']}."
        raise RefusedError(409, message, "IpAddressGenerationFailure")

    def show(self, kind: str, record: Record) -> Record:
        if kind != "security_group":
            return shown(record)
        rules = self.store.all("security_group_rule", security_group_id=record["id"])
        return {**record, "security_group_rules": rules}

    def create(self, kind: str, fields: Record) -> Record:
        if kind == "floatingip":
            return self._create_floating_ip(fields)
        if kind == "security_group_rule":
            return self._create_rule(fields)
        allow([kind], "security_group")
        allow(fields, "name description")
        group = self.store.add(kind, fields)
        for family in ("IPv4", "IPv6"):
            rule = {"security_group_id": group["id"], "direction": "egress", "ethertype": family}
            self._create_rule(rule)
        return group

    def _create_rule(self, fields: Record) -> Record:
        allow(fields, _RULE_FIELDS)
        self.store.get("security_group", fields["security_group_id"])
        rule = {**dict.fromkeys(_RULE_FIELDS.split()), **fields}
        prefix = rule["remote_ip_prefix"]
        if prefix and f"IPv{ipaddress.ip_network(prefix).version}" != rule["ethertype"]:
            raise RefusedError(400, "Conflicting value ethertype.", "InvalidInput")
        if self.store.all("security_group_rule", **rule):
            raise RefusedError(409, "The rule already exists.", "SecurityGroupRuleExists")
        if len(self.store.all("security_group_rule")) >= self.rule_quota:
            raise RefusedError(409, "Quota exceeded for resources: rules.", "OverQuota")
        return self.store.add("security_group_rule", rule)

    def _check_free(self, port: str | None) -> None:
        if port is not None and self.store.all(
            "floatingip", port_id=self.store.get("port", port)["id"]
        ):
            message = "That fixed IP already has a floating IP."
            raise RefusedError(409, message, "FloatingIPPortAlreadyAssociated")

    def _create_floating_ip(self, fields: Record) -> Record:
        allow(fields, "floating_network_id subnet_id port_id description floating_ip_address")
        network = self.store.get("network", fields["floating_network_id"])
        if not network["router:external"]:
            raise RefusedError(400, "Not a valid external network.", "BadRequest")
        if "floating_ip_address" in fields:
            raise RefusedError(
                403, "The policy disallows floating_ip_address.", "PolicyNotAuthorized"
            )
        self._check_free(fields.get("port_id"))
        subnet = self.store.get("subnet", fields.get("subnet_id", network["subnets"][0]))
        address = {"floating_ip_address": self.allocate(subnet)}
        return self.store.add(
            "floatingip", {"port_id": None, "description": "", **fields, **address}
        )

    def update(self, kind: str, key: str, fields: Record, condition: str = "") -> Record:
        record = self.store.get(kind, key)
        revision = record.get("revision_number", 0)
        if condition not in ("", f"revision_number={revision}"):
            message = f"Constrained to {condition}, but current revision is {revision}"
            raise RefusedError(412, message, "RevisionNumberConstraintFailed")
        if kind == "floatingip":
            allow(fields, "port_id")
            self._check_free(fields["port_id"])
        elif kind == "router":
            allow(fields, "routes")
            self._check_routes(record, fields["routes"])
        else:
            allow(fields, "security_groups allowed_address_pairs")
            if not record["port_security_enabled"] and any(fields.values()):
                raise RefusedError(409, "Port security must be enabled.", "PortSecurityRequired")
            for group in fields.get("security_groups", []):
                self.store.get("security_group", group)
        record.update(fields, revision_number=revision + 1)
        return record

    def _check_routes(self, router: Record, routes: list[Record]) -> None:
        own = [
            ip
            for port in self.store.all("port", device_id=router["id"])
            for ip in port["fixed_ips"]
        ]
        ranges = [
            ipaddress.ip_network(self.store.get("subnet", ip["subnet_id"])["cidr"]) for ip in own
        ]
        for route in routes:
            allow(route, "destination nexthop")
            if not any(ipaddress.ip_address(route["nexthop"]) in each for each in ranges):
                raise RefusedError(
                    400, "The nexthop is not connected with router.", "InvalidRoutes"
                )
            if routes.count(route) > 1:
                raise RefusedError(400, "Duplicate hostroute.", "InvalidInput")

    def edit_routes(self, key: str, routes: list[Record], *, add: bool) -> Record:
        if "extraroute-atomic" not in self.extensions:
            raise RefusedError(404, "The resource could not be found.", "HTTPNotFound")
        kept = [each for each in self.store.get("router", key)["routes"] if each not in routes]
        return self.update("router", key, {"routes": kept + routes if add else kept})

    def delete(self, kind: str, key: str) -> None:
        allow([kind], "floatingip security_group security_group_rule")
        if any(key in port["security_groups"] for port in self.store.all("port")):
            raise RefusedError(409, f"Security Group {key} in use.", "SecurityGroupInUse")
        self.store.remove(kind, key)
        for rule in self.store.all("security_group_rule", security_group_id=key):
            self.store.remove("security_group_rule", rule["id"])
