"""The rules that both load balancer APIs enforce, and moto does not."""

import re
from typing import Any

from moto.elbv2.ssl_policies import SSL_POLICIES

from clouds.aws.backend import ACCOUNT_ID, REGION, Layer
from clouds.aws.query import AwsError, Json
from clouds.aws.security_groups import Ec2WithSecurityGroups

# The certificates that the account holds.
CERTIFICATE = f"arn:aws:acm:{REGION}:{ACCOUNT_ID}:certificate/11111111-1111-4111-8111-111111111111"
OTHER_CERTIFICATE = f"arn:aws:iam::{ACCOUNT_ID}:server-certificate/other"

_MAX_TAGS = 50
_MAX_SECURITY_GROUPS = 5


class BalancerLayer(Layer):
    def __init__(self, ec2: Ec2WithSecurityGroups) -> None:
        self._ec2 = ec2

    def _subnets(self, subnet_ids: list[str]) -> list[Any]:
        known = {subnet.id: subnet for subnet in self._ec2.state.describe_subnets()}
        if not subnet_ids:
            raise AwsError("ValidationError", "At least one subnet must be specified")
        if missing := set(subnet_ids) - set(known):
            raise AwsError("SubnetNotFound", f"The subnets {sorted(missing)} are not valid")
        subnets = [known[each] for each in subnet_ids]
        if len({subnet.availability_zone for subnet in subnets}) != len(subnets):
            raise AwsError("InvalidConfigurationRequest", "Only one subnet per zone is allowed")
        if len({subnet.vpc_id for subnet in subnets}) != 1:
            raise AwsError("InvalidSubnet", "The subnets are in different VPCs")
        return subnets

    def _check_groups(self, group_ids: list[str]) -> None:
        if len(group_ids) > _MAX_SECURITY_GROUPS:
            raise AwsError("InvalidConfigurationRequest", "At most 5 security groups are allowed")
        if not all(map(self._ec2.state.get_security_group_from_id, group_ids)):
            raise AwsError("InvalidSecurityGroup", "One or more security groups are invalid")

    def _check_running(self, instance_ids: list[str], code: str) -> None:
        running = {each.id for each in self._ec2.state.all_instances() if each.state == "running"}
        if others := set(instance_ids) - running:
            raise AwsError(code, f"The instances {sorted(others)} are not in a running state")


def check_name(name: str) -> None:
    if not re.fullmatch(r"(?!-|internal-)[A-Za-z0-9-]{1,32}(?<!-)", name):
        raise AwsError("ValidationError", f"The name '{name}' is not valid")


def check_certificate(arn: str | None, *, secure: bool) -> None:
    if secure != (arn is not None):
        raise AwsError("ValidationError", "A secure listener needs a certificate, and no other may")
    if arn not in (None, CERTIFICATE, OTHER_CERTIFICATE):
        raise AwsError("CertificateNotFound", f"Certificate '{arn}' not found")


def is_ssl_policy(name: str) -> bool:
    return name in SSL_POLICIES


def merged_tags(present: dict[str, str], added: list[Json]) -> dict[str, str]:
    new = {tag["Key"]: tag.get("Value", "") for tag in added}
    if len(new) != len(added):
        raise AwsError("DuplicateTagKeys", "A tag key was specified more than once")
    if len(present | new) > _MAX_TAGS:
        raise AwsError("TooManyTags", "At most 50 tags are allowed")
    return present | new
