"""NLBs and ALBs, whose APIs are nearly one. Their server groups outlive them."""

import re

from clouds.alibaba.account import ZONES, tag_list, tags_of, without
from clouds.alibaba.classic import Classic
from clouds.alibaba.wire import Item, require


def _merge(item: Item, changes: Item) -> None:
    for key, value in changes.items():
        item[key] = item.get(key, {}) | value if isinstance(value, dict) else value


class Regional(Classic):
    """A method `both_ACTION` serves the two products, and finds which in `product`."""

    def __init__(self) -> None:
        super().__init__()
        self.product = ""
        self.jobs: dict[str, str] = {}
        self.failing_jobs = False

    def _job(
        self, item: Item | None = None, key: str = "", during: str = "", after: str = ""
    ) -> Item:
        name = f"job-{len(self.jobs)}"
        self.jobs[name] = "Processing"
        self.later(lambda: self.jobs.update({name: "Failed" if self.failing_jobs else "Succeeded"}))
        if item is not None:
            item[key] = during
            self.later(lambda: item.update({key: after}))
        return {"JobId": name}

    def nlb_GetJobStatus(self, request: Item) -> Item:
        return {"Status": self.jobs[request["JobId"]]}

    def alb_ListAsynJobs(self, request: Item) -> Item:
        return {"Jobs": [{"Id": name, "Status": self.jobs[name]} for name in request["JobIds"]]}

    def _idle(self, request: Item) -> Item:
        balancer = self.balancer(request)
        require(balancer["LoadBalancerStatus"] == "Active", "Conflict.Lock")
        for each in self.listeners_of(request["LoadBalancerId"]):
            require(each["ListenerStatus"] in ("Running", "Stopped"), "Conflict.Lock")
        return balancer

    def _configure(self, request: Item, **changes: object) -> Item:
        balancer = self._idle(request)
        _merge(balancer, changes)
        return self._job(balancer, "LoadBalancerStatus", "Configuring", "Active")

    @staticmethod
    def _zones(request: Item) -> list[Item]:
        zones = request["ZoneMappings"]
        require(2 <= len(zones) <= 10, "IllegalParam.ZoneMappings")
        require(
            all(ZONES.get(z["VSwitchId"]) == z["ZoneId"] for z in zones), "ResourceNotFound.VSwitch"
        )
        return [
            {"ZoneId": zone["ZoneId"], "VSwitchId": zone["VSwitchId"]}
            | {"LoadBalancerAddresses": [without(zone, "ZoneId", "VSwitchId")]}
            for zone in zones
        ]

    def both_CreateLoadBalancer(self, request: Item) -> Item:
        name = self.new_id(self.product, sorted(tags_of(request).items()), self.balancers)
        defaults: Item = {"CrossZoneEnabled": True} if self.product == "nlb" else {}
        balancer = self.balancers[name] = (
            defaults
            | {"AddressIpVersion": "ipv4", "Ipv6AddressType": "Intranet", "SecurityGroupIds": []}
            | {
                "DeletionProtectionConfig": {
                    "Enabled": request.get("DeletionProtectionEnabled", False)
                }
            }
            | without(request, "DeletionProtectionEnabled")
            | {"LoadBalancerId": name, "DNSName": f"{name}.example.com", "tags": tags_of(request)}
            | {"ZoneMappings": self._zones(request)}
        )
        self._job(balancer, "LoadBalancerStatus", "Provisioning", "Active")
        return {"LoadbalancerId" if self.product == "nlb" else "LoadBalancerId": name}

    def both_ListLoadBalancers(self, request: Item) -> Item:
        found = [
            {"LoadBalancerId": name}
            for name, each in self.balancers.items()
            if name.startswith(self.product) and tags_of(request).items() <= each["tags"].items()
            if each["LoadBalancerName"]
            in request.get("LoadBalancerNames", [each["LoadBalancerName"]])
        ]
        return self.page(request, found, "LoadBalancers")

    def both_GetLoadBalancerAttribute(self, request: Item) -> Item:
        balancer = self.balancer(request)
        return without(balancer) | {
            "Tags": tag_list(balancer["tags"], "Tag" * (self.product == "nlb"))
        }

    def both_UpdateLoadBalancerAttribute(self, request: Item) -> Item:
        return self._configure(request, **without(request))

    def alb_UpdateLoadBalancerEdition(self, request: Item) -> None:
        self._configure(request, **without(request))

    def both_UpdateLoadBalancerZones(self, request: Item) -> Item:
        return self._configure(request, ZoneMappings=self._zones(request))

    def nlb_UpdateLoadBalancerAddressTypeConfig(self, request: Item) -> Item:
        return self._configure(request, AddressType=request["AddressType"])

    def nlb_EnableLoadBalancerIpv6Internet(self, request: Item) -> None:
        self._configure(request, Ipv6AddressType="Internet")

    def nlb_DisableLoadBalancerIpv6Internet(self, request: Item) -> None:
        self._configure(request, Ipv6AddressType="Intranet")

    def nlb_AttachCommonBandwidthPackageToLoadBalancer(self, request: Item) -> Item:
        require(not self.balancer(request).get("BandwidthPackageId"), "OperationDenied.Attached")
        return self._configure(request, BandwidthPackageId=request["BandwidthPackageId"])

    def nlb_DetachCommonBandwidthPackageFromLoadBalancer(self, request: Item) -> Item:
        return self._configure(request, BandwidthPackageId="")

    def nlb_LoadBalancerJoinSecurityGroup(self, request: Item) -> Item:
        ids = {*self.balancer(request)["SecurityGroupIds"], *request["SecurityGroupIds"]}
        return self._configure(request, SecurityGroupIds=sorted(ids))

    def nlb_LoadBalancerLeaveSecurityGroup(self, request: Item) -> Item:
        ids = set(self.balancer(request)["SecurityGroupIds"]) - set(request["SecurityGroupIds"])
        return self._configure(request, SecurityGroupIds=sorted(ids))

    def nlb_UpdateLoadBalancerProtection(self, request: Item) -> None:
        balancer = self._idle(request)
        if "DeletionProtectionEnabled" in request:
            balancer["DeletionProtectionConfig"] = {"Enabled": request["DeletionProtectionEnabled"]}
        if "ModificationProtectionStatus" in request:
            balancer["ModificationProtectionConfig"] = {
                "Status": request["ModificationProtectionStatus"]
            }

    def alb_DisableDeletionProtection(self, request: Item) -> None:
        self._idle({"LoadBalancerId": request["ResourceId"]})["DeletionProtectionConfig"] = {
            "Enabled": False
        }

    def both_DeleteLoadBalancer(self, request: Item) -> Item:
        balancer = self._idle(request)
        require(not balancer["DeletionProtectionConfig"]["Enabled"], "OperationDenied.Protected")
        balancer["LoadBalancerStatus"] = "Deleting"
        self.later(lambda: self.remove_balancer(request["LoadBalancerId"]))
        return self._job()

    both_TagResources = Classic.slb_TagResources
    nlb_UntagResources = alb_UnTagResources = Classic.slb_UntagResources

    def both_CreateServerGroup(self, request: Item) -> Item:
        require(
            re.fullmatch(r"[A-Za-z][\w.-]{1,127}", request["ServerGroupName"]), "IllegalParam.Name"
        )
        seed = (
            request["ServerGroupName"],
            request.get("ServerGroupType"),
            *sorted(tags_of(request).items()),
        )
        name = self.new_id(f"sgp-{self.product}", seed, self.groups)
        group = self.groups[name] = {
            "ServerGroupId": name,
            "ServerGroupType": "Instance",
            "Scheduler": "Wrr",
            "HealthCheckConfig": {"HealthCheckEnabled": True, "HealthCheckInterval": 5},
            "tags": tags_of(request),
            "servers": {},
        }
        if self.product == "nlb":
            group |= {"PreserveClientIpEnabled": True, "AddressIPVersion": "ipv4"}
        else:
            require("HealthCheckConfig" in request, "MissingParam.HealthCheckConfig")
        _merge(group, without(request))
        return self._job(group, "ServerGroupStatus", "Creating", "Available") | {
            "ServerGroupId": name
        }

    def _users(self, group: str) -> list[str]:
        return sorted(
            {each["LoadBalancerId"] for each in self.listeners.values() if each["group"] == group}
        )

    def both_ListServerGroups(self, request: Item) -> Item:
        check = "HealthCheck" if self.product == "nlb" else "HealthCheckConfig"
        found = [
            without(each, "HealthCheckConfig")
            | {check: each["HealthCheckConfig"], "Tags": tag_list(each["tags"])}
            | {"RelatedLoadBalancerIds": self._users(name)}
            for name, each in self.groups.items()
            if name.startswith(f"sgp-{self.product}")
            and name in request.get("ServerGroupIds", [name])
            if tags_of(request).items() <= each["tags"].items()
        ]
        return self.page(request, found, "ServerGroups")

    def _ready_group(self, request: Item) -> Item:
        group = self.group(request)
        require(group["ServerGroupStatus"] == "Available", "IncorrectStatus.serverGroup")
        return group

    def both_UpdateServerGroupAttribute(self, request: Item) -> Item:
        _merge(self._ready_group(request), without(request))
        return self._job(self.group(request), "ServerGroupStatus", "Configuring", "Available")

    def both_DeleteServerGroup(self, request: Item) -> Item:
        name = self._ready_group(request)["ServerGroupId"]
        require(not self._users(name), "ResourceInUse.serverGroup")
        del self.groups[name]
        return self._job()

    def both_ListServerGroupServers(self, request: Item) -> Item:
        return self.page(request, [*self.group(request)["servers"].values()], "Servers")

    def _servers(self, request: Item, verb: str) -> Item:
        group = self._ready_group(request)
        self.change_servers(group, request["Servers"], verb, 200 if self.product == "nlb" else 40)
        return self._job(group, "ServerGroupStatus", "Configuring", "Available")

    def both_AddServersToServerGroup(self, request: Item) -> Item:
        return self._servers(request, "add")

    def both_RemoveServersFromServerGroup(self, request: Item) -> Item:
        return self._servers(request, "remove")

    def both_UpdateServerGroupServersAttribute(self, request: Item) -> Item:
        return self._servers(request, "update")

    def _store_listener(self, listener: Item) -> Item:
        self._idle(listener)
        target = listener
        if self.product == "alb":
            target = listener["DefaultActions"][0]["ForwardGroupConfig"]["ServerGroupTuples"][0]
        listener["group"] = self.group(target)["ServerGroupId"]
        if listener["ListenerProtocol"] in ("TCPSSL", "HTTPS"):
            require(
                listener.get("CertificateIds") or listener.get("Certificates"), "MissingParam.Cert"
            )
        self.listeners[listener["ListenerId"]] = listener
        return self._job(listener, "ListenerStatus", "Configuring", "Running")

    def both_CreateListener(self, request: Item) -> Item:
        slot = (
            request["ListenerPort"],
            request.get("StartPort"),
            request["ListenerProtocol"] == "UDP",
        )
        name = self.new_id("lsn", (request["LoadBalancerId"], slot), ())
        require(name not in self.listeners, "Conflict.Port")
        ends = {key: str(request[key]) for key in ("StartPort", "EndPort") if key in request}
        listener = without(request) | ends | {"ListenerId": name, "certificates": []}
        return self._store_listener(listener) | {"ListenerId": name}

    def _by_id(self, request: Item) -> Item:
        require(request["ListenerId"] in self.listeners, "ResourceNotFound.listener")
        return self.listeners[request["ListenerId"]]

    def both_UpdateListenerAttribute(self, request: Item) -> Item:
        return self._store_listener(self._by_id(request) | without(request))

    both_StartListener = both_UpdateListenerAttribute

    def both_DeleteListener(self, request: Item) -> Item:
        self._idle(self._by_id(request))
        del self.listeners[request["ListenerId"]]
        return self._job()

    def both_ListListeners(self, request: Item) -> Item:
        mine = self.listeners_of(request["LoadBalancerIds"][0])
        return self.page(request, [without(each, "Certificates") for each in mine], "Listeners")

    def both_ListListenerCertificates(self, request: Item) -> Item:
        listener = self._by_id(request)
        default = listener.get("CertificateIds") or [listener["Certificates"][0]["CertificateId"]]
        found = [
            {"CertificateId": name, "CertificateType": "Server", "IsDefault": name in default}
            for name in [*default, *listener["certificates"]]
        ]
        return self.page(request, found, "Certificates")

    def nlb_AssociateAdditionalCertificatesWithListener(self, request: Item) -> Item:
        require(len(request["AdditionalCertificateIds"]) <= 15, "IllegalParam.Certificates")
        self._by_id(request)["certificates"] += request["AdditionalCertificateIds"]
        return self._job()

    def nlb_DisassociateAdditionalCertificatesWithListener(self, request: Item) -> Item:
        for name in request["AdditionalCertificateIds"]:
            self._by_id(request)["certificates"].remove(name)
        return self._job()
