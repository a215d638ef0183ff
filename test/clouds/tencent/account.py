"""Instances, disks and the cluster route table."""

import re
from dataclasses import dataclass, field
from ipaddress import ip_network

from clouds.tencent.models import Json, page, require

REGION = "ap-guangzhou"
VPC = "vpc-cluster1"
OTHER_VPC = "vpc-another1"
SUBNET = "subnet-private1"
ROUTE_TABLE = "pods"
POD_RANGE = "10.244.0.0/16"
DISK = "disk-00000001"
DISK_ZONE = f"{REGION}-4"


@dataclass
class Instance:
    id: str
    address: str
    zone: str
    state: str = "RUNNING"
    vpc: str = VPC
    public: list[str] = field(default_factory=list)

    @property
    def provider_id(self) -> str:
        return f"tencentcloud:///{self.zone}/{self.id}"

    def describe(self) -> Json:
        return {
            "InstanceId": self.id,
            "InstanceState": self.state,
            "InstanceType": "S5.MEDIUM4",
            "Placement": {"Zone": self.zone},
            "VirtualPrivateCloud": {"VpcId": self.vpc},
            "PrivateIpAddresses": [self.address],
            "PublicIpAddresses": self.public or None,
        }


class Account:
    """Starts with three instances. A method with an action's name in snake case serves it."""

    def __init__(self) -> None:
        self.instances: list[Instance] = []
        self.routes: dict[str, str] = {}
        self.one_range_per_gateway = True
        self._launched = 0
        self.add_instances(3)

    def add_instances(self, count: int) -> list[Instance]:
        added = [
            Instance(f"ins-{n:08x}", f"10.0.{n // 200}.{n % 200 + 10}", f"{REGION}-{3 + n % 2}")
            for n in range(self._launched, self._launched + count)
        ]
        self._launched += count
        self.instances += added
        return added

    def usable(self, instance_id: str) -> bool:
        return any(
            (each.id, each.vpc) == (instance_id, VPC) and each.state in ("RUNNING", "STOPPED")
            for each in self.instances
        )

    def describe_instances(self, params: Json) -> Json:
        ids, filters = params.get("InstanceIds", []), params.get("Filters", [])
        require(not (ids and filters), "InvalidParameterCombination")
        require(len(ids) <= 100 and len(filters) <= 10, "InvalidParameterValue.LimitExceeded")
        for each in ids:
            require(re.fullmatch("ins-[0-9a-z]{8}", each), "InvalidInstanceId.Malformed")
        found = [each for each in self.instances if not ids or each.id in ids]
        for entry in filters:
            require(len(entry["Values"]) <= 5, "InvalidFilterValue.LimitExceeded")
            attribute = {"vpc-id": "vpc", "private-ip-address": "address"}[entry["Name"]]
            found = [each for each in found if getattr(each, attribute) in entry["Values"]]
        return page([each.describe() for each in found], params, "InstanceSet")

    def describe_disks(self, params: Json) -> Json:
        disk = {"DiskId": DISK, "Placement": {"Zone": DISK_ZONE}}
        return page([disk] if DISK in params["DiskIds"] else [], params, "DiskSet")

    def describe_cluster_routes(self, params: Json) -> Json:
        require(params["RouteTableName"] == ROUTE_TABLE, "InternalError.RouteTableNotFound")
        routes = [
            {"RouteTableName": ROUTE_TABLE, "DestinationCidrBlock": cidr, "GatewayIp": gateway}
            for cidr, gateway in self.routes.items()
        ]
        return {"TotalCount": len(routes), "RouteSet": routes or None}

    def create_cluster_route(self, params: Json) -> Json:
        require(params["RouteTableName"] == ROUTE_TABLE, "InternalError.RouteTableNotFound")
        cidr, gateway = params["DestinationCidrBlock"], params["GatewayIp"]
        network, table = ip_network(cidr), ip_network(POD_RANGE)
        inside = network.overlaps(table) and network.prefixlen >= table.prefixlen
        require(inside, "InvalidParameter.CidrOutOfRouteTable")
        overlaps = any(network.overlaps(ip_network(other)) for other in self.routes)
        require(not overlaps, "InvalidParameter.CidrConflictWithOtherRoute")
        taken = self.one_range_per_gateway and gateway in self.routes.values()
        require(not taken, "InvalidParameter.GatewayAlreadyAssociatedCidr")
        self.routes[cidr] = gateway
        return {}

    def delete_cluster_route(self, params: Json) -> Json:
        require(params["RouteTableName"] == ROUTE_TABLE, "InternalError.RouteTableNotFound")
        cidr = params["DestinationCidrBlock"]
        require(self.routes.get(cidr) == params["GatewayIp"], "ResourceNotFound")
        del self.routes[cidr]
        return {}
