"""Microsoft.Network: what it fills in, and what it refuses."""

import ipaddress
import itertools
import zlib
from collections.abc import Iterable, Iterator

from clouds.azure import members
from clouds.azure.store import REGION, Json, Store, children, kind_of, parent_of, require, target

FRONTENDS = "frontendIPConfigurations"
POOLS = "backendAddressPools"
RULES = "loadBalancingRules"
_CHILDREN = {
    "loadbalancers": (
        *(FRONTENDS, POOLS, RULES, "probes"),
        *("inboundNatRules", "inboundNatPools", "outboundRules"),
    ),
    "networksecuritygroups": ("securityRules",),
    "routetables": ("routes",),
    "privatelinkservices": ("ipConfigurations",),
    "networkinterfaces": ("ipConfigurations",),
}
_BACK_REFERENCES = (RULES, "backendIPConfigurations")


def _unique(items: Iterable[object]) -> bool:
    listed = list(items)
    return len(set(listed)) == len(listed)


def _sku(resource: Json) -> str:
    return str(resource.get("sku", {}).get("name", "Basic"))


def _listed(rule: Json, one: str, many: str) -> list[str]:
    require(bool(rule.get(one)) != bool(rule.get(many)), "SecurityRuleParametersMissing", one)
    return rule.get(many) or [rule[one]]


class Network:
    def __init__(self, store: Store) -> None:
        self.store = store
        self.max_routes = 400

    def put(self, resource_id: str, body: Json) -> Json:
        """Replaces the resource, or raises and changes nothing."""
        kind, old = kind_of(resource_id), self.store.get(resource_id) or {}
        body["id"] = old.get("id", resource_id)
        body["name"] = body["id"].rsplit("/", 1)[1]
        properties = body.setdefault("properties", {})
        properties["provisioningState"] = "Succeeded"
        require(body.get("location") == REGION or "/" in kind, "LocationRequired")
        for array in _CHILDREN.get(kind, ()):
            listed = properties.setdefault(array, [])
            require(_unique(each["name"].lower() for each in listed), "DuplicateResourceName")
            for each in listed:
                require(len(each["name"]) <= 80, "InvalidResourceName", each["name"])
                each["id"] = f"{body['id']}/{array}/{each['name']}"
                each.pop("etag", None)
                each.setdefault("properties", {})["provisioningState"] = "Succeeded"
                for key in _BACK_REFERENCES:
                    each["properties"].pop(key, None)
        if check := getattr(self, f"_check_{kind}", None):
            check(body, old)
        self._touch_public_ips(old, body)
        return self.store.keep(body["id"], body)

    def delete(self, resource: Json) -> None:
        key = resource["id"].lower()
        require(not self.holder_of(key), "PublicIPAddressCannotBeDeleted", f"{key} is in use")
        require(
            not children(resource, "privateEndpointConnections"),
            "PrivateLinkServiceWithPrivateEndpointConnectionsCannotBeDeleted",
        )
        if kind_of(key) == "loadbalancers":
            # Only scale sets hold it back. Interfaces just lose their pools.
            self._check_unused({"id": key}, "virtualmachinescalesets", members.INSTANCE)
            for interface in self.store.all("networkinterfaces"):
                for each in children(interface, "ipConfigurations"):
                    pools = children(each, "loadBalancerBackendAddressPools")
                    pools[:] = [pool for pool in pools if parent_of(pool["id"]).lower() != key]
        self._touch_public_ips(resource, {})
        self.store.remove(key)

    def decorate(self, resource: Json) -> None:
        """Adds the back-references to a copy that is about to be sent."""
        kind = kind_of(resource["id"])
        if kind == "publicipaddresses" and (holder := self.holder_of(resource["id"])):
            resource["properties"]["ipConfiguration"] = {"id": holder}
        for array in _CHILDREN.get(kind, ()):
            for each in children(resource, array):
                each["etag"] = resource["etag"]
        if kind != "loadbalancers":
            return
        parts = {
            each["id"].lower(): each["properties"]
            for array in (FRONTENDS, POOLS, "probes")
            for each in children(resource, array)
        }
        for rule in children(resource, RULES):
            for key in ("frontendIPConfiguration", "backendAddressPool", "probe"):
                parts.get(target(rule, key), {}).setdefault(RULES, []).append({"id": rule["id"]})
        for member, pool in members.memberships(self.store, "networkinterfaces", members.INSTANCE):
            parts.get(pool, {}).setdefault("backendIPConfigurations", []).append({"id": member})

    def holder_of(self, public_ip: str) -> str:
        key = public_ip.lower()
        holders = self._holders()
        return next((each["id"] for each in holders if target(each, "publicIPAddress") == key), "")

    def _holders(self) -> Iterator[Json]:
        for balancer in self.store.all("loadbalancers"):
            yield from children(balancer, FRONTENDS)
        for interface in self.store.all("networkinterfaces"):
            yield from children(interface, "ipConfigurations")

    def _touch_public_ips(self, old: Json, new: Json) -> None:
        before, after = (
            {target(each, "publicIPAddress") for each in children(side, FRONTENDS)}
            for side in (old, new)
        )
        for key in (before ^ after) - {""}:
            self.store.touch(self.store[key])

    def _check_unused(self, balancer: Json, *kinds: str) -> None:
        """What the load balancer lacks must not be named from outside."""
        below = f"{balancer['id'].lower()}/"
        kept = {each["id"].lower() for a in (FRONTENDS, POOLS) for each in children(balancer, a)}
        for member, pool in members.memberships(self.store, *kinds):
            require(
                not pool.startswith(below) or pool in kept,
                "LoadBalancerInUseByVirtualMachineScaleSet",
                f"{pool} is in use by {member}",
            )
        for link in self.store.all("privatelinkservices"):
            for frontend in children(link, "loadBalancerFrontendIpConfigurations"):
                key = frontend["id"].lower()
                require(
                    not key.startswith(below) or key in kept, "FrontendInUseByPrivateLinkService"
                )

    def _check_publicipaddresses(self, ip: Json, old: Json) -> None:
        properties = ip["properties"]
        properties.pop("ipConfiguration", None)
        version = properties.setdefault("publicIPAddressVersion", "IPv4")
        properties.setdefault("idleTimeoutInMinutes", 4)
        properties.setdefault("ipTags", [])
        ip.setdefault("sku", {"name": "Basic"}).setdefault("tier", "Regional")
        require(
            _sku(ip) == "Basic" or properties.get("publicIPAllocationMethod") == "Static",
            "StandardSkuPublicIPAddressMustHaveStaticAllocation",
        )
        if old:
            require(
                ip.get("zones") == old.get("zones"), "ResourceAvailabilityZonesCannotBeModified"
            )
            require(version == old["properties"]["publicIPAddressVersion"], "IPVersionCannotChange")
        others = [r["properties"] for r in self.store.all("publicipaddresses") if r is not old]
        if settings := properties.get("dnsSettings"):
            settings["fqdn"] = f"{settings['domainNameLabel']}.{REGION}.cloudapp.azure.com"
            taken = [(o.get("dnsSettings"), o["publicIPAddressVersion"]) for o in others]
            require((settings, version) not in taken, "DnsRecordInUse", settings["fqdn"])
        # It follows from the name, so that runs compare.
        first = ipaddress.ip_address("198.18.0.0" if version == "IPv4" else "2001:db8::")
        choices = (str(first + n) for n in itertools.count(zlib.crc32(ip["name"].encode()) % 99991))
        used = {each["ipAddress"] for each in others}
        fresh = next(each for each in choices if each not in used)
        properties["ipAddress"] = old.get("properties", {}).get("ipAddress", fresh)

    def _check_loadbalancers(self, balancer: Json, old: Json) -> None:
        balancer.setdefault("sku", {"name": "Basic"}).setdefault("tier", "Regional")
        require(not old or _sku(old) == _sku(balancer), "LoadBalancerSkuCannotBeChanged")
        frontends = children(balancer, FRONTENDS)
        public = [each for each in frontends if target(each, "publicIPAddress")]
        require(
            len(public) in (0, len(frontends)), "LoadBalancerCannotMixPublicAndPrivateFrontends"
        )
        require(
            _unique(target(each, "publicIPAddress") for each in public),
            "PublicIPReferencedByMultipleIPConfigs",
        )
        holders = {target(each, "publicIPAddress"): each["id"] for each in self._holders()}
        for frontend in public:
            frontend["properties"].setdefault("privateIPAllocationMethod", "Dynamic")
            key = target(frontend, "publicIPAddress")
            require(self.store.get(key), "InvalidResourceReference", f"{key} was not found")
            require(
                parent_of(holders.get(key) or frontend["id"]) == balancer["id"],
                "PublicIPAddressInUse",
            )
            require(
                _sku(self.store[key]) == _sku(balancer),
                "DifferentSkuLoadBalancersAndPublicIPAddressNotAllowed",
            )
        if not public:
            self._give_addresses(balancer, FRONTENDS, old)
        self._check_rules(balancer)
        self._check_unused(balancer, *members.KINDS)

    def _give_addresses(self, resource: Json, array: str, old: Json) -> None:
        taken = {
            each["properties"].get("privateIPAddress")
            for other in self.store.resources.values()
            if other is not old
            for each in children(other, FRONTENDS) + children(other, "ipConfigurations")
        }
        had = {each["name"]: each for each in children(old, array)}
        waiting = []
        for each in children(resource, array):
            properties, subnet = each["properties"], self.store.get(target(each, "subnet")) or {}
            require(subnet, "InvalidResourceReference", f"{target(each, 'subnet')} was not found")
            version = properties.setdefault("privateIPAddressVersion", "IPv4")
            prefixes = map(ipaddress.ip_network, children(subnet, "addressPrefixes"))
            prefix = next(one for one in prefixes if f"IPv{one.version}" == version)
            if properties.get("privateIPAllocationMethod") != "Static":
                if target(had.get(each["name"], {}), "subnet") != target(each, "subnet"):
                    waiting.append((properties, prefix))
                    continue
                properties["privateIPAddress"] = had[each["name"]]["properties"]["privateIPAddress"]
            address = properties["privateIPAddress"]
            require(ipaddress.ip_address(address) in prefix, "PrivateIPAddressNotInSubnet", address)
            require(address not in taken, "PrivateIPAddressInUse", f"{address} is in use")
            taken.add(address)
        for properties, prefix in waiting:
            free = (str(prefix[n]) for n in itertools.count(100) if str(prefix[n]) not in taken)
            properties["privateIPAddress"] = next(free)
            taken.add(properties["privateIPAddress"])

    def _check_rules(self, balancer: Json) -> None:
        known = {
            e["id"].lower() for a in (FRONTENDS, POOLS, "probes") for e in children(balancer, a)
        }
        for array in (RULES, "inboundNatRules", "outboundRules"):
            for rule in children(balancer, array):
                named = {each["id"].lower() for each in children(rule, FRONTENDS)} | {
                    target(rule, key)
                    for key in ("frontendIPConfiguration", "backendAddressPool", "probe")
                }
                require(named - {""} <= known, "InvalidResourceReference", str(named - known))
        front, back = [], []
        for rule in children(balancer, RULES):
            values = rule["properties"]
            values.setdefault("enableTcpReset", False)
            floating = values.get("enableFloatingIP", False)
            require(
                not floating or values["frontendPort"] == values["backendPort"], "PortsMustMatch"
            )
            frontend = target(rule, "frontendIPConfiguration")
            front.append((frontend, values["protocol"], values["frontendPort"]))
            pool = target(rule, "backendAddressPool")
            back.append((floating and frontend, pool, values["protocol"], values["backendPort"]))
        require(_unique(front), "RulesUseSameFrontendPortAndProtocol")
        require(_unique(back), "RulesUseSameBackendPortProtocolAndPool")
        for probe in (each["properties"] for each in children(balancer, "probes")):
            probe.setdefault("numberOfProbes", 2)
            require(probe["intervalInSeconds"] >= 5, "ProbeIntervalIsOutOfRange")
            require(1 <= probe["port"] <= 65535, "ProbePortIsOutOfRange")
            require(
                ("requestPath" in probe) != (probe["protocol"] == "Tcp"),
                "ProbeRequestPathIsInvalid",
            )
            require(
                probe["protocol"] != "Https" or _sku(balancer) != "Basic", "ProbeNeedsStandardSku"
            )

    def _check_networksecuritygroups(self, group: Json, _old: Json) -> None:
        rules = [each["properties"] for each in children(group, "securityRules")]
        require(len(rules) <= 1000, "SecurityRuleCountLimitReached")
        require(_unique((r["priority"], r["direction"]) for r in rules), "SecurityRuleConflict")
        counts = {"source": 0, "destination": 0}
        for rule in rules:
            require(100 <= rule["priority"] <= 4096, "SecurityRuleInvalidPriority")
            _listed(rule, "destinationPortRange", "destinationPortRanges")
            versions = set()
            for side in counts:
                entries = _listed(rule, f"{side}AddressPrefix", f"{side}AddressPrefixes")
                counts[side] += len(entries)
                if entries[0] in ("*", "Internet", "AzureCloud", "VirtualNetwork", "Storage"):
                    require(not rule.get(f"{side}AddressPrefixes"), "SecurityRuleTagInList")
                    continue
                try:
                    ranges = [ipaddress.ip_network(each) for each in entries]
                except ValueError as error:
                    require(False, "SecurityRuleInvalidAddressPrefix", str(error))
                versions |= {each.version for each in ranges}
                require(
                    len(versions) == 1, "ResourceCannotContainAddressPrefixesFromDifferentFamilies"
                )
                pairs = itertools.pairwise(sorted(ranges))
                require(not any(a.overlaps(b) for a, b in pairs), "OverlappingSubnetsNotPermitted")
        require(max(counts.values()) <= 4000, "SecurityRuleAddressesOrPortsPerGroupLimitReached")

    def _check_routetables(self, table: Json, _old: Json) -> None:
        table["properties"].setdefault("disableBgpRoutePropagation", False)
        routes = [each["properties"] for each in children(table, "routes")]
        require(len(routes) <= self.max_routes, "RouteCountLimitReached")
        require(_unique(each["addressPrefix"] for each in routes), "RouteConflict")
        for route in routes:
            appliance = route["nextHopType"] == "VirtualAppliance"
            require(appliance == ("nextHopIpAddress" in route), "NextHopIpAddressIsRequired")

    def _check_privatelinkservices(self, link: Json, old: Json) -> None:
        frontends = {each["id"].lower() for each in self._holders()}
        for frontend in link["properties"]["loadBalancerFrontendIpConfigurations"]:
            require(frontend["id"].lower() in frontends, "InvalidResourceReference")
        self._give_addresses(link, "ipConfigurations", old)
        for each in children(link, "ipConfigurations"):
            subnet = self.store[target(each, "subnet")]["properties"]
            require(
                subnet["privateLinkServiceNetworkPolicies"] == "Disabled",
                "PrivateLinkServiceCannotBeCreatedInSubnetThatHasNetworkPoliciesEnabled",
            )
