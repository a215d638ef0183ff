"""Calls a plugin over gRPC in the host's place."""

import datetime
import queue
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import grpc

from clouds.core.objects import Message
from harness import Plugin, stubs
from harness.stubs import pb, rpc
from harness.waiting import DEFAULT_TIMEOUT

CLUSTER_NAME = "kubernetes"

_CALL_TIMEOUT = 120


@dataclass
class Answer:
    """How one call, or a run of calls, ended. The changes and Events are those of all of them."""

    result: Message
    ingress: list[str] = field(default_factory=list)
    changes: list[Message] = field(default_factory=list)
    events: list[Message] = field(default_factory=list)
    calls: int = 1

    @classmethod
    def of(cls, result: Message, ingress: Sequence[Message] = ()) -> "Answer":
        addresses = [entry.ip or entry.hostname for entry in ingress]
        return cls(result, addresses, list(result.changes), list(result.events))

    @property
    def done(self) -> bool:
        return bool(self.result.outcome == pb.OUTCOME_DONE)

    @property
    def pending(self) -> bool:
        return bool(self.result.outcome == pb.OUTCOME_PENDING)

    @property
    def warnings(self) -> list[str]:
        return [event.message for event in self.events if event.warning]


# One call that can write. Its argument is `dry_run`.
Step = Callable[[bool], Answer]


def until_done(step: Step, *, through_failures: bool = False) -> Answer:
    """Asks again while the result is pending, without the wait that the plugin asks for."""
    deadline = time.monotonic() + DEFAULT_TIMEOUT
    answer = step(False)
    while not answer.done:
        assert answer.pending or through_failures, f"the call failed:\n{answer.result}"
        assert time.monotonic() < deadline, f"not done after {answer.calls} calls:\n{answer.result}"
        # Only a plugin that waits for its own clock gets this far.
        time.sleep(0.1 if answer.calls > 5 else 0)
        earlier, answer = answer, step(False)
        answer.changes[:0], answer.events[:0] = earlier.changes, earlier.events
        answer.calls += earlier.calls
    return answer


class Driver:
    """Holds leadership for as long as it is open. `stub` is there for calls that it lacks."""

    def __init__(self, process: Plugin) -> None:
        self.process = process
        self._connect()

    def _connect(self) -> None:
        self._channel = stubs.channel(self.process.socket)
        self.stub = rpc.CloudProviderStub(self._channel)
        request = pb.DescribeRequest(cluster_name=CLUSTER_NAME)
        self.description = self.stub.Describe(request, timeout=_CALL_TIMEOUT)
        self._renewals: queue.SimpleQueue[Message] = queue.SimpleQueue()
        self._renewals.put(pb.HoldLeadershipRequest(time_left=datetime.timedelta(hours=1)))
        self._leadership = self.stub.HoldLeadership(iter(self._renewals.get, None))
        next(self._leadership)

    def close(self) -> None:
        """Kills the plugin."""
        self._renewals.put(None)
        self._channel.close()
        self.process.close()

    def restart(self) -> None:
        self.close()
        self.process.start()
        self.process.wait_until_serving()
        self._connect()

    def ensure_all(
        self,
        services: Sequence[Message],
        nodes: Sequence[Message],
        *,
        dry_run: bool = False,
        only_backends_changed: bool = False,
    ) -> list[Answer]:
        """One call. The answers are in the order of `services`."""
        request = pb.EnsureLoadBalancersRequest(
            cluster_name=CLUSTER_NAME,
            load_balancers=[
                pb.LoadBalancerSpec(service=each, only_backends_changed=only_backends_changed)
                for each in services
            ],
            nodes=sorted(nodes, key=lambda node: node.name),
            dry_run=dry_run,
        )
        try:
            replies = list(self.stub.EnsureLoadBalancers(request, timeout=_CALL_TIMEOUT))
        except grpc.RpcError as error:
            return [_failed(error) for _ in services]
        answers = {reply.service_uid: Answer.of(reply.result, reply.ingress) for reply in replies}
        assert len(replies) == len(services), f"expected one response for each Service: {replies}"
        return [answers[each.uid] for each in services]

    def ensuring(self, service: Message, nodes: Sequence[Message], **options: bool) -> Step:
        return lambda dry_run: self.ensure_all([service], nodes, dry_run=dry_run, **options)[0]

    def deleting(self, service: Message) -> Step:
        def step(dry_run: bool) -> Answer:
            request = pb.DeleteLoadBalancerRequest(
                cluster_name=CLUSTER_NAME, service=service, dry_run=dry_run
            )
            # As the host does, which sends endpoints in an ensure alone.
            request.service.ClearField("endpoints")
            try:
                return Answer.of(
                    self.stub.DeleteLoadBalancer(request, timeout=_CALL_TIMEOUT).result
                )
            except grpc.RpcError as error:
                return _failed(error)

        return step

    def routing(
        self,
        nodes: Sequence[Message],
        *,
        creates: Sequence[Message] = (),
        deletes: Sequence[Message] = (),
    ) -> Step:
        """Its answer has the first result that is not done, and the changes and Events of all."""

        def step(dry_run: bool) -> Answer:
            try:
                reply = self.change_routes(nodes, creates=creates, deletes=deletes, dry_run=dry_run)
            except grpc.RpcError as error:
                return _failed(error)
            results = [*reply.delete_results, *reply.create_results]
            assert len(results) == len(creates) + len(deletes), reply
            return Answer(
                next((each for each in results if each.outcome != pb.OUTCOME_DONE), results[0]),
                changes=[change for each in results for change in each.changes],
                events=[event for each in results for event in each.events],
            )

        return step

    def ensure(self, service: Message, nodes: Sequence[Message], **options: bool) -> Answer:
        """Asks until it is done. A failure fails the test."""
        return until_done(self.ensuring(service, nodes, **options))

    def ensure_once(self, service: Message, nodes: Sequence[Message], **options: bool) -> Answer:
        """One call, whatever its outcome."""
        return self.ensure_all([service], nodes, **options)[0]

    def delete(self, service: Message) -> Answer:
        """Asks until it is done. A failure fails the test."""
        return until_done(self.deleting(service))

    # The rest make one call, return its response, and raise grpc.RpcError for a bare status.

    def get_load_balancer(self, service: Message) -> Message:
        request = pb.GetLoadBalancerRequest(cluster_name=CLUSTER_NAME, service=service)
        return self.stub.GetLoadBalancer(request, timeout=_CALL_TIMEOUT)

    def get_instances(
        self, nodes: Sequence[Message], purpose: int = pb.PURPOSE_INITIALIZE
    ) -> dict[str, Message]:
        """By the name of the Node."""
        request = pb.GetInstancesRequest(cluster_name=CLUSTER_NAME, purpose=purpose, nodes=nodes)
        response = self.stub.GetInstances(request, timeout=_CALL_TIMEOUT)
        return {instance.node_name: instance for instance in response.instances}

    def list_routes(self, nodes: Sequence[Message]) -> list[Message]:
        request = pb.ListRoutesRequest(cluster_name=CLUSTER_NAME, nodes=nodes)
        return list(self.stub.ListRoutes(request, timeout=_CALL_TIMEOUT).routes)

    def change_routes(
        self,
        nodes: Sequence[Message],
        *,
        creates: Sequence[Message] = (),
        deletes: Sequence[Message] = (),
        dry_run: bool = False,
    ) -> Message:
        request = pb.ChangeRoutesRequest(
            cluster_name=CLUSTER_NAME,
            nodes=nodes,
            creates=creates,
            deletes=deletes,
            dry_run=dry_run,
        )
        return self.stub.ChangeRoutes(request, timeout=_CALL_TIMEOUT)

    def get_volume_labels(self, volume: Message) -> Message:
        request = pb.GetVolumeLabelsRequest(cluster_name=CLUSTER_NAME, volume=volume)
        return self.stub.GetVolumeLabels(request, timeout=_CALL_TIMEOUT)

    def get_metrics(self) -> str:
        return str(self.stub.GetMetrics(pb.GetMetricsRequest(), timeout=_CALL_TIMEOUT).text)


def _failed(error: grpc.RpcError) -> Answer:
    """A bare status, read as the protocol says."""
    kind = {
        "INVALID_ARGUMENT": pb.FAILURE_KIND_INVALID_INPUT,
        "OUT_OF_RANGE": pb.FAILURE_KIND_INVALID_INPUT,
        "PERMISSION_DENIED": pb.FAILURE_KIND_DENIED,
        "UNAUTHENTICATED": pb.FAILURE_KIND_DENIED,
        "RESOURCE_EXHAUSTED": pb.FAILURE_KIND_THROTTLED,
    }.get(error.code().name, pb.FAILURE_KIND_TRANSIENT)
    return Answer(pb.Result(outcome=pb.OUTCOME_FAILED, failure_kind=kind, message=error.details()))
