"""A whole plugin with no SDK: nothing but gRPC and the code generated from proto/.

    plain_plugin.py SOCKET FOLDER

Its cloud is FOLDER, with a file for each resource. A file called "outage" beside that folder makes
every call to the cloud fail. The numbers in comments are rules of docs/protocol.md.
"""

import contextlib
import ipaddress
import os
import signal
import socket
import sys
import threading
import time
import uuid
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

import grpc
from hawser.cloudprovider.v1 import cloud_provider_pb2 as provider  # type: ignore[import-not-found]
from hawser.cloudprovider.v1 import cloud_provider_pb2_grpc as rpc
from hawser.cloudprovider.v1 import describe_pb2 as describe
from hawser.cloudprovider.v1 import instances_pb2 as instances
from hawser.cloudprovider.v1 import load_balancers_pb2 as balancers
from hawser.cloudprovider.v1 import result_pb2 as results
from hawser.cloudprovider.v1 import routes_pb2 as routes
from hawser.cloudprovider.v1 import volumes_pb2 as volumes

# For the plugins that are made from this one.
__all__ = ["Cloud", "Plain", "instances", "results", "routes"]

# A message or a gRPC context. Neither has type information.
Message = Any
Context = Any
# Resources by "Kind name". None stands for one that must not exist.
Wanted = dict[str, str | None]

PREFIX = "plain://"
TIER = "plain.example/tier"
# By id: the Node's name, the state and the address.
MACHINES = {
    "m-1": ("node-1", "INSTANCE_STATE_RUNNING", "192.0.2.1"),
    "m-2": ("node-2", "INSTANCE_STATE_RUNNING", "192.0.2.2"),
    "m-3": ("node-3", "INSTANCE_STATE_STOPPED", "192.0.2.3"),
    "m-4": ("node-4", "INSTANCE_STATE_TERMINATED", "192.0.2.4"),
}


def done(**fields: Any) -> Message:
    return results.Result(outcome="OUTCOME_DONE", **fields)


def attempt(work: Callable[[], Message]) -> Message:
    """Gives an item that fails a result of its own, so that the rest of its batch goes on."""
    try:
        return work()
    except (ValueError, OSError) as error:
        kind = "INVALID_INPUT" if isinstance(error, ValueError) else "TRANSIENT"
        return results.Result(
            outcome="OUTCOME_FAILED", failure_kind=f"FAILURE_KIND_{kind}", message=str(error)
        )


class Cloud:
    def __init__(self, folder: Path) -> None:
        self.folder = folder

    def check(self) -> None:
        if self.folder.with_name("outage").exists():
            raise ConnectionError("the cloud does not answer")

    def get(self, key: str) -> str | None:
        self.check()
        with contextlib.suppress(FileNotFoundError):
            return self._file(key).read_text()
        return None

    def find(self, kind: str) -> dict[str, str]:
        self.check()
        keys = [file.name.replace("_", "/") for file in self.folder.glob(f"{kind} *")]
        return {key.split()[1]: value for key in keys if (value := self.get(key)) is not None}

    def put(self, key: str, value: str | None) -> None:
        self.check()
        if value is None:
            self._file(key).unlink(missing_ok=True)
        else:
            draft = self.folder.with_name(f"draft-{uuid.uuid4()}")
            draft.write_text(value)
            draft.replace(self._file(key))

    def _file(self, key: str) -> Path:
        return self.folder / key.replace("/", "_")


class Plain:
    def __init__(self, cloud: Cloud) -> None:
        self.cloud = cloud
        self.start_id = str(uuid.uuid4())
        self.until: dict[object, float] = {}
        self.locks: dict[str, threading.Lock] = defaultdict(threading.Lock)

    def Describe(self, request: Message, context: Context) -> Message:
        offered = ["instances", "load_balancers", "routes", "volumes", "metrics", "fencing"]
        return describe.DescribeResponse(
            name="plain",
            version="1.0",
            start_id=self.start_id,
            capabilities=dict.fromkeys([*offered, "dry_run", "pod_cidrs"], True),
            provider_id_prefixes=[PREFIX],
            annotations=[{"name": TIER, "type": "one of: basic, fast", "default_value": "basic"}],
        )

    def Check(self, request: bytes, context: Context) -> bytes:
        return b"\x08\x01"  # grpc.health.v1's SERVING.

    def GetMetrics(self, request: Message, context: Context) -> Message:
        text = f'# TYPE plain_leading gauge\nplain_leading{{cloud="folder"}} {int(self.leads())}\n'
        return provider.GetMetricsResponse(text=text)

    def HoldLeadership(self, requests: Iterator[Message], context: Context) -> Iterator[Message]:
        stream = object()
        try:
            for request in requests:
                if not request.HasField("time_left"):
                    context.abort(grpc.StatusCode.INVALID_ARGUMENT, "time_left is missing")
                self.grant(stream, request.time_left.ToNanoseconds() / 1e9 - self.age(request))
                yield provider.HoldLeadershipResponse()
        finally:
            self.release(stream)

    def age(self, request: Message) -> float:
        sent = request.sent_at.ToNanoseconds() / 1e9
        return max(0.0, float(time.time() - sent)) if request.HasField("sent_at") else 0.0

    def grant(self, stream: object, seconds: float) -> None:
        self.until[stream] = time.monotonic() + seconds

    def release(self, stream: object) -> None:
        self.until.pop(stream, None)

    def leads(self) -> bool:
        return any(time.monotonic() < end for end in list(self.until.values()))

    def fence(self, request: Message, context: Context) -> None:
        if not request.dry_run and not self.leads():
            context.abort(grpc.StatusCode.FAILED_PRECONDITION, "no leadership time is left")

    def lock(self, key: str) -> contextlib.AbstractContextManager[Any]:
        return self.locks[key]

    def converge(self, wanted: Wanted, request: Message, context: Context) -> Message:
        """Makes the cloud as wanted, and lists the changes. A dry run only lists them."""
        result = done()
        for key, value in wanted.items():
            if (present := self.cloud.get(key)) == value:
                continue
            action = "CREATE" if present is None else "DELETE" if value is None else "UPDATE"
            kind, name = key.split()
            result.changes.add(action=f"CHANGE_ACTION_{action}", kind=kind, name=name)
            if not request.dry_run:
                if not (context.is_active() and self.leads()):  # 2.4, 9.6
                    raise TimeoutError("the call or the leadership has ended")
                self.cloud.put(key, value)
        return result

    def GetInstances(self, request: Message, context: Context) -> Message:
        return instances.GetInstancesResponse(instances=map(self.instance, request.nodes))

    def machine_id(self, node: Message) -> str:
        by_name = (key for key, machine in MACHINES.items() if machine[0] == node.name)
        return str(node.provider_id.removeprefix(PREFIX) or next(by_name, "m-0"))

    def instance(self, node: Message) -> Message:
        answer = instances.Instance(node_name=node.name)
        key = self.machine_id(node)
        if not key.startswith("m-"):  # 5.6
            answer.state = instances.INSTANCE_STATE_NOT_MANAGED
        elif result := attempt(self.cloud.check):  # 2.3
            answer.result.CopyFrom(result)
        elif key not in MACHINES:
            answer.state = instances.INSTANCE_STATE_NOT_FOUND
        else:
            name, state, address = MACHINES[key]
            answer.state = instances.InstanceState.Value(state)
            answer.provider_id, answer.zone, answer.region = PREFIX + key, "plain-a", "plain"
            answer.addresses.add(type="NODE_ADDRESS_TYPE_INTERNAL_IP", address=address)
            answer.addresses.add(type="NODE_ADDRESS_TYPE_HOSTNAME", address=name)
            answer.labels["plain.example/rack"] = "r1"
            answer.pod_cidrs.append(f"10.1.{key[2:]}.0/24")
        return answer

    def key(self, service: Message) -> str:
        if not service.uid:
            raise ValueError("the Service has no UID")
        return str(service.uid)

    def ingress(self, service: Message) -> list[Message]:
        return [balancers.Ingress(hostname=f"lb-{self.key(service)}.plain.example")]

    def parts(self, service: Message, nodes: list[Message]) -> Wanted:
        tier = service.annotations.get(TIER, "basic")
        if tier not in ("basic", "fast") or {port.protocol for port in service.ports} != {"TCP"}:
            raise ValueError(f"{TIER} must be basic or fast, and every port TCP")
        key = self.key(service)
        return {
            f"Pool {key}": " ".join(node.name for node in nodes if node.backend),
            f"Balancer {key}": tier + "".join(f" {p.port}:{p.node_port}" for p in service.ports),
        }

    def ensure(self, spec: Message, request: Message, context: Context) -> Message:
        result = self.converge(self.parts(spec.service, request.nodes), request, context)
        if result.changes and not request.dry_run:  # As a cloud that takes its time would.
            result.outcome = results.OUTCOME_PENDING
            result.retry_after.FromMilliseconds(1)
        return result

    def respond(self, spec: Message, request: Message, context: Context) -> Message:
        with self.lock(spec.service.uid):  # 6.14
            result = attempt(lambda: self.ensure(spec, request, context))
        ingress = self.ingress(spec.service) if result.outcome == results.OUTCOME_DONE else []
        return balancers.EnsureLoadBalancersResponse(
            service_uid=spec.service.uid, result=result, ingress=ingress
        )

    def EnsureLoadBalancers(self, request: Message, context: Context) -> Iterator[Message]:
        self.fence(request, context)
        for spec in request.load_balancers:
            yield self.respond(spec, request, context)

    def GetLoadBalancer(self, request: Message, context: Context) -> Message:
        response = balancers.GetLoadBalancerResponse()

        def look() -> Message:
            response.exists = self.cloud.get(f"Balancer {self.key(request.service)}") is not None
            response.ingress.extend(self.ingress(request.service) if response.exists else [])
            return done()

        response.result.CopyFrom(attempt(look))
        return response

    def delete(self, request: Message, context: Context) -> Message:
        key = self.key(request.service)
        return self.converge({f"Balancer {key}": None, f"Pool {key}": None}, request, context)

    def DeleteLoadBalancer(self, request: Message, context: Context) -> Message:
        self.fence(request, context)
        with self.lock(request.service.uid):
            result = attempt(lambda: self.delete(request, context))
        return balancers.DeleteLoadBalancerResponse(result=result)

    def ListRoutes(self, request: Message, context: Context) -> Message:
        sent = {node.name for node in request.nodes}
        response = routes.ListRoutesResponse()
        try:
            for cidr, node in self.cloud.find("Route").items():
                response.routes.add(destination_cidr=cidr, node_name=node if node in sent else "")
        except OSError as error:
            context.abort(grpc.StatusCode.UNAVAILABLE, str(error))
        return response

    def route(self, cidr: str, node: str | None, request: Message, context: Context) -> Message:
        key = f"Route {ipaddress.ip_network(cidr)}"
        return self.converge({key: node}, request, context)

    def ChangeRoutes(self, request: Message, context: Context) -> Message:
        self.fence(request, context)

        def change(route: Message, node: str | None) -> Message:
            return attempt(lambda: self.route(route.destination_cidr, node, request, context))

        with self.lock("routes"):
            return routes.ChangeRoutesResponse(
                delete_results=[change(route, None) for route in request.deletes],
                create_results=[change(route, route.node_name) for route in request.creates],
            )

    def GetVolumeLabels(self, request: Message, context: Context) -> Message:
        response = volumes.GetVolumeLabelsResponse()

        def look() -> Message:
            if request.volume.csi_driver != "plain.example":
                return results.Result(outcome="OUTCOME_IMPLEMENTED_ELSEWHERE")
            self.cloud.check()
            if request.volume.id != "disk-1":
                raise FileNotFoundError(f"there is no disk {request.volume.id!r}")
            response.zones.append("plain-a")
            return done()

        response.result.CopyFrom(attempt(look))
        return response

    def server_options(self) -> list[tuple[str, int]]:
        return [("grpc.max_receive_message_length", 128 << 20)]  # 1.7

    def claim(self, path: str) -> None:
        """gRPC replaces any socket that it finds, a live one too (1.3, 1.4)."""
        with socket.socket(socket.AF_UNIX) as probe:
            if probe.connect_ex(path) == 0:
                sys.exit(f"another process serves on {path}")

    def serve(self, path: str) -> Any:
        self.claim(path)
        server = grpc.server(ThreadPoolExecutor(300), options=self.server_options())
        rpc.add_CloudProviderServicer_to_server(self, server)
        health: dict[str, Any] = {"Check": grpc.unary_unary_rpc_method_handler(self.Check)}
        server.add_generic_rpc_handlers(
            [grpc.method_handlers_generic_handler("grpc.health.v1.Health", health)]
        )
        umask = os.umask(0o117)  # 1.2
        server.add_insecure_port(f"unix:{path}")
        os.umask(umask)
        server.start()
        return server

    def run(self, path: str) -> None:
        signal.pthread_sigmask(signal.SIG_BLOCK, [signal.SIGTERM])
        server = self.serve(path)
        signal.sigwait([signal.SIGTERM])
        # Its calls are short. The leadership stream would use up a longer grace (1.5).
        server.stop(grace=0.1).wait()


if __name__ == "__main__":
    Plain(Cloud(Path(sys.argv[2]))).run(sys.argv[1])
