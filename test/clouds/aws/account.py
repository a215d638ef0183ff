"""The account that every test starts from: one cluster's network and three instances."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from clouds.aws.backend import REGION
from clouds.aws.query import Json
from clouds.aws.security_groups import Rule
from clouds.core import objects

CLUSTER_ID = "c1"
CLUSTER_TAG = f"kubernetes.io/cluster/{CLUSTER_ID}"
OWNED = {CLUSTER_TAG: "owned"}
ZONES = [f"{REGION}{letter}" for letter in "abc"]
PUBLIC_CIDRS = ["10.0.0.0/24", "10.0.1.0/24", "10.0.2.0/24"]
PRIVATE_CIDRS = ["10.0.64.0/20", "10.0.80.0/20", "10.0.96.0/20"]


def tag_list(tags: Mapping[str, str]) -> list[Json]:
    return [{"Key": key, "Value": value} for key, value in tags.items()]


def _tagged(resource_type: str, tags: Mapping[str, str]) -> Json:
    specification = {"ResourceType": resource_type, "Tags": tag_list(tags)}
    return {"TagSpecifications": [specification]} if tags else {}


@dataclass(frozen=True)
class Instance:
    id: str
    zone: str
    address: str
    name: str  # Its private DNS name, which is its Node's.
    interface: str

    @property
    def provider_id(self) -> str:
        return f"aws:///{self.zone}/{self.id}"

    def node(self, **fields: Any) -> objects.Message:
        return objects.node(self.name, self.provider_id, **fields)


class Account:
    """Each of three zones has a public subnet, and a private one with an instance.

    The private subnets use `route_table`, the only one with the cluster's tag. The instances are
    in `node_group`, which admits itself and SSH.
    """

    def __init__(self, call: Callable[[str, Json], Json]) -> None:
        self._call = call
        self.vpc = call("CreateVpc", {"CidrBlock": "10.0.0.0/16"})["Vpc"]["VpcId"]
        gateway = call("CreateInternetGateway", {})["InternetGateway"]["InternetGatewayId"]
        call("AttachInternetGateway", {"InternetGatewayId": gateway, "VpcId": self.vpc})
        self.public_route_table = self.add_route_table({})
        self.route_table = self.add_route_table(OWNED)
        default_route = {"DestinationCidrBlock": "0.0.0.0/0", "GatewayId": gateway}
        call("CreateRoute", {"RouteTableId": self.public_route_table} | default_route)

        self.public_subnets: list[str] = []
        self.private_subnets: list[str] = []
        for zone, public, private in zip(ZONES, PUBLIC_CIDRS, PRIVATE_CIDRS, strict=True):
            tags = OWNED | {"Name": f"public-{zone[-1]}", "kubernetes.io/role/elb": "1"}
            self.public_subnets.append(self.add_subnet(zone, public, tags, public=True))
            tags = OWNED | {"Name": f"private-{zone[-1]}", "kubernetes.io/role/internal-elb": "1"}
            self.private_subnets.append(self.add_subnet(zone, private, tags, public=False))

        self.node_group = self.add_group("nodes", OWNED)
        self.authorize(self.node_group, Rule("-1", None, None, self.node_group))
        self.authorize(self.node_group, Rule("tcp", 22, 22, "192.0.2.0/24", "ssh"))
        self.instances = [self.add_instance(subnet) for subnet in self.private_subnets]

    @property
    def nodes(self) -> list[objects.Message]:
        """The Nodes of the first three instances."""
        return [instance.node() for instance in self.instances]

    def add_route_table(self, tags: Mapping[str, str]) -> str:
        params = {"VpcId": self.vpc} | _tagged("route-table", tags)
        return str(self._call("CreateRouteTable", params)["RouteTable"]["RouteTableId"])

    def add_subnet(self, zone: str, cidr: str, tags: Mapping[str, str], *, public: bool) -> str:
        params = {"VpcId": self.vpc, "AvailabilityZone": zone, "CidrBlock": cidr}
        subnet = self._call("CreateSubnet", params | _tagged("subnet", tags))["Subnet"]["SubnetId"]
        table = self.public_route_table if public else self.route_table
        self._call("AssociateRouteTable", {"RouteTableId": table, "SubnetId": subnet})
        return str(subnet)

    def add_group(self, name: str, tags: Mapping[str, str] = {}, description: str = "test") -> str:
        params = {"VpcId": self.vpc, "GroupName": name, "Description": description}
        return str(
            self._call("CreateSecurityGroup", params | _tagged("security-group", tags))["GroupId"]
        )

    def authorize(self, group: str, *rules: Rule) -> None:
        permissions = [rule.permission() for rule in rules]
        self._call(
            "AuthorizeSecurityGroupIngress", {"GroupId": group, "IpPermissions": permissions}
        )

    def add_instance(self, subnet: str = "", **options: Any) -> Instance:
        return self.add_instances(1, subnet, **options)[0]

    def add_instances(
        self,
        count: int,
        subnet: str = "",
        *,
        tags: Mapping[str, str] = OWNED,
        groups: Sequence[str] = (),
        **params: Any,
    ) -> list[Instance]:
        """By default in the first private subnet and `node_group`. `params` go to RunInstances."""
        defaults: Json = {"ImageId": "ami-00000000", "InstanceType": "m5.large"}
        if "NetworkInterfaces" not in params:
            defaults["SubnetId"] = subnet or self.private_subnets[0]
            defaults["SecurityGroupIds"] = list(groups or [self.node_group])
        counts = {"MinCount": count, "MaxCount": count}
        made = self._call("RunInstances", defaults | counts | _tagged("instance", tags) | params)
        return [
            Instance(
                each["InstanceId"],
                each["Placement"]["AvailabilityZone"],
                each["PrivateIpAddress"],
                each["PrivateDnsName"],
                each["NetworkInterfaces"][0]["NetworkInterfaceId"],
            )
            for each in made["Instances"]
        ]

    def add_pod_addresses(self, instance: Instance, *addresses: str) -> None:
        """Gives them to the instance's interface, as the VPC's network plugin does."""
        params = {"NetworkInterfaceId": instance.interface, "PrivateIpAddresses": list(addresses)}
        self._call("AssignPrivateIpAddresses", params)
