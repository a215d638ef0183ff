"""Classic load balancers, and the rules for backends and tags that all three kinds share."""

import json
import re

from clouds.alibaba.account import Account, tag_list, tags_of, without
from clouds.alibaba.wire import Item, require

_LISTENER_TOP = {"AclId", "AclStatus", "AclType", "Bandwidth", "Description", "Scheduler", "Status"}
_LISTENER_TOP |= {"ListenerPort", "ListenerProtocol", "LoadBalancerId", "VServerGroupId"}
_CHECKS = {"HealthCheckInterval": 2, "HealthyThreshold": 3, "UnhealthyThreshold": 3}
_LAYER_4 = {"HealthCheckSwitch": "on", "ConnectionDrain": "off", "ProxyProtocolV2Enabled": False}
_LAYER_7 = {"IdleTimeout": 15, "RequestTimeout": 60, "XForwardedFor_proto": "off"}
_DEFAULTS: dict[str, Item] = {
    "tcp": _CHECKS | _LAYER_4 | {"HealthCheckType": "tcp", "PersistenceTimeout": 0},
    "udp": _CHECKS | _LAYER_4,
    "http": _LAYER_7 | {"ListenerForward": "off"},
    "https": _LAYER_7 | {"EnableHttp2": "on"},
}


class Classic(Account):
    def __init__(self) -> None:
        super().__init__()
        # When each expires, in milliseconds.
        self.certificates = {"cert-1": 2**42, "cert-2": 2**42, "cert-expired": 1}
        self.server_quota = 200

    def balancer(self, request: Item) -> Item:
        name = request["LoadBalancerId"]
        code = "InvalidLoadBalancerId.NotFound"
        require(
            name in self.balancers, "ResourceNotFound.loadBalancer" if name[1:3] == "lb" else code
        )
        return self.balancers[name]

    def group(self, request: Item) -> Item:
        name = request.get("VServerGroupId") or request["ServerGroupId"]
        require(name in self.groups, "ResourceNotFound.serverGroup")
        return self.groups[name]

    def listeners_of(self, balancer: str) -> list[Item]:
        return [each for each in self.listeners.values() if each["LoadBalancerId"] == balancer]

    def remove_balancer(self, name: str) -> None:
        del self.balancers[name]
        for kind in (self.listeners, self.groups):
            for key in [key for key, each in kind.items() if each.get("LoadBalancerId") == name]:
                del kind[key]

    def change_servers(self, group: Item, servers: list[Item], verb: str, most: int = 40) -> None:
        require(len(servers) <= most, "InvalidParameter.Servers")
        held = dict(group["servers"])
        interfaces = {each.eni: [*each.pods, each.ipv6] for each in self.instances.values()}
        for server in servers:
            kind = (server.get("Type") or server["ServerType"]).lower()
            key = f"{server.get('ServerIp') or server['ServerId']}:{server['Port']}"
            require(0 <= server.get("Weight", 0) <= 100, "InvalidWeight.Malformed")
            require((key in held) != (verb == "add"), f"InvalidParameter.Cannot{verb.title()}")
            if verb == "add":
                require(
                    (kind == "ip") == (group.get("ServerGroupType") == "Ip"), "Mismatch.ServerType"
                )
                on_interface = server.get("ServerIp") in interfaces.get(server["ServerId"], [])
                known = {
                    "ecs": server["ServerId"] in self.instances,
                    "eni": on_interface,
                    "ip": True,
                }
                require(known[kind], "InvalidServerId.NotExist")
            held[key] = server
            if verb == "remove":
                del held[key]
        require(len(held) <= self.server_quota, "InstanceBackendServerNumberOverLimit")
        group["servers"] = held

    def _tags(self, request: Item) -> dict[str, str]:
        kind = self.groups if request["ResourceType"] == "servergroup" else self.balancers
        require(request["ResourceId"][0] in kind, "InvalidResourceId.NotFound")
        tags: dict[str, str] = kind[request["ResourceId"][0]]["tags"]
        return tags

    def slb_ListTagResources(self, request: Item) -> Item:
        return self.page(request, tag_list(self._tags(request), "Tag"), "TagResources.TagResource")

    def slb_TagResources(self, request: Item) -> None:
        self._tags(request).update(tags_of(request))

    def slb_UntagResources(self, request: Item) -> None:
        for key in request["TagKey"]:
            require(not key.startswith("acs:"), "InvalidTagKey.Malformed")
            self._tags(request).pop(key, None)

    def slb_CreateLoadBalancer(self, request: Item) -> Item:
        vswitch = request.get("VSwitchId")
        require(not vswitch or self.free_addresses[vswitch], "VSwitchAvailableIpNotExist")
        name = self.new_id("lb", sorted(tags_of(request).items()), self.balancers)
        self.balancers[name] = {
            "LoadBalancerId": name,
            "LoadBalancerStatus": "active",
            "Address": f"47.{int(name[3:5], 16)}.{int(name[5:7], 16)}.{len(name)}",
            "AddressType": "internet",
            "AddressIPVersion": "ipv4",
            "NetworkType": "vpc" if vswitch else "classic",
            "InternetChargeType": "paybytraffic",
            "InstanceChargeType": "PayBySpec",
            "DeleteProtection": "off",
            "ModificationProtectionStatus": "NonProtection",
            "tags": tags_of(request),
        } | without(request)
        return {"LoadBalancerId": name}

    def slb_DescribeLoadBalancers(self, request: Item) -> Item:
        tags = {(tag["TagKey"], tag["TagValue"]) for tag in json.loads(request.get("Tags", "[]"))}
        found = [
            {"LoadBalancerId": name}
            for name, each in self.balancers.items()
            if name.startswith("lb-") and (not tags or tags & each["tags"].items())
            if request.get("LoadBalancerName") in (None, each["LoadBalancerName"])
        ]
        return self.page(request, found, "LoadBalancers.LoadBalancer")

    def slb_DescribeLoadBalancerAttribute(self, request: Item) -> Item:
        return without(self.balancer(request))

    def _set(self, request: Item) -> None:
        self.balancer(request).update(without(request))

    slb_SetLoadBalancerName = slb_SetLoadBalancerDeleteProtection = _set
    slb_SetLoadBalancerModificationProtection = slb_ModifyLoadBalancerInternetSpec = _set
    slb_ModifyLoadBalancerInstanceChargeType = _set

    def slb_ModifyLoadBalancerInstanceSpec(self, request: Item) -> None:
        require(self.balancer(request)["InstanceChargeType"] == "PayBySpec", "Operation.NotAllowed")
        self._set(request)

    def slb_DeleteLoadBalancer(self, request: Item) -> None:
        require(
            self.balancer(request)["DeleteProtection"] == "off", "OperationDenied.DeleteProtection"
        )
        self.remove_balancer(request["LoadBalancerId"])

    def slb_CreateVServerGroup(self, request: Item) -> Item:
        self.balancer(request)
        name = self.new_id("rsp", sorted(without(request).items()), self.groups)
        self.groups[name] = without(request) | {"VServerGroupId": name, "servers": {}}
        return {"VServerGroupId": name}

    def slb_DescribeVServerGroups(self, request: Item) -> Item:
        name = self.balancer(request)["LoadBalancerId"]
        mine = [each for each in self.groups.values() if each.get("LoadBalancerId") == name]
        return {"VServerGroups": {"VServerGroup": [without(g, "LoadBalancerId") for g in mine]}}

    def slb_DescribeVServerGroupAttribute(self, request: Item) -> Item:
        return {"BackendServers": {"BackendServer": [*self.group(request)["servers"].values()]}}

    def slb_AddVServerGroupBackendServers(self, request: Item) -> None:
        self.change_servers(self.group(request), json.loads(request["BackendServers"]), "add")

    def slb_RemoveVServerGroupBackendServers(self, request: Item) -> None:
        self.change_servers(self.group(request), json.loads(request["BackendServers"]), "remove")

    def slb_SetVServerGroupAttribute(self, request: Item) -> None:
        self.change_servers(self.group(request), json.loads(request["BackendServers"]), "update")

    def slb_DeleteVServerGroup(self, request: Item) -> None:
        name = self.group(request)["VServerGroupId"]
        require(all(each["group"] != name for each in self.listeners.values()), "RspoolVipExist")
        del self.groups[name]

    @staticmethod
    def _slot(request: Item, protocol: str) -> str:
        return (
            f"{request['LoadBalancerId']}:{request['ListenerPort']}{'/udp' * (protocol == 'udp')}"
        )

    def _listener(self, request: Item, protocol: str) -> Item:
        listener = self.listeners.get(self._slot(request, protocol), {})
        require(listener.get("ListenerProtocol") == protocol, "ListenerNotFound")
        return listener

    def write_listener(self, action: str, request: Item) -> None:
        """Serves the calls that create or set a listener of one protocol."""
        protocol = re.findall("TCP|UDP|HTTPS?", action)[0].lower()
        self.balancer(request)
        slot, given = self._slot(request, protocol), without(request, "VServerGroup")
        if "healthCheckInterval" in request:
            given["HealthCheckInterval"] = request["healthCheckInterval"]
        if action.startswith("Create"):
            require(slot not in self.listeners, "ListenerAlreadyExists")
            require("Bandwidth" in given or protocol == "http", "MissingParameter.Bandwidth")
            fresh = {"ListenerProtocol": protocol, "Status": "stopped", "AclStatus": "off"}
            listener: Item = _DEFAULTS[protocol] | fresh | {"domains": {}} | given
        else:
            require(request.get("VServerGroup") == "on", "MissingParameter.VServerGroup")
            listener = self._listener(request, protocol) | given
            require(listener.get("ListenerForward") != "on", "OperationNotSupport.ListenerForward")
        require(
            self.group(listener)["LoadBalancerId"] == request["LoadBalancerId"], "InvalidParameter"
        )
        if protocol == "https":
            require(
                listener.get("ServerCertificateId") in self.certificates, "InvalidParameter.Cert"
            )
        if listener.get("ListenerForward") == "on":
            self._listener(request | {"ListenerPort": listener["ForwardPort"]}, "https")
        if listener.get("HealthCheck") == "off":
            listener = {
                k: v for k, v in listener.items() if not re.match("(Unh|H)ealth(y|Check.)", k)
            }
        self.listeners[slot] = listener | {"group": listener["VServerGroupId"]}

    def slb_DescribeLoadBalancerListeners(self, request: Item) -> Item:
        found = []
        for each in self.listeners_of(request["LoadBalancerId"][0]):
            config = without(each, *_LISTENER_TOP)
            if "ProxyProtocolV2Enabled" in config:
                config["ProxyProtocolV2Enabled"] = str(config["ProxyProtocolV2Enabled"]).lower()
            if "ConnectionDrainTimeout" in config:
                config["ConnectionDrainTimeout"] = int(config["ConnectionDrainTimeout"])
            top = {key: each[key] for key in _LISTENER_TOP & each.keys()}
            if "AclId" in top:
                top["AclIds"] = sorted(top["AclId"].split(","))
                top["AclId"] = top["AclIds"][0]
            found.append(top | {f"{each['ListenerProtocol'].upper()}ListenerConfig": config})
        return self.page(request, found, "Listeners")

    def slb_StartLoadBalancerListener(self, request: Item) -> None:
        self._listener(request, request["ListenerProtocol"])["Status"] = "running"

    def slb_DeleteLoadBalancerListener(self, request: Item) -> None:
        self._listener(request, request["ListenerProtocol"])
        for other in self.listeners_of(request["LoadBalancerId"]):
            require(other.get("ForwardPort") != request["ListenerPort"], "ForwardListenerExists")
        del self.listeners[self._slot(request, request["ListenerProtocol"])]

    def slb_DescribeServerCertificates(self, _: Item) -> Item:
        found = [
            {"ServerCertificateId": k, "ExpireTimeStamp": v} for k, v in self.certificates.items()
        ]
        return {"ServerCertificates": {"ServerCertificate": found}}

    def slb_DescribeDomainExtensions(self, request: Item) -> Item:
        slot = self._slot(request, "https")
        found = [
            {"Domain": domain, "DomainExtensionId": f"{slot} {domain}", "ServerCertificateId": name}
            for domain, name in self._listener(request, "https")["domains"].items()
        ]
        return {"DomainExtensions": {"DomainExtension": found}}

    def slb_CreateDomainExtension(self, request: Item) -> None:
        domains = self._listener(request, "https")["domains"]
        require(request["Domain"] not in domains, "DomainAlreadyExists")
        domains[request["Domain"]] = request["ServerCertificateId"]

    def slb_SetDomainExtensionAttribute(self, request: Item) -> None:
        slot, domain = request["DomainExtensionId"].split(" ")
        self.listeners[slot]["domains"][domain] = request["ServerCertificateId"]

    def slb_DeleteDomainExtension(self, request: Item) -> None:
        slot, domain = request["DomainExtensionId"].split(" ")
        del self.listeners[slot]["domains"][domain]
