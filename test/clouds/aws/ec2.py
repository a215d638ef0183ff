"""Corrections to moto's instances, network interfaces, tags and routes."""

import contextlib
import ipaddress
import re
from typing import Any

from clouds.aws.backend import ACCOUNT_ID, Layer
from clouds.aws.query import AwsError, Json

_STATE_CODES = {
    "pending": 0,
    "running": 16,
    "shutting-down": 32,
    "terminated": 48,
    "stopping": 64,
    "stopped": 80,
}
_MAX_FILTER_VALUES = 200
_MAX_TOPOLOGY_IDS = 100
_UNPAGED = 1_000_000


class Ec2(Layer):
    service = "ec2"

    def __init__(self) -> None:
        self.topology: dict[str, list[str]] = {}  # Network nodes by instance id, the top one first.
        self.zone_types: dict[str, str] = {}  # By zone name, for those that are not ordinary.
        self.max_routes = 500

    def call(self, action: str, params: Json) -> Json:
        values = sum(len(each.get("Values", [])) for each in params.get("Filters", []))
        if values > _MAX_FILTER_VALUES:
            raise AwsError("FilterLimitExceeded", "At most 200 filter values are allowed")
        return super().call(action, params)

    def instance(self, instance_id: str) -> Any:
        """moto's object, or None."""
        return self.state.get_instance_by_id(instance_id)

    def set_state(self, instance_id: str, name: str) -> None:
        """Also reaches the states that moto skips, such as "stopping"."""
        instance = self.instance(instance_id)
        if name == "terminated":
            instance.terminate()
        instance._state.name, instance._state.code = name, _STATE_CODES[name]

    def forget(self, instance_id: str) -> None:
        """Stops listing an instance, as EC2 does a while after its end."""
        self.set_state(instance_id, "terminated")
        for reservation in self.state.reservations.values():
            reservation.instances = [i for i in reservation.instances if i.id != instance_id]

    def describe_instances(self, params: Json) -> Json:
        for instance_id in params.get("InstanceIds", []):
            if not re.fullmatch(r"i-([0-9a-f]{8}|[0-9a-f]{17})", instance_id):
                raise AwsError("InvalidInstanceID.Malformed", f'Invalid id: "{instance_id}"')
        reply = self.moto("DescribeInstances", params | {"MaxResults": _UNPAGED})
        # One instance to a reservation, since a page is counted in instances.
        return {
            "Reservations": [
                reservation | {"Instances": [_as_listed(instance)]}
                for reservation in reply["Reservations"]
                for instance in reservation["Instances"]
            ]
        }

    def describe_instance_topology(self, params: Json) -> Json:
        ids = params.get("InstanceIds", list(self.topology))
        if len(params.get("InstanceIds", [])) > _MAX_TOPOLOGY_IDS:
            raise AwsError("InvalidParameterValue", "At most 100 instance ids are allowed")
        return {
            "Instances": [
                {
                    "InstanceId": each,
                    "InstanceType": self.instance(each).instance_type,
                    "NetworkNodes": self.topology[each],
                }
                for each in ids
                if each in self.topology
            ]
        }

    def describe_availability_zones(self, params: Json) -> Json:
        reply = self.moto("DescribeAvailabilityZones", params)
        for zone in reply["AvailabilityZones"]:
            zone["ZoneType"] = self.zone_types.get(zone["ZoneName"], "availability-zone")
        return reply

    def describe_network_interfaces(self, params: Json) -> Json:
        filters = {each["Name"]: each["Values"] for each in params.get("Filters", [])}
        statuses = filters.pop("attachment.status", None)
        addresses = filters.pop("addresses.private-ip-address", None)
        rest = [{"Name": name, "Values": values} for name, values in filters.items()]
        found = self.moto("DescribeNetworkInterfaces", params | {"Filters": rest})
        for eni in found["NetworkInterfaces"]:
            self._keep_own_groups(eni)
        return {
            "NetworkInterfaces": [
                eni
                for eni in found["NetworkInterfaces"]
                if statuses is None or eni.get("Attachment", {}).get("Status") in statuses
                if addresses is None
                or any(each["PrivateIpAddress"] in addresses for each in eni["PrivateIpAddresses"])
            ]
        }

    def _keep_own_groups(self, eni: Json) -> None:
        """moto gives every interface of an instance the groups of the first as well."""
        if eni.get("Attachment", {}).get("DeviceIndex"):
            own = self.state.get_network_interface(eni["NetworkInterfaceId"])._group_set
            if own:
                eni["Groups"] = [{"GroupId": each.id, "GroupName": each.name} for each in own]

    def modify_instance_attribute(self, params: Json) -> Json:
        if "SourceDestCheck" in params:
            eni = self._only_interface(params["InstanceId"])
            eni.source_dest_check = params["SourceDestCheck"]["Value"]
        return self.moto("ModifyInstanceAttribute", params)

    def modify_network_interface_attribute(self, params: Json) -> Json:
        reply = self.moto("ModifyNetworkInterfaceAttribute", params)
        eni = self.state.get_network_interface(params["NetworkInterfaceId"])
        if "SourceDestCheck" in params and eni.instance and eni.instance.nics[0] is eni:
            eni.instance.source_dest_check = params["SourceDestCheck"]["Value"]
        return reply

    def create_tags(self, params: Json) -> Json:
        for resource in params["Resources"]:
            if resource.startswith("i-") and not self.instance(resource):
                raise AwsError("InvalidInstanceID.NotFound", f"{resource} does not exist")
            if resource.startswith("sg-") and not self.state.get_security_group_from_id(resource):
                raise AwsError("InvalidGroup.NotFound", f"{resource} does not exist")
        return self.moto("CreateTags", params)

    def create_route(self, params: Json) -> Json:
        self._check_route(params)
        routes = self.state.get_route_table(params["RouteTableId"]).routes
        if sum(not route.local for route in routes) >= self.max_routes:
            raise AwsError("RouteLimitExceeded", "The route table is full")
        return self.moto("CreateRoute", params)

    def replace_route(self, params: Json) -> Json:
        self._check_route(params)
        self.moto("DeleteRoute", params)
        self.moto("CreateRoute", params)
        return {}

    def describe_route_tables(self, params: Json) -> Json:
        reply = self.moto("DescribeRouteTables", params)
        instances = {instance.id: instance for instance in self.state.all_instances()}
        for table in reply["RouteTables"]:
            for route in table["Routes"]:
                if "InstanceId" in route or "NetworkInterfaceId" in route:
                    self._resolve_target(route, instances)
        return reply

    def _resolve_target(self, route: Json, instances: Json) -> None:
        """EC2 reports both the instance and its interface, and whether they still forward."""
        eni = self.state.enis.get(route.get("NetworkInterfaceId"))
        instance = eni.instance if eni else instances.get(route.pop("InstanceId", None))
        route.setdefault("NetworkInterfaceId", instance.nics[0].id if instance else "eni-0dead000")
        if instance and instance.state != "terminated":
            route.update(InstanceId=instance.id, InstanceOwnerId=ACCOUNT_ID)
        if not instance or instance.state != "running":
            route["State"] = "blackhole"

    def _check_route(self, params: Json) -> None:
        for key, version in (("DestinationCidrBlock", 4), ("DestinationIpv6CidrBlock", 6)):
            if key in params and cidr_version(params[key]) != version:
                raise AwsError("InvalidParameterValue", f"{params[key]} is not valid for {key}")
        if "InstanceId" in params:
            self._only_interface(params["InstanceId"])
            if self.instance(params["InstanceId"]).state != "running":
                raise AwsError("IncorrectInstanceState", "The instance is not running")

    def _only_interface(self, instance_id: str) -> Any:
        instance = self.instance(instance_id)
        if instance is None:
            raise AwsError("InvalidInstanceID.NotFound", f"{instance_id} does not exist")
        if len(instance.nics) != 1:
            raise AwsError("InvalidInstanceID", f"{instance_id} has multiple interfaces attached")
        return instance.nics[0]


def cidr_version(text: str) -> int | None:
    """4 or 6, or None for what is no CIDR."""
    with contextlib.suppress(ValueError):
        return ipaddress.ip_network(text, strict=False).version if "/" in text else None
    return None


def _as_listed(instance: Json) -> Json:
    """A terminated instance has lost its network."""
    if instance["State"]["Name"] != "terminated":
        return instance
    lost = ("PrivateIpAddress", "PublicIpAddress", "SubnetId", "VpcId")
    kept = {key: value for key, value in instance.items() if key not in lost}
    return kept | {
        "NetworkInterfaces": [],
        "SecurityGroups": [],
        "PrivateDnsName": "",
        "PublicDnsName": "",
    }
