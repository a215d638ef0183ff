"""The account's state, with ECS and VPC. A method is an action: `ecs_DescribeInstances`."""

import hashlib
import ipaddress
import json
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from typing import Any

from clouds.alibaba.wire import Item, Refusal, require

REGION = "cn-hangzhou"
VPC = "vpc-1"
ZONES = {"vsw-a": f"{REGION}-a", "vsw-b": f"{REGION}-b", "vsw-c": f"{REGION}-c"}


@dataclass
class Instance:
    index: int
    status: str = "Running"
    checks_source: bool = True

    def __post_init__(self) -> None:
        self.id, self.eni = f"i-{self.index:06}", f"eni-{self.index:06}"
        self.name = f"node-{self.index}"
        self.provider_id = f"{REGION}.{self.id}"
        self.zone = ZONES["vsw-a" if self.index % 2 else "vsw-b"]
        self.address = str(ipaddress.ip_address("10.0.0.0") + self.index)
        # The addresses of its Pods, which are on its interface.
        self.pods = [f"10.1.{self.index % 256}.{n}" for n in (1, 2, 3)] if self.index < 256 else []
        self.ipv6 = f"2408:4000::{self.index:x}"


def tags_of(request: Item) -> dict[str, str]:
    return {tag["Key"]: tag.get("Value", "") for tag in request.get("Tag", [])}


def tag_list(tags: Mapping[str, str], prefix: str = "") -> list[Item]:
    return [{f"{prefix}Key": key, f"{prefix}Value": value} for key, value in tags.items()]


def without(item: Item, *names: str) -> Item:
    """Also drops what only steers a request, and the simulator's own keys, in lower case."""
    dropped = {*names, "RegionId", "ClientToken", "Tag"}
    return {key: value for key, value in item.items() if key not in dropped and key[0].isupper()}


class Account:
    def __init__(self) -> None:
        self.instances = {each.id: each for each in map(Instance, (1, 2, 3))}
        self.disks = {"d-1": ZONES["vsw-a"], "d-regional": ""}
        self.tables: dict[str, dict[str, Item]] = {"vtb-1": {}}
        self.route_quota = 200
        self.free_addresses = dict.fromkeys(ZONES, 100)
        self.eips: dict[str, str] = {}
        self.security_groups: dict[str, Item] = {}
        self.balancers: dict[str, Item] = {}
        self.groups: dict[str, Item] = {}
        self.listeners: dict[str, Item] = {}
        self.page_size = 100
        # For how many further calls an asynchronous change stays under way.
        self.lag = 0
        self._under_way: list[tuple[int, Callable[[], object]]] = []

    def later(self, finish: Callable[[], object]) -> None:
        self._under_way.append((self.lag, finish))

    def tick(self, calls: int = 1) -> None:
        waiting, self._under_way = self._under_way, []
        for left, finish in waiting:
            if left < calls:
                finish()
            else:
                self._under_way.append((left - calls, finish))

    @staticmethod
    def new_id(prefix: str, seed: object, taken: Iterable[str]) -> str:
        """It follows from what is made, so that two runs which end alike have the same ids."""
        name = f"{prefix}-{hashlib.sha256(str(seed).encode()).hexdigest()[:10]}"
        while name in taken:
            name += "x"
        return name

    def page(self, request: Item, items: list[Item], path: str, default: int = 20) -> Item:
        reply: Item = {}
        if "PageSize" in request:
            size = min(request["PageSize"], self.page_size)
            start = (request.get("PageNumber", 1) - 1) * size
            reply["TotalCount"] = len(items)
        else:
            asked = request.get("MaxResults") or request.get("MaxResult") or default
            require(asked <= 100, "InvalidParameter.MaxResults")
            size, start = min(asked, self.page_size), int(request.get("NextToken") or 0)
            reply["NextToken"] = str(start + size) if start + size < len(items) else ""
        body: Any = items[start : start + size]
        for name in reversed(path.split(".")):
            body = {name: body}
        return reply | dict(body)

    def ecs_DescribeInstances(self, request: Item) -> Item:
        require(request["RegionId"] == REGION, "InvalidOperation.NotSupportedEndpoint")
        ids = json.loads(request.get("InstanceIds", "[]"))
        addresses = json.loads(request.get("PrivateIpAddresses", "[]"))
        require(len(ids) <= 100 and len(addresses) <= 100, "InvalidInstanceIds.Malformed")
        tags = {"ack.alibabacloud.com/nodepool-id": "np-1"}
        found = [
            {
                "InstanceId": each.id,
                "HostName": each.name,
                "Status": each.status,
                "RegionId": REGION,
                "ZoneId": each.zone,
                "InstanceType": "ecs.g7.large",
                "InstanceChargeType": "PostPaid",
                "SpotStrategy": "NoSpot",
                "PublicIpAddress": {"IpAddress": []},
                "EipAddress": {"IpAddress": self.eips.get(each.id, "")},
                "VpcAttributes": {"PrivateIpAddress": {"IpAddress": [each.address]}},
                "NetworkInterfaces": {
                    "NetworkInterface": [
                        {"NetworkInterfaceId": "eni-other", "Type": "Secondary"},
                        {
                            "NetworkInterfaceId": each.eni,
                            "Type": "Primary",
                            "Ipv6Sets": {"Ipv6Set": [{"Ipv6Address": each.ipv6}]},
                        },
                    ]
                },
                "Tags": {"Tag": tag_list(tags, "Tag")},
            }
            for each in self.instances.values()
            if tags_of(request).keys() <= tags.keys()
            if (not ids or each.id in ids) and (not addresses or each.address in addresses)
        ]
        return self.page(request, found, "Instances.Instance", 10)

    def ecs_DescribeNetworkInterfaces(self, request: Item) -> Item:
        filters = ("NetworkInterfaceId", "PrivateIpAddress", "Ipv6Address")
        wanted = {value for name in filters for value in request.get(name, [])}
        require(len(wanted) <= 100, "InvalidParameter")
        found = [
            {
                "NetworkInterfaceId": each.eni,
                "SourceDestCheck": each.checks_source,
                "PrivateIpSets": {"PrivateIpSet": [{"PrivateIpAddress": ip} for ip in each.pods]},
                "Ipv6Sets": {"Ipv6Set": [{"Ipv6Address": each.ipv6}]},
            }
            for each in self.instances.values()
            if wanted & {each.eni, each.ipv6, *each.pods}
        ]
        return self.page(request, found, "NetworkInterfaceSets.NetworkInterfaceSet", 10)

    def ecs_ModifyNetworkInterfaceAttribute(self, request: Item) -> None:
        instance = self.instances[request["NetworkInterfaceId"].replace("eni-", "i-")]
        instance.checks_source = request["SourceDestCheck"]

    def ecs_DescribeDisks(self, request: Item) -> Item:
        ids = self.disks.keys() & json.loads(request["DiskIds"])
        found = [{"DiskId": each, "ZoneId": self.disks[each], "RegionId": REGION} for each in ids]
        return self.page(request, found, "Disks.Disk")

    def ecs_CreateSecurityGroup(self, request: Item) -> Item:
        name = self.new_id("sg", request["SecurityGroupName"], self.security_groups)
        self.security_groups[name] = without(request) | {"tags": tags_of(request), "rules": {}}
        return {"SecurityGroupId": name}

    def ecs_DescribeSecurityGroups(self, request: Item) -> Item:
        found = [
            {"SecurityGroupId": name, "Tags": {"Tag": tag_list(group["tags"], "Tag")}}
            for name, group in self.security_groups.items()
            if tags_of(request).items() <= group["tags"].items()
            if "SecurityGroupIds" not in request or name in json.loads(request["SecurityGroupIds"])
        ]
        return self.page(request, found, "SecurityGroups.SecurityGroup")

    def _rules(self, request: Item) -> Item:
        require(
            request["SecurityGroupId"] in self.security_groups, "InvalidSecurityGroupId.NotFound"
        )
        rules: Item = self.security_groups[request["SecurityGroupId"]]["rules"]
        return rules

    def ecs_DescribeSecurityGroupAttribute(self, request: Item) -> Item:
        rules = [rule | {"SecurityGroupRuleId": key} for key, rule in self._rules(request).items()]
        return self.page(request, rules, "Permissions.Permission", 100)

    def ecs_AuthorizeSecurityGroup(self, request: Item) -> None:
        for rule in request["Permissions"]:
            require(":" not in rule.get("SourceCidrIp", ""), "InvalidParam.SourceIp")
            stored = rule | {
                "Policy": rule["Policy"].title(),
                "IpProtocol": rule["IpProtocol"].upper(),
            }
            self._rules(request)[self.new_id("sgr", sorted(stored.items()), ())] = stored

    def ecs_RevokeSecurityGroup(self, request: Item) -> None:
        for name in request["SecurityGroupRuleId"]:
            require(self._rules(request).pop(name, None), "InvalidSecurityGroupRuleId.NotFound")

    def ecs_DeleteSecurityGroup(self, request: Item) -> None:
        self._rules(request)
        for balancer in self.balancers.values():
            require(
                request["SecurityGroupId"] not in balancer.get("SecurityGroupIds", []),
                "DependencyViolation",
            )
        del self.security_groups[request["SecurityGroupId"]]

    def vpc_DescribeVpcAttribute(self, _: Item) -> Item:
        return {"CidrBlock": "10.0.0.0/12", "Ipv6CidrBlock": "2408:4000::/56"}

    def vpc_DescribeVSwitches(self, request: Item) -> Item:
        free = self.free_addresses
        found = [{"VSwitchId": name, "AvailableIpAddressCount": free[name]} for name in free]
        return self.page(request, found, "VSwitches.VSwitch")

    def vpc_DescribeEipAddresses(self, request: Item) -> Item:
        address = self.eips.get(request["AssociatedInstanceId"])
        return self.page(
            request, [{"IpAddress": address}] if address else [], "EipAddresses.EipAddress"
        )

    def vpc_DescribeRouteTableList(self, request: Item) -> Item:
        found = [{"RouteTableId": name} for name in self.tables]
        return self.page(request, found, "RouterTableList.RouterTableListType")

    def _table(self, request: Item, *, writing: bool = True) -> dict[str, Item]:
        require(request["RouteTableId"] in self.tables, "InvalidRouteTableId.NotFound")
        table = self.tables[request["RouteTableId"]]
        busy = any(entry["status"] != "Available" for entry in table.values())
        require(not (writing and busy), "IncorrectRouteEntryStatus")
        return table

    def vpc_DescribeRouteEntryList(self, request: Item) -> Item:
        found = [
            {
                "DestinationCidrBlock": cidr,
                "Type": "Custom",
                "Status": entry["status"],
                "NextHops": {"NextHop": [{"NextHopType": "Instance", "NextHopId": entry["hop"]}]},
            }
            for cidr, entry in self._table(request, writing=False).items()
        ]
        return self.page(request, found, "RouteEntrys.RouteEntry")

    def _add_route(self, table: dict[str, Item], cidr: str, hop: str) -> None:
        require(cidr not in table, "VPC_ROUTE_ENTRY_CIDR_BLOCK_DUPLICATE")
        require(hop in self.instances, "InvalidInstanceId.NotFound")
        require(len(table) < self.route_quota, "QuotaExceeded")
        entry = table[cidr] = {"hop": hop, "status": "Pending"}
        self.later(lambda: entry.update(status="Available"))

    def _remove_route(self, table: dict[str, Item], cidr: str, hop: str) -> None:
        require(table.get(cidr, {}).get("hop") == hop, "VPC_ROUTER_ENTRY_NOT_EXIST")
        table[cidr]["status"] = "Deleting"
        self.later(lambda: table.pop(cidr))

    def _route_batch(self, request: Item, act: Callable[[dict[str, Item], str, str], None]) -> Item:
        entries, failed = request["RouteEntries"], []
        require(len(entries) <= 50, "InvalidParameter")
        for entry, table in [(entry, self._table(entry)) for entry in entries]:
            try:
                act(table, entry["DstCidrBlock"], entry["NextHop"])
            except Refusal as refusal:
                failure = {"FailedCode": refusal.code, "FailedMessage": refusal.message}
                failed.append(without(entry, "RouteTableId", "NextHopType") | failure)
        counts = {"SuccessCount": len(entries) - len(failed), "FailedCount": len(failed)}
        return counts | {"FailedRouteEntries": failed}

    def vpc_CreateRouteEntries(self, request: Item) -> Item:
        return self._route_batch(request, self._add_route)

    def vpc_DeleteRouteEntries(self, request: Item) -> Item:
        return self._route_batch(request, self._remove_route)

    def vpc_CreateRouteEntry(self, request: Item) -> None:
        self._add_route(self._table(request), request["DestinationCidrBlock"], request["NextHopId"])

    def vpc_DeleteRouteEntry(self, request: Item) -> None:
        self._remove_route(
            self._table(request), request["DestinationCidrBlock"], request["NextHopId"]
        )
