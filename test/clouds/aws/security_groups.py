"""Corrections to moto's security groups: calls are atomic, and a group in use stays."""

import re
from collections import Counter
from typing import Any, NamedTuple

from clouds.aws import backend
from clouds.aws.ec2 import Ec2, cidr_version
from clouds.aws.query import AwsError, Json

_MAX_RULES = 60
_DESCRIPTION = re.compile(r"[a-zA-Z0-9 ._\-:/()#,@\[\]+=&;{}!$*]{0,255}")


class Rule(NamedTuple):
    """One source of one permission. Protocol "-1" has no ports."""

    protocol: str
    from_port: int | None
    to_port: int | None
    source: str  # A CIDR or a group.
    description: str = ""

    def permission(self) -> Json:
        permission: Json = {"IpProtocol": self.protocol}
        if self.protocol != "-1":
            permission.update(FromPort=self.from_port, ToPort=self.to_port)
        sources, key = _SOURCES[cidr_version(self.source)]
        described = {"Description": self.description} if self.description else {}
        return permission | {sources: [{key: self.source} | described]}


_SOURCES = {
    4: ("IpRanges", "CidrIp"),
    6: ("Ipv6Ranges", "CidrIpv6"),
    None: ("UserIdGroupPairs", "GroupId"),
}


def split(permissions: list[Json]) -> list[Rule]:
    rules = []
    for permission in permissions:
        protocol = permission["IpProtocol"]
        ports = [None if protocol == "-1" else permission.get(k) for k in ("FromPort", "ToPort")]
        for version, (sources, key) in _SOURCES.items():
            for source in permission.get(sources, []):
                if cidr_version(source[key]) != version:
                    raise AwsError("InvalidParameterValue", f"{source[key]} is not a valid {key}")
                description = source.get("Description", "")
                rules.append(Rule(protocol, ports[0], ports[1], source[key], description))
    return rules


def _identity(stored: Any) -> tuple[Any, ...]:
    """A rule of moto's, as the first four fields of Rule: the description does not count."""
    sources = stored.ip_range | stored.source_group
    source = sources.get("CidrIp") or sources.get("CidrIpv6") or sources.get("GroupId")
    return stored.ip_protocol, stored.from_port, stored.to_port, source


class Ec2WithSecurityGroups(Ec2):
    def __init__(self) -> None:
        super().__init__()
        # A deleted load balancer's interfaces hold its groups for a while: for this many tries.
        self.release_lag = 1
        self._held: Counter[str] = Counter()

    def release_later(self, group_ids: list[str]) -> None:
        for group_id in group_ids:
            self._held[group_id] = self.release_lag

    def create_security_group(self, params: Json) -> Json:
        if not _DESCRIPTION.fullmatch(params["Description"]):
            raise AwsError("InvalidParameterValue", "Invalid security group description")
        return self.moto("CreateSecurityGroup", params)

    def authorize_security_group_ingress(self, params: Json) -> Json:
        group, rules = self._group(params["GroupId"]), self._requested(params)
        present = {_identity(stored) for stored in group.ingress_rules}
        for rule in rules:
            if rule.source.startswith("sg-"):
                self._group(rule.source)
            if rule[:4] in present:
                raise AwsError("InvalidPermission.Duplicate", f"The rule {rule} already exists")
        if len(present) + len(rules) > _MAX_RULES:
            raise AwsError("RulesPerSecurityGroupLimitExceeded", "The group has too many rules")
        for rule in rules:
            # moto takes a rule from a group for the duplicate of any rule on the same ports.
            others, group.ingress_rules = group.ingress_rules, []
            one = {"GroupId": group.id, "IpPermissions": [rule.permission()]}
            self.moto("AuthorizeSecurityGroupIngress", one)
            group.ingress_rules = others + group.ingress_rules
        return {"Return": True}

    def revoke_security_group_ingress(self, params: Json) -> Json:
        group = self._group(params["GroupId"])
        unwanted = {rule[:4] for rule in self._requested(params)}
        kept = [stored for stored in group.ingress_rules if _identity(stored) not in unwanted]
        if len(kept) + len(unwanted) != len(group.ingress_rules):
            raise AwsError("InvalidPermission.NotFound", "The rule does not exist in this group")
        group.ingress_rules = kept
        return {"Return": True}

    def delete_security_group(self, params: Json) -> Json:
        group_id = self._group(params["GroupId"]).id
        held = self._held[group_id] > 0
        self._held[group_id] -= 1
        if held or group_id in self._groups_in_use():
            raise AwsError("DependencyViolation", f"resource {group_id} has a dependent object")
        return self.moto("DeleteSecurityGroup", params)

    def _groups_in_use(self) -> set[str]:
        used = {group.id for eni in self.state.enis.values() for group in eni.group_set}
        for service in ("elb", "elbv2"):
            for balancer in backend.state(service).load_balancers.values():
                used.update(balancer.security_groups)
        for group in self.state.describe_security_groups():
            used.update({_identity(stored)[3] for stored in group.ingress_rules} - {group.id})
        return used

    def _group(self, group_id: str) -> Any:
        group = self.state.get_security_group_from_id(group_id)
        if group is None:
            raise AwsError("InvalidGroup.NotFound", f"The group '{group_id}' does not exist")
        return group

    @staticmethod
    def _requested(params: Json) -> list[Rule]:
        rules = split(params.get("IpPermissions", []))
        if not rules:
            raise AwsError("MissingParameter", "No permission with a source was given")
        if len({rule[:4] for rule in rules}) != len(rules):
            raise AwsError("InvalidParameterValue", "The same permission must not appear twice")
        for rule in rules:
            if rule.protocol not in ("-1", "tcp", "udp", "icmp", "icmpv6"):
                raise AwsError("InvalidParameterValue", f"Invalid protocol '{rule.protocol}'")
            if rule.protocol != "-1" and None in (rule.from_port, rule.to_port):
                raise AwsError("InvalidParameterValue", "Both ports must be given")
            if not _DESCRIPTION.fullmatch(rule.description):
                raise AwsError("InvalidParameterValue", "Invalid rule description")
        return rules
