"""The class that a plugin implements."""

import abc
import collections
import contextlib
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from hawser_sdk import pb
from hawser_sdk._context import Context, run_item
from hawser_sdk._errors import TransientError

T = TypeVar("T")

# Enough to hide a cloud's latency, and few enough not to be throttled at once.
_CONCURRENT_LOOKUPS = 16
_lookup_threads = ThreadPoolExecutor(256, "hawser-lookup")


def _missing(method: str) -> TransientError:
    return TransientError(f"the plugin does not implement {method}")


def expect(kind: type[T], value: object) -> T:
    """A forgotten `return` must be a failure, and never read as an empty answer."""
    if not isinstance(value, kind):
        raise TypeError(f"expected a pb.{kind.__name__} to be returned, not {type(value).__name__}")
    return value


class Plugin(abc.ABC):
    """Override `describe`, and the methods of the capabilities that it declares.

    Methods are plain functions that may block, and are called from many threads at once. One that
    returns is done; for any other outcome, raise a `PluginError`. Treat requests as read-only.
    """

    @abc.abstractmethod
    def describe(self, request: pb.DescribeRequest) -> pb.DescribeResponse:
        """Must not call the cloud.

        The SDK sets the start id and the capabilities `fencing` and `metrics`, and the name and
        version if they are left empty.
        """

    def effective_settings(self) -> str:
        """For --check-config: the settings in effect, as lines of text, with secrets masked."""
        return ""

    def start(self) -> None:  # noqa: B027
        """Called once, when the socket is ours and before the first call.

        An exception ends the process, so do not depend on the cloud.
        """

    def close(self) -> None:  # noqa: B027
        """Called once, after the last call has ended. End what `start` began."""

    def get_metrics(self) -> str:
        """Returns Prometheus text, which the host serves with its own. Must not call the cloud."""
        return ""

    def get_instance(
        self, context: Context, request: pb.GetInstancesRequest, node: pb.Node
    ) -> pb.Instance:
        """The SDK fills in `node_name` and `result`. A missing instance is not an error."""
        raise _missing("get_instance")

    def get_instances(
        self, context: Context, request: pb.GetInstancesRequest
    ) -> Iterable[pb.Instance]:
        """By default, `get_instance` for each Node, concurrently.

        Override it to look up many in one query, and set each `node_name`. An exception then fails
        every Node; to fail one, set its `result`.
        """
        waiting = collections.deque(enumerate(request.nodes))
        answers: dict[int, pb.Instance] = {}

        def look_up(node: pb.Node) -> pb.Instance:
            found, result = run_item(
                context._scope.about("node", node.name),
                lambda item: expect(pb.Instance, self.get_instance(item, request, node)),
            )
            # A copy, since the plugin may return one object for many Nodes.
            instance = pb.Instance()
            if found is not None:
                instance.CopyFrom(found)
            instance.node_name = node.name
            # A result that the plugin set itself stands.
            result.MergeFrom(instance.result)
            instance.result.CopyFrom(result)
            return instance

        def work() -> None:
            with contextlib.suppress(IndexError):
                while True:
                    index, node = waiting.popleft()
                    answers[index] = look_up(node)

        count = min(len(waiting), _CONCURRENT_LOOKUPS) - 1
        others = [_lookup_threads.submit(work) for _ in range(count)]
        # This thread works too, so the call ends even if hung calls hold all the shared threads.
        work()
        for other in others:
            if not other.cancel():
                other.result()
        return [answers[index] for index in range(len(request.nodes))]

    def ensure_load_balancer(
        self, context: Context, request: pb.EnsureLoadBalancersRequest, spec: pb.LoadBalancerSpec
    ) -> Iterable[pb.Ingress]:
        """Makes the load balancer match `spec.service` and `request.nodes`. Returns its addresses.

        No other writing call runs for this Service meanwhile. A dry run may.
        """
        raise _missing("ensure_load_balancer")

    def get_load_balancer(
        self, context: Context, request: pb.GetLoadBalancerRequest
    ) -> pb.GetLoadBalancerResponse:
        """The SDK fills in `result`."""
        raise _missing("get_load_balancer")

    def delete_load_balancer(self, context: Context, request: pb.DeleteLoadBalancerRequest) -> None:
        """Deletes all that was made for the Service's UID. Deleting nothing succeeds.

        No other writing call runs for this Service meanwhile.
        """
        raise _missing("delete_load_balancer")

    def list_routes(self, context: Context, request: pb.ListRoutesRequest) -> Iterable[pb.Route]:
        """Returns all of the cluster's routes, or raises."""
        raise _missing("list_routes")

    def create_route(
        self, context: Context, request: pb.ChangeRoutesRequest, route: pb.Route
    ) -> None:
        """Creating a route that exists with the same target succeeds.

        Routes are changed one at a time, deletes first. A route is not created if the delete of its
        destination failed.
        """
        raise _missing("create_route")

    def delete_route(
        self, context: Context, request: pb.ChangeRoutesRequest, route: pb.Route
    ) -> None:
        """Deleting a route that does not exist succeeds."""
        raise _missing("delete_route")

    def get_volume_labels(
        self, context: Context, request: pb.GetVolumeLabelsRequest
    ) -> pb.GetVolumeLabelsResponse:
        """The SDK fills in `result`. Raise `ImplementedElsewhere` for another cloud's volume."""
        raise _missing("get_volume_labels")
