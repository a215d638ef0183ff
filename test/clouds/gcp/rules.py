"""What the Compute API refuses, and what it fills in."""

import ipaddress
import itertools
from collections.abc import Callable
from typing import Any

from clouds.gcp.discovery import Json
from clouds.gcp.store import LINKS, ApiError, Store, collection_of, demand, path_of, scope_of


def _ports(rule: Json) -> set[int]:
    if "ports" in rule:
        return set(map(int, rule["ports"]))
    first, last = map(int, rule.get("portRange", "1-65535").split("-"))
    return set(range(first, last + 1))


def _merged(target: Any, patch: Any) -> Any:
    if not isinstance(patch, dict) or not isinstance(target, dict):
        return patch
    return target | {key: _merged(target.get(key), value) for key, value in patch.items()}


class Compute(Store):
    """Each public method but `show` is a write of the API."""

    def __init__(self) -> None:
        super().__init__()
        # The most that a collection may hold.
        self.quotas: dict[str, int] = {}
        # An address is never handed out twice, so that a test notices one that was lost.
        self._hosts = itertools.count(100)

    def show(self, item: Json) -> Json:
        """Adds what follows from other resources."""
        collection = collection_of(item["selfLink"])
        if collection == "addresses":
            users = [rule["selfLink"] for rule in self._rules_at(item["address"])]
            return item | (
                {"status": "IN_USE", "users": users} if users else {"status": "RESERVED"}
            )
        if collection == "instanceGroups" and (
            members := self.members.get(path_of(item["selfLink"]))
        ):
            return item | {"size": len(members), "subnetwork": self._subnet_of(members[0])}
        if collection == "routes" and "nextHopInstance" in item:
            hop = self.items.get(path_of(item["nextHopInstance"]))
            if not hop:
                return item | {"warnings": [{"code": "NEXT_HOP_INSTANCE_NOT_FOUND"}]}
            if hop["status"] != "RUNNING":
                return item | {"warnings": [{"code": "NEXT_HOP_NOT_RUNNING"}]}
            if not hop.get("canIpForward"):
                return item | {"warnings": [{"code": "NEXT_HOP_CANNOT_IP_FORWARD"}]}
        return item

    def insert(self, path: str, body: Json) -> None:
        self.check_new(path)
        collection = collection_of(path)
        if len(self.every(collection)) >= self.quotas.get(collection, 10_000):
            raise ApiError("quotaExceeded", f"Quota '{collection.upper()}' exceeded.")
        self._admit(path, body)

    def update(self, path: str, body: Json) -> None:
        if self.get(path).get("fingerprint") != body.get("fingerprint"):
            raise ApiError("conditionNotMet", "Invalid fingerprint.")
        self._admit(path, body)

    def patch(self, path: str, body: Json) -> None:
        merged = _merged(self.get(path), body)
        if collection_of(path) != "forwardingRules":
            self._admit(path, merged)
            return
        demand(body.keys() <= {"allowGlobalAccess", "fingerprint"}, "This field cannot be changed")
        if self.get(path)["fingerprint"] != body.get("fingerprint"):
            raise ApiError("conditionNotMet", "Invalid fingerprint.")
        self.put(path, {key: value for key, value in merged.items() if value is not False})

    def delete(self, path: str, _: None = None) -> None:
        self.remove(path)
        # A target pool goes on listing it.
        for members in self.members.values():
            members[:] = [each for each in members if each != LINKS + path]

    def add_instance(self, path: str, body: Json) -> None:
        added = [each["instance"] for each in body["instances"]]
        demand(len(added) <= 1000, "Too many instances")
        links = [*self.get(path).get("instances", []), *self._pool_members(path, added)]
        self.put(path, self.get(path) | {"instances": sorted(set(links))})

    def remove_instance(self, path: str, body: Json) -> None:
        gone = {
            self.link(e["instance"], path, "instances", exists=False) for e in body["instances"]
        }
        left = set(self.get(path).get("instances", [])) - gone
        self.put(path, self.get(path) | {"instances": sorted(left)})

    def add_health_check(self, path: str, body: Json) -> None:
        (entry,) = body["healthChecks"]
        demand("healthChecks" not in self.get(path), "A target pool has at most one health check")
        self.get(path)["healthChecks"] = [self.link(entry["healthCheck"], path, "httpHealthChecks")]

    def remove_health_check(self, path: str, body: Json) -> None:
        links = [
            self.link(e["healthCheck"], path, "httpHealthChecks") for e in body["healthChecks"]
        ]
        demand(self.get(path).get("healthChecks") == links, "The pool lacks that health check")
        del self.get(path)["healthChecks"]

    def add_instances(self, path: str, body: Json) -> None:
        self.get(path)
        links = [self.link(each["instance"], path, "instances") for each in body["instances"]]
        members = [*self.members.get(path, []), *links]
        demand(len(set(members)) == len(members), "An instance is already a member")
        demand({scope_of(link) for link in links} == {scope_of(path)}, "Wrong zone")
        demand(len(set(map(self._subnet_of, members))) == 1, "Members must share a subnetwork")
        if path in self._balanced_groups():
            self._check_unclaimed(path, links)
        self.members[path] = sorted(members)

    def remove_instances(self, path: str, body: Json) -> None:
        self.get(path)
        gone = {self.link(each["instance"], path, "instances") for each in body["instances"]}
        demand(gone <= set(self.members.get(path, [])), "An instance is not a member")
        self.members[path] = sorted(set(self.members[path]) - gone)

    def attach_network_endpoints(self, path: str, body: Json) -> None:
        endpoints = body["networkEndpoints"]
        demand(len(endpoints) <= 500, "Too many endpoints")
        for each in endpoints:
            nic = self.get(f"{scope_of(path)}/instances/{each['instance']}")["networkInterfaces"][0]
            ranges = [nic["networkIP"], *(a["ipCidrRange"] for a in nic.get("aliasIpRanges", []))]
            address = ipaddress.ip_address(each["ipAddress"])
            demand(any(address in ipaddress.ip_network(r) for r in ranges), "Not the instance's IP")
            demand(nic.get("subnetwork") == self.get(path).get("subnetwork"), "Wrong subnetwork")
        kept = [each for each in self.members.get(path, []) if each not in endpoints]
        self.members[path] = sorted(kept + endpoints, key=lambda each: sorted(each.items()))

    def detach_network_endpoints(self, path: str, body: Json) -> None:
        present = self.members.get(path, [])
        demand(all(each in present for each in body["networkEndpoints"]), "No such endpoint")
        self.members[path] = [each for each in present if each not in body["networkEndpoints"]]

    def _admit(self, path: str, body: Json) -> None:
        item = {key: value for key, value in body.items() if value not in ([], "")}
        for key in ("network", "subnetwork"):
            if key in item:
                item[key] = self.link(item[key], path, f"{key}s")
        rules: dict[str, Callable[[str, Json], None]] = {
            "addresses": self._address,
            "backendServices": self._backend_service,
            "firewalls": self._firewall,
            "forwardingRules": self._forwarding_rule,
            "healthChecks": self._health_check,
            "httpHealthChecks": self._health_check,
            "routes": self._route,
            "targetPools": self._target_pool,
        }
        if rule := rules.get(collection_of(path)):
            rule(path, item)
        self.put(path, item)

    def _rules_at(self, address: str) -> list[Json]:
        return [rule for rule in self.every("forwardingRules") if rule["IPAddress"] == address]

    def _reservation(self, address: str) -> Json | None:
        return next((each for each in self.every("addresses") if each["address"] == address), None)

    def _subnet_of(self, instance: str) -> str:
        return str(self.get(path_of(instance))["networkInterfaces"][0].get("subnetwork", ""))

    def _internal_address(self, item: Json, wanted: str | None) -> str:
        subnet = item.get("subnetwork")
        owner = self.get(path_of(subnet or item["network"]))
        cidr = owner.get("ipCidrRange") or owner.get("IPv4Range")
        if not cidr:
            raise ApiError("invalid", "A subnetwork must be specified")
        network = ipaddress.ip_network(cidr)
        demand(not wanted or ipaddress.ip_address(wanted) in network, "IP is outside the subnet")
        return wanted or str(network[2048 + next(self._hosts)])

    def _external_address(self) -> str:
        return str(ipaddress.ip_address("198.18.0.0") + next(self._hosts))

    def _address(self, _: str, item: Json) -> None:
        wanted = item.get("address")
        demand(not self._reservation(wanted or ""), "Specified IP address is already reserved.")
        item.setdefault("networkTier", "PREMIUM")
        if item.setdefault("addressType", "EXTERNAL") == "INTERNAL":
            demand("subnetwork" in item, "A subnetwork must be specified")
            item["address"] = self._internal_address(item, wanted)
        elif wanted:
            tiers = [rule["networkTier"] for rule in self._rules_at(wanted)]
            demand(tiers, "Specified IP address is not allocated to the project")
            demand(item["networkTier"] in tiers, "The network tier does not match")
        else:
            item["address"] = self._external_address()

    def _forwarding_rule(self, path: str, item: Json) -> None:
        demand(len(item.keys() & {"ports", "portRange", "allPorts"}) == 1, "Name the ports once")
        demand(len(item.get("ports", [])) <= 5, "At most 5 ports")
        if "-" not in item.get("portRange", "-"):
            item["portRange"] = "{0}-{0}".format(item["portRange"])
        item.setdefault("networkTier", "PREMIUM")
        wanted = item.get("IPAddress")
        for other in self._rules_at(wanted or ""):
            apart = other["IPProtocol"] != item["IPProtocol"] or not _ports(other) & _ports(item)
            demand(apart and "target" in other, "Specified IP address is in-use")
        if "backendService" in item:
            item["backendService"] = self.link(item["backendService"], path, "backendServices")
            protocol = self.get(path_of(item["backendService"]))["protocol"]
            demand(protocol == item["IPProtocol"], "The backend service has another protocol")
        else:
            item["target"] = self.link(item["target"], path, "targetPools")
        if item.setdefault("loadBalancingScheme", "EXTERNAL") == "INTERNAL":
            demand("portRange" not in item, "An internal rule takes no portRange")
            item["IPAddress"] = self._internal_address(item, wanted)
        elif wanted:
            reserved = self._reservation(wanted) or {}
            demand(reserved.get("addressType") == "EXTERNAL", "The IP is not the project's")
            demand(reserved["networkTier"] == item["networkTier"], "The network tier differs")
        else:
            item["IPAddress"] = self._external_address()

    def _pool_members(self, path: str, references: list[str]) -> list[str]:
        links = [self.link(each, path, "instances") for each in references]
        region = scope_of(path).replace("/regions/", "/zones/")
        demand(all(scope_of(link).startswith(f"{region}-") for link in links), "Wrong region")
        return links

    def _target_pool(self, path: str, item: Json) -> None:
        checks = [self.link(e, path, "httpHealthChecks") for e in item.get("healthChecks", [])]
        demand(len(checks) <= 1, "A target pool has at most one health check")
        item["healthChecks"] = checks
        item["instances"] = sorted(self._pool_members(path, item.get("instances", [])))

    def _health_check(self, path: str, item: Json) -> None:
        demand(item.get("timeoutSec", 5) <= item.get("checkIntervalSec", 5), "Timeout is too long")
        if collection_of(path) == "healthChecks":
            blocks = [key for key in item if key.endswith("HealthCheck")]
            demand(blocks == [f"{item['type'].lower()}HealthCheck"], "The type does not match")

    def _balanced_groups(self) -> set[str]:
        services = self.every("backendServices")
        return {path_of(each["group"]) for item in services for each in item.get("backends", [])}

    def _check_unclaimed(self, group: str, instances: list[str]) -> None:
        for other in self._balanced_groups() - {group}:
            for link in instances:
                if link in self.members.get(other, []):
                    raise ApiError(
                        "instanceInMultipleLoadBalancedIgs",
                        f"Validation failed for instance '{path_of(link)}': instance may belong "
                        "to at most one load-balanced instance group.",
                    )

    def _backend_service(self, path: str, item: Json) -> None:
        checks = item.get("healthChecks", [])
        item["healthChecks"] = [self.link(each, path, "healthChecks") for each in checks]
        for rule in self.every("forwardingRules"):
            if rule.get("backendService") == LINKS + path:
                demand(rule["IPProtocol"] == item["protocol"], "Its rule has another protocol")
        backends = []
        for each in item.get("backends", []):
            group = self.link(each["group"], path, collection_of(each["group"]))
            if collection_of(group) == "instanceGroups":
                self._check_unclaimed(path_of(group), self.members.get(path_of(group), []))
            backends.append({"balancingMode": "CONNECTION"} | each | {"group": group})
        item["backends"] = sorted(backends, key=lambda each: str(each["group"]))

    def _firewall(self, _: str, item: Json) -> None:
        demand("network" in item, "A network must be specified")
        demand(("allowed" in item) != ("denied" in item), "Either allowed or denied")
        demand(0 <= item.setdefault("priority", 1000) <= 65535, "Invalid priority")
        item.setdefault("direction", "INGRESS")
        ranges = [*item.get("sourceRanges", []), *item.get("destinationRanges", [])]
        demand(len({ipaddress.ip_network(each).version for each in ranges}) <= 1, "One IP family")

    def _route(self, path: str, item: Json) -> None:
        item["nextHopInstance"] = self.link(item["nextHopInstance"], path, "instances")
        first = ipaddress.ip_network(item["destRange"])[0]
        for subnet in self.every("subnetworks"):
            demand(first not in ipaddress.ip_network(subnet["ipCidrRange"]), "It hides a subnet")
