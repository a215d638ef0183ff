"""Corrections to moto's Network and Application load balancers, and their listeners."""

import ipaddress
from typing import Any

from moto.elbv2.models import FakeAction

from clouds.aws.backend import REGION
from clouds.aws.balancer_rules import check_certificate, check_name, is_ssl_policy, merged_tags
from clouds.aws.query import AwsError, Json
from clouds.aws.security_groups import Ec2WithSecurityGroups
from clouds.aws.target_groups import TargetGroups

_MAX_LISTENERS = 50
_DEFAULT_SSL_POLICY = "ELBSecurityPolicy-2016-08"
# By type of load balancer and protocol of listener: the protocols of its target groups.
_FORWARDS = {
    "application": {"HTTP": {"HTTP", "HTTPS"}, "HTTPS": {"HTTP", "HTTPS"}},
    "network": {
        "TCP": {"TCP", "TCP_UDP"},
        "TLS": {"TCP", "TLS"},
        "UDP": {"UDP", "TCP_UDP"},
        "TCP_UDP": {"TCP_UDP"},
    },
}


class ElbV2(TargetGroups):
    def __init__(self, ec2: Ec2WithSecurityGroups) -> None:
        super().__init__(ec2)
        self._settings: dict[str, Json] = {}  # By ARN: what each load balancer was created with.

    def _balancer(self, params: Json) -> Any:
        balancer = self.state.load_balancers.get(params["LoadBalancerArn"])
        if balancer is None:
            raise AwsError("LoadBalancerNotFound", "The load balancer does not exist")
        return balancer

    def set_state(self, name: str, code: str) -> None:
        """Such as "failed" or "active_impaired"."""
        self.state.describe_load_balancers(None, [name])[0].state = code

    def create_load_balancer(self, params: Json) -> Json:
        settings = {"Type": "application", "Scheme": "internet-facing", **params}
        subnets = settings.pop("Subnets", [])
        settings.setdefault("SubnetMappings", [{"SubnetId": each} for each in subnets])
        tags = settings.pop("Tags", [])
        for arn, earlier in self._settings.items():
            if earlier["Name"] == settings["Name"]:
                if earlier != settings:
                    raise AwsError("DuplicateLoadBalancerName", "It exists with other settings")
                return self.describe_load_balancers({"LoadBalancerArns": [arn]})
        check_name(settings["Name"])
        merged_tags({}, tags)
        self._check_groups(settings.get("SecurityGroups", []))
        self._check_mappings(settings)

        arn = self.moto("CreateLoadBalancer", settings)["LoadBalancers"][0]["LoadBalancerArn"]
        balancer = self.state.load_balancers.pop(arn)
        label = f"{balancer.name}-{arn.rsplit('/', 1)[1]}"
        if balancer.type == "network":
            balancer.arn = arn.replace("/app/", "/net/")
            balancer.dns_name = f"{label}.elb.{REGION}.amazonaws.com"
        else:
            prefix = "internal-" if balancer.scheme == "internal" else ""
            balancer.dns_name = f"{prefix}{label}.{REGION}.elb.amazonaws.com"
            balancer.attrs["load_balancing.cross_zone.enabled"] = "true"
            balancer.attrs["idle_timeout.timeout_seconds"] = "60"
        balancer.attrs["access_logs.s3.enabled"] = "false"
        self.state.load_balancers[balancer.arn] = balancer
        self._settings[balancer.arn] = settings
        self._tag(balancer.arn, tags)
        reply = self.describe_load_balancers({"LoadBalancerArns": [balancer.arn]})
        reply["LoadBalancers"][0]["State"] = {"Code": "provisioning"}
        return reply

    def _check_mappings(self, settings: Json) -> None:
        mappings = settings["SubnetMappings"]
        subnets = self._subnets([each["SubnetId"] for each in mappings])
        network, internal = settings["Type"] == "network", settings["Scheme"] == "internal"
        if not network and len(subnets) == 1:
            raise AwsError("ValidationError", "At least two subnets in two zones are needed")
        allocations = {address.allocation_id for address in self._ec2.state.addresses}
        for mapping, subnet in zip(mappings, subnets, strict=True):
            if allocation := mapping.get("AllocationId"):
                if internal or not network:
                    raise AwsError("InvalidConfigurationRequest", "Elastic IPs are not supported")
                if allocation not in allocations:
                    raise AwsError("AllocationIdNotFound", f"'{allocation}' was not found")
            if address := mapping.get("PrivateIPv4Address"):
                if not (internal and network):
                    raise AwsError("ValidationError", "Only an internal NLB has private addresses")
                if address not in map(str, ipaddress.ip_network(subnet.cidr_block)):
                    raise AwsError("ValidationError", f"'{address}' is not in {subnet.id}")

    def describe_load_balancers(self, params: Json) -> Json:
        known = {each["Name"] for each in self._settings.values()}
        if not known.issuperset(params.get("Names", [])):
            raise AwsError("LoadBalancerNotFound", "One or more load balancers were not found")
        reply = self.moto("DescribeLoadBalancers", params | {"PageSize": 1_000_000})
        for balancer in reply["LoadBalancers"]:
            if not balancer["SecurityGroups"]:
                del balancer["SecurityGroups"]
            mappings = self._settings[balancer["LoadBalancerArn"]]["SubnetMappings"]
            by_subnet = {each["SubnetId"]: dict(each) for each in mappings}
            for zone in balancer["AvailabilityZones"]:
                address = by_subnet.get(zone["SubnetId"], {})
                address.pop("SubnetId", None)
                zone["LoadBalancerAddresses"] = [address] if address else []
        return reply

    def delete_load_balancer(self, params: Json) -> Json:
        balancer = self.state.load_balancers.get(params["LoadBalancerArn"])
        if balancer is None:
            return {}
        if balancer.attrs["deletion_protection.enabled"] == "true":
            raise AwsError("OperationNotPermitted", "Deletion protection is enabled")
        self._ec2.release_later(balancer.security_groups)
        for arn in self._groups_of(balancer):
            self._held[arn] = self._ec2.release_lag
        del self._settings[balancer.arn]
        return self.moto("DeleteLoadBalancer", params)

    def modify_load_balancer_attributes(self, params: Json) -> Json:
        balancer = self._balancer(params)
        wanted = balancer.attrs | {each["Key"]: each["Value"] for each in params["Attributes"]}
        if unknown := set(wanted) - set(balancer.attrs):
            raise AwsError("ValidationError", f"Attributes {sorted(unknown)} are not recognized")
        if wanted["access_logs.s3.enabled"] == "true" and not wanted["access_logs.s3.bucket"]:
            raise AwsError("ValidationError", "The value of 'access_logs.s3.bucket' is empty")
        if balancer.type != "network" and wanted["load_balancing.cross_zone.enabled"] != "true":
            raise AwsError("ValidationError", "An ALB always balances across zones")
        return self.moto("ModifyLoadBalancerAttributes", params)

    def set_security_groups(self, params: Json) -> Json:
        balancer = self._balancer(params)
        if balancer.type == "network" and not self._settings[balancer.arn].get("SecurityGroups"):
            raise AwsError("InvalidConfigurationRequest", "It was created with no security group")
        self._check_groups(params["SecurityGroups"])
        self._ec2.release_later(list({*balancer.security_groups} - {*params["SecurityGroups"]}))
        self.moto("SetSecurityGroups", params)
        return {"SecurityGroupIds": params["SecurityGroups"]}

    def set_subnets(self, params: Json) -> Json:
        mapped = [each["SubnetId"] for each in params.get("SubnetMappings", [])]
        self._subnets(params.get("Subnets", mapped))
        return self.moto("SetSubnets", params)

    def create_listener(self, params: Json) -> Json:
        balancer = self._balancer(params)
        wanted = self._checked(balancer, params)
        for listener in balancer.listeners.values():
            if listener.port == wanted["Port"]:
                if _settings_of(listener) != wanted:
                    raise AwsError("DuplicateListener", "The port has a listener that differs")
                return self.describe_listeners({"ListenerArns": [listener.arn]})
        if len(balancer.listeners) >= _MAX_LISTENERS:
            raise AwsError("TooManyListeners", "At most 50 listeners are allowed")
        merged_tags({}, params.get("Tags", []))
        bare: Json = wanted | {"LoadBalancerArn": balancer.arn, "Certificates": []}
        arn = self.moto("CreateListener", bare)["Listeners"][0]["ListenerArn"]
        self._tag(arn, params.get("Tags", []))
        return self._configure(balancer.listeners[arn], wanted)

    def modify_listener(self, params: Json) -> Json:
        (listener,) = self.state.describe_listeners(None, [params["ListenerArn"]])
        balancer = self.state.load_balancers[listener.load_balancer_arn]
        present = _settings_of(listener)
        if params.get("Protocol", listener.protocol) not in ("HTTPS", "TLS"):
            present.update(Certificates=[], SslPolicy=None)
        wanted = self._checked(balancer, present | params)
        others = [each for each in balancer.listeners.values() if each is not listener]
        if any(each.port == wanted["Port"] for each in others):
            raise AwsError("DuplicateListener", "The port has a listener")
        return self._configure(listener, wanted)

    def describe_listeners(self, params: Json) -> Json:
        reply = self.moto("DescribeListeners", params)
        for listener in reply["Listeners"]:
            for action in listener["DefaultActions"]:
                if arn := action.get("TargetGroupArn"):
                    action["ForwardConfig"] = {"TargetGroups": [{"TargetGroupArn": arn}]}
        return reply

    def _checked(self, balancer: Any, params: Json) -> Json:
        """A listener's settings with the defaults filled in, once they pass AWS's rules."""
        protocol, forwards = params["Protocol"], _FORWARDS[balancer.type]
        if protocol not in forwards:
            raise AwsError("ValidationError", f"The protocol must be one of {sorted(forwards)}")
        secure = protocol in ("HTTPS", "TLS")
        certificates = params.get("Certificates", [])
        check_certificate(
            certificates[0]["CertificateArn"] if certificates else None, secure=secure
        )
        policy = params.get("SslPolicy") or (_DEFAULT_SSL_POLICY if secure else None)
        if policy and not secure:
            raise AwsError("ValidationError", f"A {protocol} listener takes no SSL policy")
        if policy and not is_ssl_policy(policy):
            raise AwsError("SSLPolicyNotFound", f"SSL policy '{policy}' not found")

        (action,) = params["DefaultActions"]
        if action["Type"] == "forward":
            named = action.get("ForwardConfig", {}).get("TargetGroups", [action])
            group = self._group(named[0]["TargetGroupArn"])
            if group.protocol not in forwards[protocol]:
                raise AwsError("IncompatibleProtocols", f"{protocol} cannot use {group.protocol}")
            if set(self._users(group.arn)) - {balancer.arn}:
                raise AwsError("TargetGroupAssociationLimit", "Another load balancer uses it")
            action = {"Type": "forward", "TargetGroupArn": group.arn}
        return {
            "Port": params["Port"],
            "Protocol": protocol,
            "Certificates": certificates,
            "SslPolicy": policy,
            "DefaultActions": [action],
        }

    def _configure(self, listener: Any, wanted: Json) -> Json:
        listener.port, listener.protocol = wanted["Port"], wanted["Protocol"]
        listener.ssl_policy = wanted["SslPolicy"]
        listener.certificates = [each["CertificateArn"] for each in wanted["Certificates"]]
        listener.default_actions[:] = map(FakeAction, wanted["DefaultActions"])
        return self.describe_listeners({"ListenerArns": [listener.arn]})


def _settings_of(listener: Any) -> Json:
    return {
        "Port": listener.port,
        "Protocol": listener.protocol,
        "Certificates": [{"CertificateArn": arn} for arn in listener.certificates],
        "SslPolicy": listener.ssl_policy,
        "DefaultActions": [action.data for action in listener.default_actions],
    }
