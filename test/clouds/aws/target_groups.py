"""Corrections to moto's target groups. The targets are kept here: moto allows one port for each."""

import ipaddress
from collections import Counter, defaultdict
from typing import Any

from clouds.aws.balancer_rules import BalancerLayer, check_name, merged_tags
from clouds.aws.query import AwsError, Json
from clouds.aws.security_groups import Ec2WithSecurityGroups

_HTTP = ("HTTP", "HTTPS")
_MAX_TAGGED_PER_CALL = 20


class TargetGroups(BalancerLayer):
    service = "elbv2"

    def __init__(self, ec2: Ec2WithSecurityGroups) -> None:
        super().__init__(ec2)
        self.max_targets = 1000
        # By group, then by id and port: whether the target is draining, which here never ends.
        self._targets: dict[str, dict[tuple[str, int], bool]] = defaultdict(dict)
        # Tries for which a deleted load balancer still holds a group.
        self._held: Counter[str] = Counter()

    def _group(self, arn: str) -> Any:
        if arn not in self.state.target_groups:
            raise AwsError("TargetGroupNotFound", f"Target group '{arn}' not found")
        return self.state.target_groups[arn]

    def _users(self, group_arn: str) -> list[str]:
        """The load balancers whose listeners forward to a group."""
        return [
            balancer.arn
            for balancer in self.state.load_balancers.values()
            if group_arn in self._groups_of(balancer)
        ]

    @staticmethod
    def _groups_of(balancer: Any) -> set[str]:
        actions = [a for listener in balancer.listeners.values() for a in listener.default_actions]
        return {action.data["TargetGroupArn"] for action in actions if action.type == "forward"}

    def _tag(self, arn: str, tags: list[Json]) -> None:
        service = self.state.tagging_service
        merged = merged_tags(service.get_tag_dict_for_resource(arn), tags)
        service.tag_resource(arn, [{"Key": key, "Value": value} for key, value in merged.items()])

    def add_tags(self, params: Json) -> Json:
        for arn in params["ResourceArns"]:
            self.moto("AddTags", {"ResourceArns": [arn], "Tags": []})  # Does it exist?
            self._tag(arn, params["Tags"])
        return {}

    def describe_tags(self, params: Json) -> Json:
        if len(params["ResourceArns"]) > _MAX_TAGGED_PER_CALL:
            raise AwsError("ValidationError", "At most 20 resources can be described")
        self.add_tags(params | {"Tags": []})
        return self.moto("DescribeTags", params)

    def create_target_group(self, params: Json) -> Json:
        check_name(params["Name"])
        merged_tags({}, params.get("Tags", []))
        web = params.get("Protocol") in _HTTP
        probe = params.get("HealthCheckProtocol", "HTTP" if web else "TCP")
        defaults: Json = {
            "TargetType": "instance",
            "HealthCheckProtocol": probe,
            "HealthCheckIntervalSeconds": 30,
            "HealthCheckTimeoutSeconds": 5 if web else 6 if probe == "HTTP" else 10,
        }
        if probe in _HTTP:
            defaults.update(HealthCheckPath="/", Matcher={"HttpCode": "200" if web else "200-399"})
        settings = {key: value for key, value in (defaults | params).items() if key != "Tags"}
        _check_probe(settings)

        for group in self.describe_target_groups({})["TargetGroups"]:
            if group["TargetGroupName"] == settings["Name"]:
                if any(group.get(key, value) != value for key, value in settings.items()):
                    raise AwsError("DuplicateTargetGroupName", "It exists with other settings")
                return {"TargetGroups": [group]}

        reply = self.moto("CreateTargetGroup", settings)
        group = self._group(reply["TargetGroups"][0]["TargetGroupArn"])
        self._tag(group.arn, params.get("Tags", []))
        if not web:
            preserved = group.target_type == "instance" or "UDP" in group.protocol
            group.attributes["preserve_client_ip.enabled"] = str(preserved).lower()
            group.attributes["proxy_protocol_v2.enabled"] = "false"
        return reply

    def modify_target_group(self, params: Json) -> Json:
        arns = {"TargetGroupArns": [params["TargetGroupArn"]]}
        present = self.describe_target_groups(arns)["TargetGroups"][0]
        present.pop("HealthCheckPath", None)
        _check_probe(present | params)
        return self.moto("ModifyTargetGroup", params)

    def modify_target_group_attributes(self, params: Json) -> Json:
        group = self._group(params["TargetGroupArn"])
        for each in params["Attributes"]:
            if each["Key"] not in group.attributes:
                raise AwsError("ValidationError", f"Attribute '{each['Key']}' is not recognized")
            off = (each["Key"], each["Value"]) == ("preserve_client_ip.enabled", "false")
            if off and "UDP" in group.protocol:
                raise AwsError("InvalidConfigurationRequest", "UDP preserves the client's address")
        return self.moto("ModifyTargetGroupAttributes", params)

    def describe_target_groups(self, params: Json) -> Json:
        for group in self.state.target_groups.values():
            group.load_balancer_arns = self._users(group.arn)
        balancer = self.state.load_balancers.get(params.get("LoadBalancerArn"))
        if balancer and not self._groups_of(balancer):
            return {"TargetGroups": []}
        return self.moto("DescribeTargetGroups", params)

    def delete_target_group(self, params: Json) -> Json:
        arn = params["TargetGroupArn"]
        self._held[arn] -= 1
        if self._held[arn] >= 0 or self._users(arn):
            raise AwsError("ResourceInUse", f"Target group '{arn}' is currently in use")
        self.state.target_groups.pop(arn, None)
        return {}

    def register_targets(self, params: Json) -> Json:
        group = self._group(params["TargetGroupArn"])
        if not params["Targets"]:
            raise AwsError("ValidationError", "Targets must be specified")
        if group.target_type == "instance":
            self._check_running([target["Id"] for target in params["Targets"]], "InvalidTarget")
        else:
            self._check_addresses(group, params["Targets"])
        targets = self._targets[group.arn] | dict.fromkeys(_keys(group, params), False)
        if list(targets.values()).count(False) > self.max_targets:
            raise AwsError("TooManyTargets", "The target group is full")
        self._targets[group.arn] = targets
        return {}

    def _check_addresses(self, group: Any, targets: list[Json]) -> None:
        subnets = self._ec2.state.describe_subnets(filters={"vpc-id": [group.vpc_id]})
        for target in targets:
            try:
                address = ipaddress.IPv4Address(target["Id"])
            except ValueError as error:
                raise AwsError("ValidationError", f"'{target['Id']}' is not IPv4") from error
            inside = any(address in ipaddress.ip_network(each.cidr_block) for each in subnets)
            if not inside and target.get("AvailabilityZone") != "all":
                raise AwsError("ValidationError", f"'{address}' is outside the VPC's subnets")

    def deregister_targets(self, params: Json) -> Json:
        group = self._group(params["TargetGroupArn"])
        if not params["Targets"]:
            raise AwsError("ValidationError", "Targets must be specified")
        targets = self._targets[group.arn]
        targets.update({key: True for key in _keys(group, params) if key in targets})
        return {}

    def describe_target_health(self, params: Json) -> Json:
        group = self._group(params["TargetGroupArn"])
        health = {
            True: {"State": "draining", "Reason": "Target.DeregistrationInProgress"},
            False: {"State": "healthy"}
            if self._users(group.arn)
            else {"State": "unused", "Reason": "Target.NotInUse"},
        }
        return {
            "TargetHealthDescriptions": [
                {"Target": {"Id": target, "Port": port}, "TargetHealth": health[draining]}
                for (target, port), draining in self._targets[group.arn].items()
            ]
        }


def _keys(group: Any, params: Json) -> list[tuple[str, int]]:
    return [(target["Id"], target.get("Port", group.port)) for target in params["Targets"]]


def _check_probe(settings: Json) -> None:
    web, probe = settings.get("Protocol") in _HTTP, settings["HealthCheckProtocol"]
    if probe not in (_HTTP if web else (*_HTTP, "TCP")):
        raise AwsError("InvalidConfigurationRequest", f"Health checks over {probe} are not allowed")
    if probe == "TCP" and "HealthCheckPath" in settings:
        raise AwsError("InvalidConfigurationRequest", "A TCP health check has no path")
    if not settings.get("HealthCheckPath", "/").startswith("/"):
        raise AwsError("ValidationError", "The health check path must begin with '/'")
    port = settings.get("HealthCheckPort", "traffic-port")
    if port != "traffic-port" and not (port.isdigit() and int(port) in range(1, 65536)):
        raise AwsError("ValidationError", f"The health check port '{port}' is not valid")
    longest = settings["HealthCheckIntervalSeconds"] - (1 if web else 0)
    if settings["HealthCheckTimeoutSeconds"] > longest:
        raise AwsError("ValidationError", "Health check timeout must be smaller than the interval")
