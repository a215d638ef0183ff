"""Corrections to moto's Classic load balancers."""

import re
from typing import Any

from moto.elb.models import FakeBackend, FakeListener

from clouds.aws.backend import REGION
from clouds.aws.balancer_rules import (
    BalancerLayer,
    check_certificate,
    check_name,
    is_ssl_policy,
    merged_tags,
)
from clouds.aws.query import AwsError, Json

_SECURE = ("HTTPS", "SSL")
_FAMILIES = ({"HTTP", "HTTPS"}, {"TCP", "SSL"})
_DEFAULT_SSL_POLICY = "ELBSecurityPolicy-2016-08"


class _Listener(FakeListener):
    """moto's own reports the front protocol as the instance's."""

    instance_protocol = ""

    def __init__(self, wanted: Json) -> None:
        front, certificate = wanted["Protocol"].upper(), wanted.get("SSLCertificateId")
        super().__init__(wanted["LoadBalancerPort"], wanted["InstancePort"], front, certificate)
        default = "HTTP" if front.startswith("HTTP") else "TCP"
        self.instance_protocol = wanted.get("InstanceProtocol", default).upper()
        if not any({front, self.instance_protocol} <= family for family in _FAMILIES):
            raise AwsError("ValidationError", f"Cannot forward {front} to {self.instance_protocol}")
        check_certificate(certificate, secure=front in _SECURE)
        self.settings = (front, self.instance_protocol, self.instance_port)
        self.policy_names = [_DEFAULT_SSL_POLICY] if front in _SECURE else []


class Elb(BalancerLayer):
    service = "elb"

    def call(self, action: str, params: Json) -> Json:
        if "LoadBalancerName" in params and action not in (
            "CreateLoadBalancer",
            "DeleteLoadBalancer",
        ):
            self._balancer(params)
        return super().call(action, params)

    def _balancer(self, params: Json) -> Any:
        balancer = self.state.load_balancers.get(params["LoadBalancerName"])
        if balancer is None:
            raise AwsError("LoadBalancerNotFound", "There is no ACTIVE Load Balancer of that name")
        return balancer

    def create_load_balancer(self, params: Json) -> Json:
        name = params["LoadBalancerName"]
        check_name(name)
        self._subnets(params.get("Subnets", []))
        self._check_groups(params.get("SecurityGroups", []))
        tags = merged_tags({}, params.get("Tags", []))
        self._new_listeners([], params["Listeners"])
        first_port = params["Listeners"][0]["InstancePort"]
        placeholder = {"Protocol": "TCP", "LoadBalancerPort": 1, "InstancePort": 1}
        self.moto("CreateLoadBalancer", params | {"Tags": [], "Listeners": [placeholder]})

        balancer = self._balancer(params)
        balancer.tags, balancer.listeners, balancer.backends = tags, [], []
        prefix = "internal-" if balancer.scheme == "internal" else ""
        balancer.dns_name = f"{prefix}{name}-1234567890.{REGION}.elb.amazonaws.com"
        balancer.attributes["connection_draining"]["timeout"] = 300
        balancer.attributes["additional_attributes"] = [
            ("elb.http.desyncmitigationmode", "defensive")
        ]
        self.create_load_balancer_listeners(params)
        self.state.configure_health_check(name, 5, 10, 2, 30, f"TCP:{first_port}")
        return {"DNSName": balancer.dns_name}

    def delete_load_balancer(self, params: Json) -> Json:
        if balancer := self.state.load_balancers.get(params["LoadBalancerName"]):
            self._ec2.release_later(balancer.security_groups)
        return self.moto("DeleteLoadBalancer", params)

    def describe_load_balancers(self, params: Json) -> Json:
        reply = self.moto("DescribeLoadBalancers", params | {"PageSize": 1_000_000})
        for balancer in reply["LoadBalancerDescriptions"]:
            subnets = self._subnets(balancer["Subnets"])
            balancer["AvailabilityZones"] = [subnet.availability_zone for subnet in subnets]
            if group := self._ec2.state.get_security_group_from_id(balancer["SecurityGroups"][0]):
                balancer["SourceSecurityGroup"]["GroupName"] = group.name
        return reply

    @staticmethod
    def _new_listeners(present: list[Any], wanted: list[Json]) -> list[Any]:
        if not wanted:
            raise AwsError("ValidationError", "Listeners cannot be empty")
        by_port = {listener.load_balancer_port: listener for listener in present}
        for new in map(_Listener, wanted):
            old = by_port.setdefault(new.load_balancer_port, new)
            if (old.settings, old.ssl_certificate_id) != (new.settings, new.ssl_certificate_id):
                raise AwsError("DuplicateListener", "The port has a listener that differs")
        return list(by_port.values())

    def create_load_balancer_listeners(self, params: Json) -> Json:
        balancer = self._balancer(params)
        balancer.listeners = self._new_listeners(balancer.listeners, params["Listeners"])
        if any(listener.protocol in _SECURE for listener in balancer.listeners):
            reference = {
                "AttributeName": "Reference-Security-Policy",
                "AttributeValue": _DEFAULT_SSL_POLICY,
            }
            self.state.create_load_balancer_policy(
                balancer.name, _DEFAULT_SSL_POLICY, "SSLNegotiationPolicyType", [reference]
            )
        return {}

    def delete_load_balancer_listeners(self, params: Json) -> Json:
        # Given several ports at once, moto multiplies the listeners.
        for port in params["LoadBalancerPorts"]:
            self.moto("DeleteLoadBalancerListeners", params | {"LoadBalancerPorts": [port]})
        return {}

    def _listener(self, params: Json) -> Any:
        for listener in self._balancer(params).listeners:
            if listener.load_balancer_port == params["LoadBalancerPort"]:
                return listener
        raise AwsError("ListenerNotFound", "The load balancer has no listener on that port")

    def set_load_balancer_listener_ssl_certificate(self, params: Json) -> Json:
        listener = self._listener(params)
        check_certificate(params["SSLCertificateId"], secure=listener.protocol in _SECURE)
        listener.ssl_certificate_id = params["SSLCertificateId"]
        return {}

    def create_load_balancer_policy(self, params: Json) -> Json:
        attributes = params.get("PolicyAttributes", [])
        for each in attributes:
            is_reference = each["AttributeName"] == "Reference-Security-Policy"
            if is_reference and not is_ssl_policy(each["AttributeValue"]):
                raise AwsError("InvalidConfigurationRequest", "No such predefined policy")
        # Repeating a policy exactly succeeds: cloud-provider-aws does so on every sync.
        for policy in self._balancer(params).policies:
            same = policy.policy_attribute_descriptions == attributes
            if policy.policy_name == params["PolicyName"] and not same:
                raise AwsError("DuplicatePolicyName", "A policy of that name already exists")
        return self.moto("CreateLoadBalancerPolicy", params)

    def _check_policies(self, params: Json) -> None:
        known = {policy.policy_name for policy in self._balancer(params).policies}
        if not known.issuperset(params["PolicyNames"]):
            raise AwsError("PolicyNotFound", "There is no policy of that name")

    def set_load_balancer_policies_of_listener(self, params: Json) -> Json:
        self._check_policies(params)
        self._listener(params)
        return self.moto("SetLoadBalancerPoliciesOfListener", params)

    def set_load_balancer_policies_for_backend_server(self, params: Json) -> Json:
        self._check_policies(params)
        backends = self._balancer(params).backends
        if all(each.instance_port != params["InstancePort"] for each in backends):
            backends.append(FakeBackend(params["InstancePort"]))
        return self.moto("SetLoadBalancerPoliciesForBackendServer", params)

    def configure_health_check(self, params: Json) -> Json:
        check = params["HealthCheck"]
        if not re.fullmatch(r"(?i)(TCP|SSL):[1-9]\d*|HTTPS?:[1-9]\d*/\S*", check["Target"]):
            raise AwsError("ValidationError", f"The target '{check['Target']}' is not valid")
        if check["Timeout"] >= check["Interval"]:
            raise AwsError("ValidationError", "HealthCheck timeout must be less than interval")
        # The protocol is stored as it was written, in any letter case.
        self.moto("ConfigureHealthCheck", params | {"HealthCheck": check | {"Target": "TCP:1"}})
        self._balancer(params).health_check.target = check["Target"]
        return {"HealthCheck": check}

    def modify_load_balancer_attributes(self, params: Json) -> Json:
        attributes = dict(params["LoadBalancerAttributes"])
        if log := attributes.get("AccessLog"):
            if log["Enabled"] and not log.get("S3BucketName"):
                raise AwsError("ValidationError", "The access log needs a bucket")
            if log.get("EmitInterval", 60) not in (5, 60):
                raise AwsError("ValidationError", "The emit interval must be 5 or 60")
            if log["Enabled"]:
                attributes["AccessLog"] = {"EmitInterval": 60} | log
        if draining := attributes.get("ConnectionDraining"):
            timeout = draining.get("Timeout", 300)
            attributes["ConnectionDraining"] = {"enabled": draining["Enabled"], "timeout": timeout}
        change = params | {"LoadBalancerAttributes": attributes}
        additional = list(self._balancer(params).attributes["additional_attributes"])
        reply = self.moto("ModifyLoadBalancerAttributes", change)
        if "AdditionalAttributes" not in attributes:
            self._balancer(params).attributes["additional_attributes"] = additional
        return reply

    def attach_load_balancer_to_subnets(self, params: Json) -> Json:
        self._subnets(list({*self._balancer(params).subnets, *params["Subnets"]}))
        return self.moto("AttachLoadBalancerToSubnets", params)

    def detach_load_balancer_from_subnets(self, params: Json) -> Json:
        if set(self._balancer(params).subnets) <= set(params["Subnets"]):
            raise AwsError("InvalidConfigurationRequest", "The last subnet cannot be detached")
        return self.moto("DetachLoadBalancerFromSubnets", params)

    def apply_security_groups_to_load_balancer(self, params: Json) -> Json:
        if not params["SecurityGroups"]:
            raise AwsError("ValidationError", "At least one security group is needed")
        self._check_groups(params["SecurityGroups"])
        dropped = set(self._balancer(params).security_groups) - set(params["SecurityGroups"])
        self._ec2.release_later(list(dropped))
        return self.moto("ApplySecurityGroupsToLoadBalancer", params)

    def register_instances_with_load_balancer(self, params: Json) -> Json:
        ids = [each["InstanceId"] for each in params["Instances"]]
        self._check_running(ids, "InvalidInstance")
        self.moto("RegisterInstancesWithLoadBalancer", params)
        return {"Instances": self._balancer(params).instances}

    def deregister_instances_from_load_balancer(self, params: Json) -> Json:
        self.moto("DeregisterInstancesFromLoadBalancer", params)
        return {"Instances": self._balancer(params).instances}

    def add_tags(self, params: Json) -> Json:
        for name in params["LoadBalancerNames"]:
            balancer = self._balancer({"LoadBalancerName": name})
            balancer.tags = merged_tags(balancer.tags, params["Tags"])
        return {}
