"""What boto3 sees in the account, in a form that tests can compare.

Resources are keyed, and groups are referred to, by name, since their ids differ between runs.
"""

from dataclasses import dataclass, field
from typing import Any

from clouds.aws.query import Json
from clouds.aws.security_groups import Rule, split


@dataclass
class Group:
    description: str
    tags: dict[str, str]
    rules: set[Rule]
    id: str = field(compare=False)


@dataclass
class ClassicListener:
    protocol: str
    instance_protocol: str
    instance_port: int
    certificate: str | None = None
    policies: list[str] = field(default_factory=list)


@dataclass
class Classic:
    scheme: str
    subnets: set[str]
    groups: set[str]
    listeners: dict[int, ClassicListener]
    health: Json
    attributes: Json
    policies: dict[str, tuple[str, dict[str, str]]]  # The type and attributes of each.
    backend_policies: dict[int, list[str]]
    instances: set[str]
    tags: dict[str, str]
    dns_name: str = field(compare=False)


@dataclass
class TargetGroup:
    name: str
    target_type: str
    protocol: str
    port: int
    health: Json  # The API's fields, without their prefix "HealthCheck".
    attributes: dict[str, str]
    targets: set[tuple[str, int]]  # Without those that are draining.
    tags: dict[str, str]
    arn: str = field(compare=False)


@dataclass
class Listener:
    protocol: str
    certificate: str | None
    ssl_policy: str | None
    group: TargetGroup | None
    tags: dict[str, str]
    arn: str = field(compare=False)


@dataclass
class Balancer:
    """An NLB or an ALB."""

    type: str
    scheme: str
    subnets: dict[str, Json]  # With the address that each was given, if any.
    groups: set[str]
    listeners: dict[int, Listener]
    attributes: dict[str, str]
    tags: dict[str, str]
    arn: str = field(compare=False)
    dns_name: str = field(compare=False)


def _pairs(items: list[Json], key: str = "Key", value: str = "Value") -> dict[str, str]:
    return {item[key]: item.get(value, "") for item in items}


def _all(client: Any, action: str, key: str, **params: Any) -> list[Json]:
    return [item for page in client.get_paginator(action).paginate(**params) for item in page[key]]


class View:
    def __init__(self, ec2: Any, elb: Any, elbv2: Any, vpc: str) -> None:
        self._ec2, self._elb, self._elbv2 = ec2, elb, elbv2
        self._in_vpc = [{"Name": "vpc-id", "Values": [vpc]}]

    def everything(self) -> dict[str, Any]:
        groups, target_groups = self.groups(), self.target_groups()
        return {
            "groups": groups,
            "classics": self._classics(groups),
            "balancers": self._balancers(groups, target_groups),
            "target_groups": target_groups,
            "routes": self.routes(),
        }

    def groups(self) -> dict[str, Group]:
        found = _all(self._ec2, "describe_security_groups", "SecurityGroups", Filters=self._in_vpc)
        names = _pairs(found, "GroupId", "GroupName")
        return {
            group["GroupName"]: Group(
                description=group["Description"],
                tags=_pairs(group.get("Tags", [])),
                rules={
                    rule._replace(source=names.get(rule.source, rule.source))
                    for rule in split(group["IpPermissions"])
                },
                id=group["GroupId"],
            )
            for group in found
        }

    def routes(self) -> dict[str, dict[str, str]]:
        """By table and destination: the instance, or "blackhole". Other routes are left out."""
        tables = _all(self._ec2, "describe_route_tables", "RouteTables", Filters=self._in_vpc)
        return {
            table["RouteTableId"]: {
                route.get("DestinationCidrBlock") or route["DestinationIpv6CidrBlock"]: (
                    route.get("InstanceId", "") if route["State"] == "active" else route["State"]
                )
                for route in table["Routes"]
                if "NetworkInterfaceId" in route
            }
            for table in tables
        }

    def classics(self) -> dict[str, Classic]:
        return self._classics(self.groups())

    def balancers(self) -> dict[str, Balancer]:
        return self._balancers(self.groups(), self.target_groups())

    def target_groups(self) -> dict[str, TargetGroup]:
        found = _all(self._elbv2, "describe_target_groups", "TargetGroups")
        return {group["TargetGroupName"]: self._target_group(group) for group in found}

    def _classics(self, groups: dict[str, Group]) -> dict[str, Classic]:
        found = _all(self._elb, "describe_load_balancers", "LoadBalancerDescriptions")
        return {each["LoadBalancerName"]: self._classic(each, groups) for each in found}

    def _classic(self, found: Json, groups: dict[str, Group]) -> Classic:
        name = found["LoadBalancerName"]
        attributes = self._elb.describe_load_balancer_attributes(LoadBalancerName=name)
        policies = self._elb.describe_load_balancer_policies(LoadBalancerName=name)
        (tags,) = self._elb.describe_tags(LoadBalancerNames=[name])["TagDescriptions"]
        return Classic(
            scheme=found["Scheme"],
            subnets=set(found["Subnets"]),
            groups=_names(groups, found["SecurityGroups"]),
            listeners={
                each["Listener"]["LoadBalancerPort"]: ClassicListener(
                    each["Listener"]["Protocol"],
                    each["Listener"]["InstanceProtocol"],
                    each["Listener"]["InstancePort"],
                    each["Listener"].get("SSLCertificateId"),
                    each["PolicyNames"],
                )
                for each in found["ListenerDescriptions"]
            },
            health=found["HealthCheck"],
            attributes=attributes["LoadBalancerAttributes"],
            policies={
                each["PolicyName"]: (
                    each["PolicyTypeName"],
                    _pairs(each["PolicyAttributeDescriptions"], "AttributeName", "AttributeValue"),
                )
                for each in policies["PolicyDescriptions"]
            },
            backend_policies={
                each["InstancePort"]: each["PolicyNames"]
                for each in found["BackendServerDescriptions"]
            },
            instances={each["InstanceId"] for each in found["Instances"]},
            tags=_pairs(tags["Tags"]),
            dns_name=found["DNSName"],
        )

    def _balancers(
        self, groups: dict[str, Group], target_groups: dict[str, TargetGroup]
    ) -> dict[str, Balancer]:
        by_arn = {group.arn: group for group in target_groups.values()}
        balancers = {}
        for found in _all(self._elbv2, "describe_load_balancers", "LoadBalancers"):
            arn = found["LoadBalancerArn"]
            listeners = _all(self._elbv2, "describe_listeners", "Listeners", LoadBalancerArn=arn)
            attributes = self._elbv2.describe_load_balancer_attributes(LoadBalancerArn=arn)
            balancers[found["LoadBalancerName"]] = Balancer(
                type=found["Type"],
                scheme=found["Scheme"],
                subnets={
                    zone["SubnetId"]: next(iter(zone["LoadBalancerAddresses"]), {})
                    for zone in found["AvailabilityZones"]
                },
                groups=_names(groups, found.get("SecurityGroups", [])),
                listeners={each["Port"]: self._listener(each, by_arn) for each in listeners},
                attributes=_pairs(attributes["Attributes"]),
                tags=self._tags(arn),
                arn=arn,
                dns_name=found["DNSName"],
            )
        return balancers

    def _listener(self, found: Json, groups: dict[str, TargetGroup]) -> Listener:
        return Listener(
            protocol=found["Protocol"],
            certificate=found.get("Certificates", [{}])[0].get("CertificateArn"),
            ssl_policy=found.get("SslPolicy"),
            group=groups.get(found["DefaultActions"][0].get("TargetGroupArn")),
            tags=self._tags(found["ListenerArn"]),
            arn=found["ListenerArn"],
        )

    def _target_group(self, found: Json) -> TargetGroup:
        arn = found["TargetGroupArn"]
        attributes = self._elbv2.describe_target_group_attributes(TargetGroupArn=arn)
        targets = self._elbv2.describe_target_health(TargetGroupArn=arn)
        return TargetGroup(
            name=found["TargetGroupName"],
            target_type=found["TargetType"],
            protocol=found["Protocol"],
            port=found["Port"],
            health={
                key.removeprefix("HealthCheck"): value
                for key, value in found.items()
                if "ealth" in key and key != "HealthCheckEnabled"
            },
            attributes=_pairs(attributes["Attributes"]),
            targets={
                (each["Target"]["Id"], each["Target"]["Port"])
                for each in targets["TargetHealthDescriptions"]
                if each["TargetHealth"]["State"] != "draining"
            },
            tags=self._tags(arn),
            arn=arn,
        )

    def _tags(self, arn: str) -> dict[str, str]:
        return _pairs(self._elbv2.describe_tags(ResourceArns=[arn])["TagDescriptions"][0]["Tags"])


def _names(groups: dict[str, Group], ids: list[str]) -> set[str]:
    names = {group.id: name for name, group in groups.items()}
    return {names.get(each, each) for each in ids}
