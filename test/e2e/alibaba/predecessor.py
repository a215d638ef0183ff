"""Builds what cloud-provider-alibaba-cloud would, with the names and values in its source."""

import json

from clouds.alibaba.account import VPC, ZONES
from clouds.alibaba.simulator import CLUSTER


def _default_name(uid):
    return ("a" + uid.replace("-", ""))[:32]


def _tags(uid, cluster=CLUSTER):
    return [
        {"Key": "kubernetes.do.not.delete", "Value": _default_name(uid)},
        {"Key": "ack.aliyun.com", "Value": cluster},
    ]


def seed_clb(cloud, name, uid, target, servers, reused=None):
    """Port 80 goes to `servers`, each (id, weight) or (id, weight, address), on port `target`."""
    balancer = (
        reused
        or cloud.do(
            "slb_CreateLoadBalancer",
            LoadBalancerName=_default_name(uid),
            Tag=_tags(uid),
            AddressType="internet",
            DeleteProtection="on",
            ModificationProtectionStatus="ConsoleProtection",
            ModificationProtectionReason="managed.by.ack",
            InstanceChargeType="PayByCLCU",
        )["LoadBalancerId"]
    )
    if reused:
        cloud.account.balancers[reused]["tags"]["kubernetes.reused.by.user"] = "true"
    title = f"k8s/{target}/{name}/default/{CLUSTER}"
    group = cloud.do("slb_CreateVServerGroup", LoadBalancerId=balancer, VServerGroupName=title)
    backends = [
        {"ServerId": server, "Weight": weight, "Port": target, "Description": title}
        | ({"Type": "eni", "ServerIp": address[0]} if address else {"Type": "ecs"})
        for server, weight, *address in servers
    ]
    cloud.do("slb_AddVServerGroupBackendServers", BackendServers=json.dumps(backends), **group)
    place = {"LoadBalancerId": balancer, "ListenerPort": 80}
    settings = {
        "Description": f"k8s/80/{name}/default/{CLUSTER}",
        "Scheduler": "rr",
        "Bandwidth": -1,
    }
    cloud.do("slb_CreateLoadBalancerTCPListener", **place, **group, **settings)
    cloud.do("slb_StartLoadBalancerListener", **place, ListenerProtocol="tcp")
    return cloud.account.balancers[balancer]


def seed_nlb(cloud, name, uid, target, source_range):
    """Port 80 goes to every instance."""
    balancer = cloud.do(
        "nlb_CreateLoadBalancer",
        LoadBalancerName=_default_name(uid),
        Tag=_tags(uid),
        VpcId=VPC,
        AddressType="Internet",
        ZoneMappings=[{"ZoneId": ZONES[each], "VSwitchId": each} for each in ("vsw-a", "vsw-b")],
        DeletionProtectionConfig={"Enabled": True},
        ModificationProtectionConfig={"Status": "ConsoleProtection", "Reason": "managed.by.ack"},
    )["LoadbalancerId"]
    title = f"k8s.{target}.TCP.{name}.default.{CLUSTER}"
    made = cloud.do(
        "nlb_CreateServerGroup", ServerGroupName=title, Protocol="TCP", VpcId=VPC, Tag=_tags(uid)
    )
    group = made["ServerGroupId"]
    servers = [
        {"ServerId": each, "ServerType": "Ecs", "Port": target, "Weight": 100, "Description": title}
        for each in cloud.account.instances
    ]
    cloud.do("nlb_AddServersToServerGroup", ServerGroupId=group, Servers=servers)
    cloud.do(
        "nlb_CreateListener",
        LoadBalancerId=balancer,
        ListenerPort=80,
        ListenerProtocol="TCP",
        ServerGroupId=group,
        ListenerDescription=f"k8s.80.TCP.{name}.default.{CLUSTER}",
    )
    description = f"k8s.default.{name}.{CLUSTER}"
    security = cloud.do(
        "ecs_CreateSecurityGroup",
        SecurityGroupName=f"k8s-nlb-{_default_name(uid)}",
        SecurityGroupType="enterprise",
        VpcId=VPC,
        Description=description,
        Tag=_tags(uid),
    )
    common = {"IpProtocol": "all", "PortRange": "-1/-1", "Description": description}
    rules = [
        {"Policy": "accept", "Priority": "1", "SourceCidrIp": source_range, **common},
        {"Policy": "drop", "Priority": "100", "SourceCidrIp": "0.0.0.0/0", **common},
    ]
    cloud.do("ecs_AuthorizeSecurityGroup", Permissions=rules, **security)
    cloud.do(
        "nlb_LoadBalancerJoinSecurityGroup",
        LoadBalancerId=balancer,
        SecurityGroupIds=[*security.values()],
    )
    return cloud.account.balancers[balancer]
