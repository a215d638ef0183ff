"""A plugin whose answers a test can script, and which records its calls.

Left alone it is a small, correct cloud. It runs on threads of the test's own process, so a script
is an ordinary function. It also notes each call that breaks the protocol, in `violations`.
"""

import itertools
import re
import threading
import time
import uuid
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import grpc

from harness import eventually
from harness.stubs import pb, rpc

# The generated messages have no types.
Message = Any

_CAPABILITIES = {
    "GetInstances": "instances",
    "EnsureLoadBalancers": "load_balancers",
    "GetLoadBalancer": "load_balancers",
    "DeleteLoadBalancer": "load_balancers",
    "ListRoutes": "routes",
    "ChangeRoutes": "routes",
    "GetVolumeLabels": "volumes",
}
WRITES = ("EnsureLoadBalancers", "DeleteLoadBalancer", "ChangeRoutes")
_TRACEPARENT = re.compile(r"00-[0-9a-f]{32}-[0-9a-f]{16}-[0-9a-f]{2}")
_serial = itertools.count(1)


def done(**fields: Any) -> Message:
    return pb.Result(outcome=pb.OUTCOME_DONE, **fields)


def pending(message: str = "under way", retry_ms: int = 100, **fields: Any) -> Message:
    result = pb.Result(outcome=pb.OUTCOME_PENDING, message=message, **fields)
    result.retry_after.FromMilliseconds(retry_ms)
    return result


def failed(message: str, kind: str = "TRANSIENT", retry_ms: int = 0, **fields: Any) -> Message:
    result = pb.Result(
        outcome=pb.OUTCOME_FAILED, failure_kind=f"FAILURE_KIND_{kind}", message=message, **fields
    )
    if retry_ms:
        result.retry_after.FromMilliseconds(retry_ms)
    return result


def address(text: str, kind: str = "INTERNAL_IP") -> Message:
    return pb.NodeAddress(type=f"NODE_ADDRESS_TYPE_{kind}", address=text)


def answer(result: Message, *ips: str) -> Message:
    """Returns the answer to an ensure."""
    return pb.EnsureLoadBalancersResponse(result=result, ingress=[{"ip": ip} for ip in ips])


def in_turn(*answers: Message) -> Callable[..., Message]:
    """Returns a script that gives these answers, and from then on leaves it to the cloud."""
    remaining = iter(answers)
    return lambda *_: next(remaining, None)


@dataclass(frozen=True)
class Call:
    method: str
    request: Message
    at: float  # Wall clock.


@dataclass(frozen=True)
class Ensure:
    """One Service's part of a call."""

    service: Message
    only_backends_changed: bool
    request: Message
    at: float

    @property
    def backends(self) -> list[str]:
        return [node.name for node in self.request.nodes if node.backend]


@dataclass
class LoadBalancer:
    name: str
    ip: str
    backends: list[str] = field(default_factory=list)


class Hold:
    """A script that keeps work waiting until it is released, or its call ends."""

    def __init__(self) -> None:
        self.arrivals = 0
        self.abandoned = 0
        self._released = threading.Event()

    def __call__(self, _: Message, context: Any) -> None:
        self.arrivals += 1
        while not self._released.wait(0.02):
            if not context.is_active():
                self.abandoned += 1
                return

    def wait_for_call(self, count: int = 1) -> None:
        eventually(lambda: self.arrivals >= count, f"call {count} to reach the plugin")

    def release(self) -> None:
        self._released.set()


class ScriptedPlugin:
    """Serves providerIDs of the form NAME://i-NODE, unless `description` says otherwise.

    A script is either an answer, or a function of the item and the gRPC context. A function that
    returns None leaves the answer to the cloud. Scripts may be changed at any time:

      on_call[method]          the whole request, as it arrives
      on_instance[node name]   a pb.Instance
      on_ensure[service name]  a pb.EnsureLoadBalancersResponse; see `answer`
      on_delete[service name]  a pb.Result
      on_create_route[cidr]    a pb.Result
    """

    def __init__(self, name: str, socket: Path, **description: Any) -> None:
        self.name = name
        self.socket = socket
        self.flag = f"--plugin={name}={socket}"
        able = dict.fromkeys(("instances", "load_balancers", "routes", "fencing", "dry_run"), True)
        defaults = {"capabilities": able, "provider_id_prefixes": [f"{name}://"]}
        self.description = pb.DescribeResponse(name=name, version="1", **(defaults | description))

        self.instances: dict[str, Message] = {}  # By Node name.
        self.load_balancers: dict[str, LoadBalancer] = {}  # By Service UID.
        self.routes: dict[str, Message] = {}  # By destination.

        self.on_call: dict[str, Any] = {}
        self.on_instance: dict[str, Any] = {}
        self.on_ensure: dict[str, Any] = {}
        self.on_delete: dict[str, Any] = {}
        self.on_create_route: dict[str, Any] = {}

        self.history: list[Call] = []
        self.violations: list[str] = []
        self.may_write_until = 0.0  # Wall clock; zero if no host has led since the start.
        self._server: Any = None
        self._servicer: _Servicer

    def start(self) -> None:
        """Starts a new run, with the cloud as it was."""
        self.stop()
        self.description.start_id = uuid.uuid4().hex
        self.may_write_until = 0.0
        limits = [("grpc.max_receive_message_length", 128 << 20)]
        self._server = grpc.server(ThreadPoolExecutor(64), options=limits)
        self._servicer = _Servicer(self)
        rpc.add_CloudProviderServicer_to_server(self._servicer, self._server)
        self._server.add_insecure_port(f"unix:{self.socket}")
        self._server.start()

    def stop(self) -> None:
        """Ends the run at once, cutting off the calls in flight."""
        if self._server is not None:
            self._servicer.ended = True
            self._server.stop(None).wait()
            self._server = None

    def provider_id(self, node: str) -> str:
        return f"{self.description.provider_id_prefixes[0]}i-{node}"

    def add(self, *nodes: str, **fields: Any) -> None:
        """Creates or replaces running instances. Keywords set fields of pb.Instance."""
        for node in nodes:
            number = next(_serial)
            defaults = {
                "state": pb.INSTANCE_STATE_RUNNING,
                "provider_id": self.provider_id(node),
                "addresses": [address(f"10.0.{number // 250}.{number % 250 + 1}")],
                "instance_type": "small",
                "region": "lab",
                "zone": "lab-a",
            }
            self.instances[node] = pb.Instance(**(defaults | fields))

    def calls(self, *methods: str) -> list[Call]:
        return [call for call in self.history if call.method in methods]

    def lookups(self, node: str, purpose: int | None = None) -> list[Call]:
        return [
            call
            for call in self.calls("GetInstances")
            if purpose in (None, call.request.purpose)
            and any(entry.name == node for entry in call.request.nodes)
        ]

    def ensures(self, service: str) -> list[Ensure]:
        """Leaves out dry runs."""
        return [
            Ensure(spec.service, spec.only_backends_changed, call.request, call.at)
            for call in self.calls("EnsureLoadBalancers")
            for spec in call.request.load_balancers
            if spec.service.name == service and not call.request.dry_run
        ]

    def deletes(self, service: str) -> list[Call]:
        calls = self.calls("DeleteLoadBalancer")
        return [c for c in calls if c.request.service.name == service and not c.request.dry_run]

    def backends(self, service: str) -> list[str]:
        """Raises LookupError if the Service has no load balancer."""
        return {lb.name: lb.backends for lb in list(self.load_balancers.values())}[service]

    def route_table(self) -> dict[str, str]:
        return {cidr: route.node_name for cidr, route in list(self.routes.items())}

    def wait_for_checks(self, *nodes: str, count: int = 3) -> None:
        """Waits for more checks of these Nodes, by when the host has acted on the first of them."""
        goals = {node: len(self.lookups(node, pb.PURPOSE_CHECK)) + count for node in nodes}
        eventually(
            lambda: all(len(self.lookups(n, pb.PURPOSE_CHECK)) >= goals[n] for n in nodes),
            f"{count} more checks of {nodes}",
        )


def _play(script: Any, item: Message, context: Any) -> Message:
    """Returns a copy of the script's answer, or None."""
    given = script(item, context) if callable(script) else script
    if not context.is_active():
        context.abort(grpc.StatusCode.CANCELLED, "the call has ended")
    return None if given is None else type(given).FromString(given.SerializeToString())


def _find(cloud: dict[str, Message], node: Message) -> Message:
    instance = cloud.get(node.name)
    if instance is None or node.provider_id not in ("", instance.provider_id):
        return pb.Instance(state=pb.INSTANCE_STATE_NOT_FOUND)
    return pb.Instance.FromString(instance.SerializeToString())


def _change(action: str, kind: str, name: str) -> Message:
    return pb.Change(action=f"CHANGE_ACTION_{action}", kind=kind, name=name)


class _Servicer(rpc.CloudProviderServicer):  # type: ignore[misc]
    def __init__(self, plugin: ScriptedPlugin) -> None:
        self._plugin = plugin
        # A handler can outlive its run, and must not be judged by the state of the next.
        self.ended = False

    def _require(self, holds: bool, fault: str) -> None:
        if not holds and not self.ended:
            self._plugin.violations.append(fault)

    def _begin(self, method: str, request: Message, context: Any) -> Message:
        plugin, able = self._plugin, self._plugin.description.capabilities
        plugin.history.append(Call(method, request, time.time()))
        metadata = dict(context.invocation_metadata())
        self._require(context.time_remaining() < 86400, f"{method} has no deadline")
        self._require(bool(metadata.get("x-request-id")), f"{method} has no request id")
        traced = _TRACEPARENT.fullmatch(metadata.get("traceparent", ""))
        self._require(bool(traced), f"{method} has no traceparent")
        self._require(bool(request.cluster_name), f"{method} has no cluster name")
        if method in _CAPABILITIES:
            self._require(getattr(able, _CAPABILITIES[method]), f"{method} was not declared")
        if getattr(request, "dry_run", False):
            self._require(able.dry_run, f"a dry run of {method} was not declared")
        elif method in WRITES and able.fencing:
            self._require(plugin.may_write_until > 0, f"{method} came before any leadership")
        names = [node.name for node in getattr(request, "nodes", [])]
        self._require(len(names) == len(set(names)), f"{method} names a Node twice: {names}")
        return _play(plugin.on_call.get(method), request, context)

    def Describe(self, request: Message, context: Any) -> Message:
        return self._begin("Describe", request, context) or self._plugin.description

    def HoldLeadership(self, requests: Iterator[Message], _: Any) -> Iterator[Message]:
        self._require(self._plugin.description.capabilities.fencing, "fencing was not declared")
        for request in requests:
            sent = request.sent_at.ToNanoseconds() or time.time_ns()
            self._plugin.may_write_until = (sent + request.time_left.ToNanoseconds()) / 1e9
            yield pb.HoldLeadershipResponse()

    def GetInstances(self, request: Message, context: Any) -> Message:
        # The cloud is read first, so that a call which is held gives a stale answer.
        cloud = dict(self._plugin.instances)
        found = [_find(cloud, node) for node in request.nodes]
        if scripted := self._begin("GetInstances", request, context):
            return scripted
        limit = self._plugin.description.limits.max_instances_per_call or 100
        self._require(len(request.nodes) <= limit, f"{len(request.nodes)} Nodes in one call")
        response = pb.GetInstancesResponse()
        for node, instance in zip(request.nodes, found, strict=True):
            scripted = _play(self._plugin.on_instance.get(node.name), node, context)
            response.instances.append(scripted or instance)
            response.instances[-1].node_name = node.name
        return response

    def EnsureLoadBalancers(self, request: Message, context: Any) -> Iterator[Message]:
        uids = [spec.service.uid for spec in request.load_balancers]
        names = [node.name for node in request.nodes]
        limit = self._plugin.description.limits.max_services_per_call or 200
        self._require(len(set(uids)) == len(uids) <= limit, f"one call ensures {uids}")
        self._require(names == sorted(names), f"Nodes are not sorted: {names}")
        if (scripted := self._begin("EnsureLoadBalancers", request, context)) is not None:
            yield scripted
            return
        with ThreadPoolExecutor(len(uids)) as pool:
            specs = request.load_balancers
            work = [pool.submit(self._ensure, spec.service, request, context) for spec in specs]
            for finished in as_completed(work):
                yield finished.result()

    def _ensure(self, service: Message, request: Message, context: Any) -> Message:
        response = _play(self._plugin.on_ensure.get(service.name), service, context)
        if response is None:
            backends = [node.name for node in request.nodes if node.backend]
            old = self._plugin.load_balancers.get(service.uid)
            ip = old.ip if old else f"203.0.113.{next(_serial) % 250 + 1}"
            new = LoadBalancer(service.name, ip, backends)
            change = _change("UPDATE" if old else "CREATE", "LoadBalancer", service.name)
            response = answer(done(changes=[] if new == old else [change]), ip)
            if not request.dry_run:
                self._plugin.load_balancers[service.uid] = new
        response.service_uid = service.uid
        return response

    def GetLoadBalancer(self, request: Message, context: Any) -> Message:
        self._begin("GetLoadBalancer", request, context)
        found = self._plugin.load_balancers.get(request.service.uid)
        ingress = [{"ip": found.ip}] if found else []
        return pb.GetLoadBalancerResponse(result=done(), exists=bool(found), ingress=ingress)

    def DeleteLoadBalancer(self, request: Message, context: Any) -> Message:
        self._begin("DeleteLoadBalancer", request, context)
        service = request.service
        result = _play(self._plugin.on_delete.get(service.name), service, context)
        if result is None and not request.dry_run:
            self._plugin.load_balancers.pop(service.uid, None)
        return pb.DeleteLoadBalancerResponse(result=result or done())

    def GetVolumeLabels(self, request: Message, context: Any) -> Message:
        elsewhere = pb.Result(outcome=pb.OUTCOME_IMPLEMENTED_ELSEWHERE)
        scripted = self._begin("GetVolumeLabels", request, context)
        return scripted or pb.GetVolumeLabelsResponse(result=elsewhere)

    def ListRoutes(self, request: Message, context: Any) -> Message:
        self._begin("ListRoutes", request, context)
        response = pb.ListRoutesResponse(routes=list(self._plugin.routes.values()))
        sent = {node.name for node in request.nodes}
        for route in response.routes:
            if route.node_name not in sent:
                route.node_name = ""
        return response

    def ChangeRoutes(self, request: Message, context: Any) -> Message:
        if scripted := self._begin("ChangeRoutes", request, context):
            return scripted
        size = len(request.deletes) + len(request.creates)
        limit = self._plugin.description.limits.max_route_changes_per_call or 200
        self._require(0 < size <= limit, f"{size} route changes in one call")
        table = dict(self._plugin.routes) if request.dry_run else self._plugin.routes
        response = pb.ChangeRoutesResponse()
        for route in request.deletes:
            table.pop(route.destination_cidr, None)
            change = _change("DELETE", "Route", route.destination_cidr)
            response.delete_results.append(done(changes=[change]))
        for route in request.creates:
            cidr = route.destination_cidr
            result = _play(self._plugin.on_create_route.get(cidr), route, context)
            if result is None:
                made = pb.Route(name=route.name, destination_cidr=cidr, node_name=route.node_name)
                taken = table.setdefault(cidr, made).node_name != route.node_name
                self._require(not taken, f"{cidr} is created before its old route is deleted")
            response.create_results.append(
                result or done(changes=[_change("CREATE", "Route", cidr)])
            )
        return response
