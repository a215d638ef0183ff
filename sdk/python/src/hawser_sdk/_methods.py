"""Turns each call of the protocol into calls of a Plugin's methods, on other threads."""

import asyncio
import secrets
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

import grpc

from hawser_sdk import pb
from hawser_sdk._call import Call, Claims, StatusError, parse
from hawser_sdk._context import Context, Scope, clean, run_ensure, run_item
from hawser_sdk._errors import InvalidInputError, TransientError, result_of
from hawser_sdk._leadership import Leadership
from hawser_sdk._plugin import Plugin, expect
from hawser_sdk._text import redact

T = TypeVar("T")
R = TypeVar("R", pb.GetLoadBalancerResponse, pb.GetVolumeLabelsResponse)

_NO_UID = "the Service has no UID"
_CODES = {
    pb.FAILURE_KIND_INVALID_INPUT: grpc.StatusCode.INVALID_ARGUMENT,
    pb.FAILURE_KIND_DENIED: grpc.StatusCode.PERMISSION_DENIED,
    pb.FAILURE_KIND_THROTTLED: grpc.StatusCode.RESOURCE_EXHAUSTED,
}
# A capability needs every method of one of its groups.
_NEEDS = {
    "instances": [["get_instance"], ["get_instances"]],
    "load_balancers": [["ensure_load_balancer", "get_load_balancer", "delete_load_balancer"]],
    "routes": [["list_routes", "create_route", "delete_route"]],
    "volumes": [["get_volume_labels"]],
}


def status_of(result: pb.Result) -> StatusError:
    return StatusError(_CODES.get(result.failure_kind, grpc.StatusCode.UNAVAILABLE), result.message)


def _about(scope: Scope, service: pb.Service) -> Scope:
    return scope.about("service", f"{service.namespace}/{service.name}")


def _require_uid(service: pb.Service) -> None:
    if not service.uid:
        raise StatusError(grpc.StatusCode.INVALID_ARGUMENT, _NO_UID)


class Methods:
    """`by_name` has a coroutine for each call. None ends before the plugin's code has returned."""

    def __init__(self, plugin: Plugin, name: str, version: str, leadership: Leadership) -> None:
        self._plugin = plugin
        self._name, self._version = name, version
        self._leadership = leadership
        self._start_id = secrets.token_hex(16)
        self._services, self._route_tables = Claims(), Claims()
        # Apart, so that hung load balancers cannot starve a lookup. Threads start on demand.
        self._call_threads = ThreadPoolExecutor(1024, "hawser-call")
        self._service_threads = ThreadPoolExecutor(256, "hawser-service")
        self.by_name: dict[str, Callable[[Call], Awaitable[None]]] = {
            "Describe": self._describe,
            "GetInstances": self._get_instances,
            "EnsureLoadBalancers": self._ensure_load_balancers,
            "GetLoadBalancer": self._get_load_balancer,
            "DeleteLoadBalancer": self._delete_load_balancer,
            "ListRoutes": self._list_routes,
            "ChangeRoutes": self._change_routes,
            "GetVolumeLabels": self._get_volume_labels,
            "GetMetrics": self._get_metrics,
        }

    async def _run(self, scope: Scope, work: Callable[[Context], T]) -> tuple[T | None, pb.Result]:
        return await asyncio.wrap_future(self._call_threads.submit(run_item, scope, work))

    async def _run_whole(self, scope: Scope, work: Callable[[Context], T]) -> T:
        """For a response with no `result`, where a failure is a bare status."""
        value, result = await self._run(scope, work)
        if value is None:
            raise status_of(result)
        return value

    def _has(self, method: str) -> bool:
        bound = getattr(self._plugin, method)
        return getattr(bound, "__func__", bound) is not getattr(Plugin, method)

    async def _describe(self, call: Call) -> None:
        request = parse(pb.DescribeRequest, call.request)
        call.begin(request.cluster_name, read_only=True)
        declared = await self._run_whole(
            call.scope, lambda _: expect(pb.DescribeResponse, self._plugin.describe(request))
        )
        for capability, groups in _NEEDS.items():
            lacking = [[method for method in group if not self._has(method)] for group in groups]
            if getattr(declared.capabilities, capability) and all(lacking):
                problem = f"the plugin declares {capability} but lacks {', '.join(lacking[0])}"
                raise StatusError(grpc.StatusCode.FAILED_PRECONDITION, problem)
        response = pb.DescribeResponse(name=self._name, version=self._version)
        response.MergeFrom(declared)
        response.start_id = self._start_id
        response.capabilities.fencing = True
        response.capabilities.metrics = self._has("get_metrics")
        call.reply(response)

    async def _get_instances(self, call: Call) -> None:
        request = parse(pb.GetInstancesRequest, call.request)
        # Not fenced as a whole: few plugins write here, and check_may_write guards those.
        read_only = request.purpose != pb.PURPOSE_INITIALIZE
        call.begin(request.cluster_name, dry_run=request.dry_run, read_only=read_only)

        def look_up(context: Context) -> pb.GetInstancesResponse:
            instances = list(self._plugin.get_instances(context, request))
            response = pb.GetInstancesResponse(instances=instances)
            for instance in response.instances:
                if instance.HasField("result"):
                    clean(instance.result)
            return response

        response, result = await self._run(call.scope, look_up)
        if response is None:
            if result.outcome == pb.OUTCOME_FAILED and not result.HasField("retry_after"):
                raise status_of(result)
            # A bare status would lose the outcome or the delay, so each Node carries it.
            response = pb.GetInstancesResponse()
            for node in request.nodes:
                response.instances.add(node_name=node.name, result=result)
        call.reply(response)

    async def _ensure_load_balancers(self, call: Call) -> None:
        request = parse(pb.EnsureLoadBalancersRequest, call.request)
        call.begin(request.cluster_name, dry_run=request.dry_run)
        call.fence(self._leadership)
        seen = set()
        for spec in request.load_balancers:
            if (uid := spec.service.uid) and uid in seen:
                problem = f"the Service UID {uid} comes twice"
                raise StatusError(grpc.StatusCode.INVALID_ARGUMENT, problem)
            seen.add(uid)
        await asyncio.gather(
            *(self._ensure(call, request, spec) for spec in request.load_balancers)
        )

    async def _ensure(
        self, call: Call, request: pb.EnsureLoadBalancersRequest, spec: pb.LoadBalancerSpec
    ) -> None:
        try:
            if not spec.service.uid:
                raise InvalidInputError(_NO_UID)
            async with self._services.hold(call, spec.service.uid):
                running = self._service_threads.submit(
                    run_ensure,
                    _about(call.scope, spec.service),
                    lambda context: self._plugin.ensure_load_balancer(context, request, spec),
                )
                response = await asyncio.wrap_future(running)
        except Exception as error:
            response = pb.EnsureLoadBalancersResponse(result=result_of(error))
        response.service_uid = spec.service.uid
        call.reply(response)

    async def _get_load_balancer(self, call: Call) -> None:
        request = parse(pb.GetLoadBalancerRequest, call.request)
        _require_uid(request.service)
        call.begin(request.cluster_name, read_only=True)
        await self._answer(
            call,
            _about(call.scope, request.service),
            pb.GetLoadBalancerResponse(),
            lambda context: self._plugin.get_load_balancer(context, request),
        )

    async def _get_volume_labels(self, call: Call) -> None:
        request = parse(pb.GetVolumeLabelsRequest, call.request)
        call.begin(request.cluster_name, read_only=True)
        await self._answer(
            call,
            call.scope.about("volume", request.volume.name),
            pb.GetVolumeLabelsResponse(),
            lambda context: self._plugin.get_volume_labels(context, request),
        )

    async def _answer(
        self, call: Call, scope: Scope, empty: R, work: Callable[[Context], R]
    ) -> None:
        answer, result = await self._run(scope, lambda context: expect(type(empty), work(context)))
        response = type(empty)(result=result)
        if answer is not None:
            response.MergeFrom(answer)  # A result that the plugin set itself stands.
            clean(response.result)
        call.reply(response)

    async def _delete_load_balancer(self, call: Call) -> None:
        request = parse(pb.DeleteLoadBalancerRequest, call.request)
        _require_uid(request.service)
        call.begin(request.cluster_name, dry_run=request.dry_run)
        call.fence(self._leadership)
        async with self._services.hold(call, request.service.uid):
            running = self._service_threads.submit(
                run_item,
                _about(call.scope, request.service),
                lambda context: self._plugin.delete_load_balancer(context, request),
            )
            _, result = await asyncio.wrap_future(running)
        call.reply(pb.DeleteLoadBalancerResponse(result=result))

    async def _list_routes(self, call: Call) -> None:
        request = parse(pb.ListRoutesRequest, call.request)
        call.begin(request.cluster_name, read_only=True)

        def list_all(context: Context) -> pb.ListRoutesResponse:
            return pb.ListRoutesResponse(routes=list(self._plugin.list_routes(context, request)))

        call.reply(await self._run_whole(call.scope, list_all))

    async def _change_routes(self, call: Call) -> None:
        request = parse(pb.ChangeRoutesRequest, call.request)
        call.begin(request.cluster_name, dry_run=request.dry_run)
        call.fence(self._leadership)
        async with self._route_tables.hold(call, request.cluster_name):
            running = self._call_threads.submit(self._change_each, call.scope, request)
            call.reply(await asyncio.wrap_future(running))

    def _change_each(
        self, scope: Scope, request: pb.ChangeRoutesRequest
    ) -> pb.ChangeRoutesResponse:
        def change(method: Callable[..., None], route: pb.Route) -> pb.Result:
            about = scope.about("route", route.destination_cidr)
            return run_item(about, lambda context: method(context, request, route))[1]

        response, still_there = pb.ChangeRoutesResponse(), set()
        for route in request.deletes:
            response.delete_results.append(change(self._plugin.delete_route, route))
            if response.delete_results[-1].outcome != pb.OUTCOME_DONE:
                still_there.add(route.destination_cidr)
        for route in request.creates:
            if route.destination_cidr in still_there:
                problem = f"the old route to {route.destination_cidr} was not deleted"
                response.create_results.append(result_of(TransientError(problem)))
            else:
                response.create_results.append(change(self._plugin.create_route, route))
        return response

    async def _get_metrics(self, call: Call) -> None:
        def gather(_: Context) -> pb.GetMetricsResponse:
            return pb.GetMetricsResponse(text=redact(self._plugin.get_metrics()))

        call.reply(await self._run_whole(call.scope, gather))
