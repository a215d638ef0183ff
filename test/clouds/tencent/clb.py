"""Cloud Load Balancer: each write is a task, which takes effect when it ends."""

import datetime
import itertools
import time
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from clouds.tencent.account import SUBNET, VPC, Account, Instance
from clouds.tencent.models import Json, page, require

_BEIJING = datetime.timezone(datetime.timedelta(hours=8))
_CHECK_TYPES = {"TCP": ("TCP", "HTTP", "CUSTOM"), "UDP": ("PING", "CUSTOM")}


@dataclass
class Listener:
    id: str
    name: str = ""
    check: Json = field(default_factory=dict)  # What differs from the defaults.
    session: int = 0
    instance_port: int = 0  # Only on a classic load balancer.
    targets: set[tuple[str, int]] = field(default_factory=set)  # An instance or an address.


@dataclass
class Balancer:
    id: str
    name: str
    vips: list[str]
    type: str = "OPEN"
    classic: bool = False
    subnet: str = ""
    vpc: str = VPC
    tags: dict[str, str] = field(default_factory=dict)
    listeners: dict[tuple[str, int], Listener] = field(default_factory=dict)
    instances: set[str] = field(default_factory=set)  # Only on a classic one.
    status: int = 1
    created: float = field(default_factory=time.time)
    extra: Json = field(default_factory=dict)  # More members of its description.

    @property
    def forwarding(self) -> dict[tuple[str, int], set[tuple[str, int]]]:
        return {key: each.targets for key, each in self.listeners.items()}

    def describe(self) -> Json:
        created = datetime.datetime.fromtimestamp(self.created, _BEIJING)
        return {
            "LoadBalancerId": self.id,
            "LoadBalancerName": self.name,
            "LoadBalancerType": self.type,
            "Forward": int(not self.classic),
            "LoadBalancerVips": self.vips if self.status else None,
            "Status": self.status,
            "CreateTime": created.strftime("%Y-%m-%d %H:%M:%S"),
            "VpcId": self.vpc,
            "SubnetId": self.subnet,
            "Tags": [{"TagKey": k, "TagValue": v} for k, v in self.tags.items()] or None,
            **self.extra,
        }


@dataclass
class Task:
    balancer: str
    finish: Callable[[], object]
    age: int = 0
    status: int = 2
    message: str | None = None


class Clb:
    """A method with an action's name in snake case serves it."""

    def __init__(self, account: Account) -> None:
        self.balancers: dict[str, Balancer] = {}
        self.task_lag = 0  # How many further calls to the cloud a task takes.
        self.failing_tasks = 0  # So many of the next tasks fail.
        self.by_domain = False  # New load balancers get a name and no address.
        self.late_ids = False  # An order's reply does not name its load balancer.
        self.tags_lag = False  # The filter for tags finds nothing.
        self._account = account
        self._tasks: dict[str, Task] = {}
        self._running: list[Task] = []
        self._orders: dict[str, Json] = {}
        self._numbers = itertools.count(1)

    @property
    def only(self) -> Balancer:
        (balancer,) = self.balancers.values()
        return balancer

    def seed(
        self, node_ports: Mapping[int, int], instances: Iterable[Instance], **fields: Any
    ) -> Balancer:
        """Adds a load balancer as upstream leaves one: no tags, and TCP listeners with no name."""
        balancer = self._add("kubernetes-loadbalancer", **fields)
        ids = {each.id for each in instances}
        for port, node_port in node_ports.items():
            listener = balancer.listeners["TCP", port] = Listener(self._id("lbl"))
            if balancer.classic:
                listener.instance_port, balancer.instances = node_port, ids
            else:
                listener.targets = {(each, node_port) for each in ids}
        return balancer

    def tick(self) -> None:
        for task in list(self._running):
            task.age += 1
            if task.age <= self.task_lag:
                continue
            self._running.remove(task)
            if self.failing_tasks:
                self.failing_tasks -= 1
                task.status, task.message = 1, "The backend is out of capacity"
                if self.balancers[task.balancer].status == 0:
                    del self.balancers[task.balancer]
            else:
                task.status = 0
                task.finish()

    def _id(self, prefix: str) -> str:
        return f"{prefix}-{next(self._numbers):08x}"

    def _add(self, name: str, **fields: Any) -> Balancer:
        number = next(self._numbers)
        network = "10.0.250" if fields.get("type") == "INTERNAL" else "203.0.113"
        balancer = Balancer(f"lb-{number:08x}", name, [f"{network}.{number % 250}"], **fields)
        self.balancers[balancer.id] = balancer
        return balancer

    def _find(self, balancer_id: str, *, classic: bool | None = False) -> Balancer:
        require(balancer_id in self.balancers, "InvalidParameter.LBIdNotFound")
        balancer = self.balancers[balancer_id]
        require(classic in (None, balancer.classic), "InvalidParameter", "It is of the other kind.")
        return balancer

    def _idle(self, balancer_id: str, *, classic: bool | None = False) -> Balancer:
        balancer = self._find(balancer_id, classic=classic)
        require(balancer.status == 1, "FailedOperation.InvalidLBStatus")
        busy = any(task.balancer == balancer_id for task in self._running)
        require(not busy, "FailedOperation.ResourceInOperating")
        return balancer

    def _listener(self, params: Json) -> tuple[Balancer, tuple[str, int], Listener]:
        balancer = self._idle(params["LoadBalancerId"])
        keys = [key for key, each in balancer.listeners.items() if each.id == params["ListenerId"]]
        require(keys, "InvalidParameter.ListenerIdNotFound")
        return balancer, keys[0], balancer.listeners[keys[0]]

    def _start(self, balancer: Balancer, finish: Callable[[], object]) -> Json:
        task = self._id("task")
        self._tasks[task] = Task(balancer.id, finish)
        self._running.append(self._tasks[task])
        return {"RequestId": task}

    def describe_task_status(self, params: Json) -> Json:
        task = self._tasks[params.get("TaskId") or params["DealName"].replace("deal", "task")]
        ids = [task.balancer] if "DealName" in params and task.status == 0 else None
        return {"Status": task.status, "Message": task.message, "LoadBalancerIds": ids}

    def create_load_balancer(self, params: Json) -> Json:
        token = params.get("ClientToken") or self._id("none")
        require(len(token) <= 64, "InvalidParameter.ClientTokenLimitExceeded")
        if token in self._orders:
            return self._orders[token]
        kind, subnet = params["LoadBalancerType"], params.get("SubnetId", "")
        require(params["Forward"] == 1 and params["VpcId"] == VPC, "InvalidParameterValue")
        placed = (kind, subnet) in (("OPEN", ""), ("INTERNAL", SUBNET))
        require(placed, "InvalidParameterValue", f"The VPC has no subnet {subnet}.")
        name = params["LoadBalancerName"]
        require(0 < len(name) <= 80, "InvalidParameterValue.Length")
        if any(each.name == name for each in self.balancers.values()):
            name = self._id("generated")
        tags = {tag["TagKey"]: tag["TagValue"] for tag in params.get("Tags", [])}
        balancer = self._add(name, type=kind, subnet=subnet, tags=tags, status=0)
        if self.by_domain:
            balancer.vips = []
            balancer.extra["LoadBalancerDomain"] = f"{balancer.id}.CLB.example.com"
        reply = self._start(balancer, lambda: setattr(balancer, "status", 1))
        reply["DealName"] = reply["RequestId"].replace("task", "deal")
        reply["LoadBalancerIds"] = None if self.late_ids else [balancer.id]
        return self._orders.setdefault(token, reply)

    def delete_load_balancer(self, params: Json) -> Json:
        (balancer_id,) = params["LoadBalancerIds"]
        balancer = self._idle(balancer_id, classic=None)
        targets = len(balancer.instances) + sum(map(len, balancer.forwarding.values()))
        require(targets < 20 or params.get("ForceDelete"), "FailedOperation.TargetNumCheckRisk")
        return self._start(balancer, lambda: self.balancers.pop(balancer_id))

    def describe_load_balancers(self, params: Json) -> Json:
        ids, vips = params.get("LoadBalancerIds", []), set(params.get("LoadBalancerVips", []))
        require(len(ids) <= 20, "InvalidParameterValue.Length")
        found = [
            each
            for each in self.balancers.values()
            if (not ids or each.id in ids)
            and (not vips or vips & set(each.vips))
            and each.vpc == params.get("VpcId", each.vpc)
        ]
        for entry in params.get("Filters", []):
            kind, _, key = entry["Name"].partition(":")
            require(kind == "tag", "InvalidParameter.InvalidFilter")
            found = [e for e in found if e.tags.get(key) in entry["Values"] and not self.tags_lag]
        return page([each.describe() for each in found], params, "LoadBalancerSet")

    def describe_listeners(self, params: Json) -> Json:
        listeners = [
            {
                "ListenerId": each.id,
                "ListenerName": each.name,
                "Protocol": protocol,
                "Port": port,
                "SessionExpireTime": each.session,
                "HealthCheck": {"CheckType": "PING" if protocol == "UDP" else "TCP", **each.check},
            }
            for (protocol, port), each in self._find(params["LoadBalancerId"]).listeners.items()
        ]
        return {"TotalCount": len(listeners), "Listeners": listeners or None}

    def create_listener(self, params: Json) -> Json:
        balancer, (port,) = self._idle(params["LoadBalancerId"]), params["Ports"]
        protocol = params["Protocol"]
        _check_settings(protocol, params)
        rivals = ("UDP", "QUIC") if protocol == "UDP" else ("TCP", "HTTP", "HTTPS", "TCP_SSL")
        taken = any((rival, port) in balancer.listeners for rival in rivals)
        require(not taken, "InvalidParameter.PortCheckFailed")
        listener = Listener(self._id("lbl"), *params.get("ListenerNames", []))
        _configure(listener, params)
        reply = self._start(
            balancer, lambda: balancer.listeners.update({(protocol, port): listener})
        )
        return {**reply, "ListenerIds": [listener.id]}

    def modify_listener(self, params: Json) -> Json:
        balancer, (protocol, _), listener = self._listener(params)
        _check_settings(protocol, params)
        return self._start(balancer, lambda: _configure(listener, params))

    def delete_listener(self, params: Json) -> Json:
        balancer, key, _ = self._listener(params)
        return self._start(balancer, lambda: balancer.listeners.pop(key))

    def describe_targets(self, params: Json) -> Json:
        def backend(target: str, port: int) -> Json:
            if target.startswith("ins-"):
                return {"Type": "CVM", "InstanceId": target, "Port": port, "Weight": 10}
            return {"Type": "ENI", "PrivateIpAddresses": [target], "Port": port, "Weight": 10}

        listeners = [
            {"ListenerId": each.id, "Targets": [backend(*t) for t in sorted(each.targets)] or None}
            for each in self._find(params["LoadBalancerId"]).listeners.values()
        ]
        return {"Listeners": listeners or None}

    def register_targets(self, params: Json) -> Json:
        balancer, (protocol, _), listener = self._listener(params)
        require(not protocol.startswith("HTTP"), "MissingParameter", "A rule must be named.")
        targets = _targets(params)
        require(all(self._account.usable(each) for each, _ in targets), "InvalidParameterValue")
        require(not targets & listener.targets, "InvalidParameterValue.Duplicate")
        return self._start(balancer, lambda: listener.targets.update(targets))

    def deregister_targets(self, params: Json) -> Json:
        balancer, _, listener = self._listener(params)
        targets = _targets(params)
        require(targets <= listener.targets, "InvalidParameterValue")
        return self._start(balancer, lambda: listener.targets.difference_update(targets))

    def describe_classical_lb_listeners(self, params: Json) -> Json:
        balancer = self._find(params["LoadBalancerId"], classic=True)
        listeners = [
            {
                "ListenerId": each.id,
                "Protocol": protocol.lower(),
                "ListenerPort": port,
                "InstancePort": each.instance_port,
            }
            for (protocol, port), each in balancer.listeners.items()
        ]
        return {"Listeners": listeners or None}

    def describe_classical_lb_targets(self, params: Json) -> Json:
        ids = sorted(self._find(params["LoadBalancerId"], classic=True).instances)
        return {"Targets": [{"Type": "CVM", "InstanceId": each} for each in ids] or None}

    def register_targets_with_classical_lb(self, params: Json) -> Json:
        balancer = self._idle(params["LoadBalancerId"], classic=True)
        ids = {each["InstanceId"] for each in params["Targets"]}
        require(all(map(self._account.usable, ids)), "InvalidParameterValue")
        return self._start(balancer, lambda: balancer.instances.update(ids))

    def deregister_targets_from_classical_lb(self, params: Json) -> Json:
        balancer, ids = self._idle(params["LoadBalancerId"], classic=True), params["InstanceIds"]
        return self._start(balancer, lambda: balancer.instances.difference_update(ids))


def _targets(params: Json) -> set[tuple[str, int]]:
    require(0 < len(params["Targets"]) <= 20, "InvalidParameterValue.Length")
    return {(each.get("InstanceId") or each["EniIp"], each["Port"]) for each in params["Targets"]}


def _check_settings(protocol: str, params: Json) -> None:
    require(protocol in _CHECK_TYPES, "InvalidParameter.ProtocolCheckFailed")
    session, check = params.get("SessionExpireTime", 0), params.get("HealthCheck")
    require(session == 0 or 30 <= session <= 3600, "InvalidParameterValue.Range")
    if check:
        require(check["CheckType"] in _CHECK_TYPES[protocol], "InvalidParameterValue")
        complete = {"HttpCheckDomain", "HttpVersion"} <= check.keys()
        require(check["CheckType"] != "HTTP" or complete, "MissingParameter")


def _configure(listener: Listener, params: Json) -> None:
    listener.name = params.get("ListenerName", listener.name)
    listener.session = params.get("SessionExpireTime", listener.session)
    listener.check |= params.get("HealthCheck", {})
    if listener.check.get("CheckPort") == -1:
        del listener.check["CheckPort"]
