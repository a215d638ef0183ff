"""The kinds of load balancer, and the Services that ask for them."""

import hashlib
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from clouds.annotations import with_prefix
from clouds.aws.account import CLUSTER_ID, OWNED, Account
from clouds.aws.security_groups import Rule
from clouds.aws.simulator import Aws
from clouds.aws.view import Classic
from clouds.core import objects
from clouds.core.driver import CLUSTER_NAME
from clouds.core.objects import Message

PREFIX = "service.beta.kubernetes.io/aws-load-balancer-"
spelled_out = partial(with_prefix, PREFIX)
SOURCE_RANGES = "service.beta.kubernetes.io/load-balancer-source-ranges"
RECONCILE_DRIFT = "hawser/aws-reconcile-drift"
ANYWHERE = "0.0.0.0/0"
# One on each of the account's instances.
PODS = ["10.0.79.201", "10.0.95.201", "10.0.111.201"]


def add_pods(account: Account) -> None:
    for instance, address in zip(account.instances, PODS, strict=True):
        account.add_pod_addresses(instance, address)


@dataclass(frozen=True)
class Kind:
    name: str
    annotations: Mapping[str, str] = field(default_factory=dict)
    load_balancer_class: str = ""

    def __str__(self) -> str:
        return self.name

    @property
    def ip_targets(self) -> bool:
        return self.annotations.get("nlb-target-type") == "ip"

    def service(
        self,
        annotations: Mapping[str, str] = {},
        *,
        name: str = "web",
        pods: Sequence[str] = PODS,
        **fields: Any,
    ) -> Message:
        """With IP targets, each of `pods` is an endpoint of each port."""
        made = objects.service(
            name,
            annotations=spelled_out({**self.annotations, **annotations}),
            load_balancer_class=self.load_balancer_class,
            **fields,
        )
        if self.ip_targets and "endpoints" not in fields:
            made.endpoints.SetInParent()
            for port in made.ports:
                target = {"port_name": port.name, "port": int(port.target_port)}
                made.endpoints.items.extend(objects.endpoint(pod, **target) for pod in pods)
        return made

    def targets(
        self, account: Account, port: int = 80, which: Sequence[int] = (0, 1, 2)
    ) -> set[tuple[str, int]]:
        """What stands behind a port of the usual Service, given some of the usual backends."""
        if self.ip_targets:
            return {(PODS[index], 8000 + port) for index in which}
        return {(account.instances[index].id, 30000 + port) for index in which}


CLASSIC = Kind("classic")
NLB = Kind("nlb", {"type": "nlb"})
NLB_IP = Kind("nlb-ip", {"nlb-target-type": "ip"}, "hawser/aws-nlb")
ALB = Kind("alb", {}, "hawser/aws-alb")
KINDS = [CLASSIC, NLB, NLB_IP, ALB]
# Those that cloud-provider-aws has.
UPSTREAM_KINDS = [CLASSIC, NLB]
# The other two mixes of class and target type.
NLB_CLASSED = Kind("nlb-classed", {}, "hawser/aws-nlb")
ALB_IP = Kind("alb-ip", {"nlb-target-type": "ip"}, "hawser/aws-alb")


def name_of(uid: str) -> str:
    return ("a" + uid.replace("-", ""))[:32]


def seen(aws: Aws, service: Message) -> Any:
    """The Service's Classic or Balancer."""
    return (aws.view.classics() | aws.view.balancers())[name_of(service.uid)]


def forwarding(balancer: Any) -> dict[int, set[tuple[str, int]]]:
    """Where each port's traffic goes."""
    if isinstance(balancer, Classic):
        return {
            port: {(instance, listener.instance_port) for instance in balancer.instances}
            for port, listener in balancer.listeners.items()
        }
    return {port: listener.group.targets for port, listener in balancer.listeners.items()}


def tags_of(service: Message) -> dict[str, str]:
    return OWNED | {"kubernetes.io/service-name": f"{service.namespace}/{service.name}"}


def _hashed_name(service: Message, digest: str) -> str:
    parts = [re.sub(r"[^A-Za-z0-9]", "", each)[:8] for each in (service.namespace, service.name)]
    return "-".join(["k8s", *parts, digest[:10]])


def target_group_name(service: Message, *settings: object) -> str:
    """`settings` are the port, target port, protocol, target type, probe protocol and interval."""
    text = "".join(map(str, (CLUSTER_ID, service.namespace, service.name, *settings)))
    return _hashed_name(service, hashlib.sha1(text.encode()).hexdigest())


def group_name(service: Message) -> str:
    """Of the managed security group."""
    if not service.load_balancer_class and service.annotations.get(PREFIX + "type") != "nlb":
        return f"k8s-elb-{name_of(service.uid)}"
    text = CLUSTER_NAME + service.name + service.namespace + service.uid
    return _hashed_name(service, hashlib.sha256(text.encode()).hexdigest())


def front_rules(
    ports: Sequence[int], ranges: Sequence[str] = (ANYWHERE,), protocol: str = "tcp"
) -> set[Rule]:
    """Those of a managed security group."""
    opened = {Rule(protocol, port, port, cidr) for port in ports for cidr in ranges}
    return opened | {Rule("icmp", 3, 4, cidr) for cidr in ranges}


def client_rules(
    service: Message, ranges: Sequence[str] = (ANYWHERE,), protocol: str = "tcp"
) -> set[Rule]:
    """Those that let an NLB's clients, and their path MTU discovery, reach the Nodes."""
    mark = f"kubernetes.io/rule/nlb/client={name_of(service.uid)}"
    ports = [port.node_port for port in service.ports]
    opened = {Rule(protocol, port, port, cidr, mark) for port in ports for cidr in ranges}
    return opened | {Rule("icmp", 3, 4, cidr, "kubernetes.io/rule/nlb/mtu") for cidr in ranges}


def health_rules(service: Message, port: int, subnets: Sequence[str]) -> set[Rule]:
    mark = f"kubernetes.io/rule/nlb/health={name_of(service.uid)}"
    return {Rule("tcp", port, port, cidr, mark) for cidr in subnets}


def backend_rules(service: Message, *ports: int) -> set[Rule]:
    """Those that let a classed load balancer reach its backends."""
    mark = f"hawser/lb={name_of(service.uid)}"
    return {Rule("tcp", port, port, group_name(service), mark) for port in ports}


def added_node_rules(aws: Aws) -> set[Rule]:
    """The rules of the Nodes' group beyond the two that it was seeded with, which must be there."""
    seeded = {Rule("-1", None, None, "nodes"), Rule("tcp", 22, 22, "192.0.2.0/24", "ssh")}
    rules = aws.view.groups()["nodes"].rules
    assert seeded <= rules
    return rules - seeded
