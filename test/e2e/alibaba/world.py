"""Builds Services and Nodes for the simulated account, and reads it."""

import base64
import json
from dataclasses import dataclass, field
from functools import partial

from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes

from clouds.alibaba.account import ZONES
from clouds.alibaba.simulator import Alibaba
from clouds.annotations import with_prefix
from clouds.core import objects
from clouds.core.driver import Driver
from harness import Rig

PREFIX = "service.beta.kubernetes.io/alibaba-cloud-loadbalancer-"
spelled_out = partial(with_prefix, PREFIX)
PODS = {"service.beta.kubernetes.io/backend-type": "eni"}
GATE = "service.readiness.alibabacloud.com/web"


def zone_maps(*vswitches):
    return ",".join(f"{ZONES[name]}:{name}" for name in vswitches)


@dataclass(frozen=True)
class Kind:
    name: str
    finalizer: str
    load_balancer_class: str = ""
    annotations: dict = field(default_factory=dict)

    def __str__(self):
        return self.name

    def service(self, annotations=(), name="web", **fields):
        """As it is once the host has added the finalizer."""
        defaults = {"finalizers": [self.finalizer], "endpoints": []}
        return objects.service(
            name,
            load_balancer_class=self.load_balancer_class,
            annotations=spelled_out(self.annotations | dict(annotations)),
            **defaults | fields,
        )


_ZONED = {"zone-maps": zone_maps("vsw-a", "vsw-b")}
CLB = Kind("clb", "service.k8s.alibaba/resources")
NLB = Kind("nlb", "service.k8s.alibaba/nlb", "alibabacloud.com/nlb", _ZONED)
ALB = Kind("alb", "alibaba.hawser/alb", "hawser/alibaba-alb", _ZONED)
KINDS = (CLB, NLB, ALB)


def start(rig: Rig, cloud: Alibaba, *args, config=None, env=None) -> Driver:
    """Starts the plugin. Its files are "alibaba.json" and "token-config" in the rig's folder."""
    path = rig.write("alibaba.json", cloud.config() if config is None else config)
    token = f"--token-config={rig.folder}/token-config"
    return Driver(rig.plugin("alibaba", path, token, *args, env=cloud.environment(env)))


def addon_token(keys):
    keyring = "MARKEDkeyring123"

    def sealed(text):
        gap = 16 - len(text) % 16
        cipher = Cipher(algorithms.AES(keyring.encode()), modes.CBC(b"v" * 16)).encryptor()
        return base64.b64encode(
            b"v" * 16 + cipher.update(text.encode() + bytes([gap]) * gap)
        ).decode()

    names = ("access.key.id", "access.key.secret", "security.token")
    sealed_keys = dict(zip(names, map(sealed, keys.values()), strict=False))
    return json.dumps(sealed_keys | {"expiration": keys["Expiration"], "keyring": keyring})


def nodes_of(cloud):
    return [
        objects.node(
            each.name,
            each.provider_id,
            labels={"number": str(each.index)},
            addresses=[{"type": "NODE_ADDRESS_TYPE_INTERNAL_IP", "address": each.address}],
        )
        for each in cloud.account.instances.values()
    ]


def pods(*numbers, **fields):
    """Pod 21 is the first on node-2."""
    return [
        objects.endpoint(
            f"10.1.{n // 10}.{n % 10}", node_name=f"node-{n // 10}", pod_name=f"p{n}", **fields
        )
        for n in numbers
    ]


def only(items):
    (item,) = items.values()
    return item


def listener(cloud, port=80):
    (found,) = [each for each in cloud.account.listeners.values() if each["ListenerPort"] == port]
    return found


def weights(cloud, port=80):
    """Of the backends that the port's listener forwards to."""
    with cloud.lock:
        servers = cloud.account.groups[listener(cloud, port)["group"]]["servers"]
        return {key: server["Weight"] for key, server in servers.items()}


def users_balancer(cloud, kind):
    """Makes one that has a listener on port 22, and returns its id and its group's."""
    if kind is CLB:
        name = cloud.do("slb_CreateLoadBalancer", LoadBalancerName="theirs")["LoadBalancerId"]
        group = cloud.do("slb_CreateVServerGroup", LoadBalancerId=name, VServerGroupName="theirs")
        cloud.do(
            "slb_CreateLoadBalancerTCPListener",
            LoadBalancerId=name,
            ListenerPort=22,
            Bandwidth=-1,
            **group,
        )
        return name, group["VServerGroupId"]
    zones = [{"ZoneId": ZONES[each], "VSwitchId": each} for each in ("vsw-a", "vsw-b")]
    name = cloud.do("nlb_CreateLoadBalancer", LoadBalancerName="theirs", ZoneMappings=zones)[
        "LoadbalancerId"
    ]
    group = cloud.do("nlb_CreateServerGroup", ServerGroupName="theirs")["ServerGroupId"]
    cloud.do(
        "nlb_CreateListener",
        LoadBalancerId=name,
        ListenerPort=22,
        ListenerProtocol="TCP",
        ServerGroupId=group,
    )
    return name, group
