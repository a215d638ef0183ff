"""Faults in load balancers and routes."""

import contextlib
import time
from collections.abc import Iterator
from typing import Any

import grpc

from conformance.broken.registry import GONE, failed, linger, replaces, spoils
from conformance.plain_plugin import (
    Cloud,
    Context,
    Message,
    Plain,
    done,
    routes,
)

# Load balancers


@replaces("EnsureLoadBalancers", "lb.batch")
def answers_only_the_first_service(
    self: Any, request: Message, context: Context
) -> Iterator[Message]:
    yield next(Plain.EnsureLoadBalancers(self, request, context))


@spoils("ingress", "lb.create")
def puts_a_name_in_the_ip_field(ingress: list[Message], service: Message) -> None:
    ingress[0].ip = ingress[0].hostname


@replaces("ensure", "lb.second-ensure")
def writes_at_every_ensure_and_does_not_say(
    self: Any, spec: Message, request: Message, context: Context
) -> Any:
    self.cloud.put(f"Stamp {spec.service.uid}", str(time.monotonic_ns()))
    return Plain.ensure(self, spec, request, context)


@spoils("parts", "lb.ports")
def serves_only_the_first_port(parts: Any, service: Message, nodes: list[Message]) -> None:
    key = f"Balancer {service.uid}"
    parts[key] = " ".join(parts[key].split()[:2])


@spoils("parts", "lb.backends")
def makes_every_node_a_backend(parts: Any, service: Message, nodes: list[Message]) -> None:
    parts[f"Pool {service.uid}"] = " ".join(node.name for node in nodes)


@spoils("parts", "lb.undecided")
def drops_undecided_nodes(parts: Any, service: Message, nodes: list[Message]) -> None:
    sure = (node.name for node in nodes if node.backend and not node.undecided)
    parts[f"Pool {service.uid}"] = " ".join(sure)


@replaces("parts", "lb.gone-backend")
def fails_for_a_backend_that_is_gone(self: Any, service: Message, nodes: list[Message]) -> Any:
    if any(node.backend and self.instance(node).state == GONE for node in nodes):
        raise FileNotFoundError("no such machine")
    return Plain.parts(self, service, nodes)


@replaces("ensure", "lb.invalid")
def creates_before_it_validates(
    self: Any, spec: Message, request: Message, context: Context
) -> Any:
    self.converge({f"Pool {spec.service.uid}": "node-1 node-2"}, request, context)
    return Plain.ensure(self, spec, request, context)


@replaces("EnsureLoadBalancers", "lb.one-bad")
def stops_at_the_first_bad_service(
    self: Any, request: Message, context: Context
) -> Iterator[Message]:
    for response in Plain.EnsureLoadBalancers(self, request, context):
        if failed(response.result):
            context.abort(grpc.StatusCode.INVALID_ARGUMENT, response.result.message)
        yield response


@spoils("GetLoadBalancer", "lb.get")
def forgets_the_ingress_in_a_get(response: Message, *_: object) -> None:
    response.ClearField("ingress")


@replaces("delete", "lb.delete")
def leaks_the_pool(self: Any, request: Message, context: Context) -> Any:
    return self.converge({f"Balancer {request.service.uid}": None}, request, context)


@replaces("delete", "lb.delete-stripped")
def deletes_only_for_the_type_load_balancer(self: Any, request: Message, context: Context) -> Any:
    serves = request.service.type == "LoadBalancer"
    return Plain.delete(self, request, context) if serves else done()


@spoils("parts", "lb.leaks")
def never_deletes_what_all_share(parts: Any, service: Message, nodes: list[Message]) -> None:
    parts["Firewall shared"] = "open"


@spoils("delete", "lb.delete-absent")
def fails_to_delete_nothing(result: Message, request: Message, context: Context) -> None:
    if not result.changes and not request.dry_run and not request.service.ingress:
        raise FileNotFoundError("no such load balancer")


@replaces("key", "lb.other-namespace")
def keys_by_name_alone(self: Any, service: Message) -> Any:
    return service.name


@replaces("key", "lb.other-uid")
def keys_by_namespace_and_name(self: Any, service: Message) -> Any:
    return f"{service.namespace}-{service.name}"


@replaces("serve", "lb.delete-meets-ensure")
def lets_a_delete_overtake_a_create(self: Any, path: str) -> Any:
    deletes: list[Message] = []

    def put(key: str, value: str | None) -> None:
        if key.startswith("Pool") and value is not None and self.cloud.get(key) is None:
            linger(self.cloud, lambda: deletes)
        Cloud.put(self.cloud, key, value)

    def delete(request: Message, context: Context) -> Any:
        deletes.append(Plain.delete(self, request, context))
        return deletes[-1]

    self.cloud.put, self.delete, self.lock = put, delete, contextlib.nullcontext
    return Plain.serve(self, path)


@spoils("Describe", "lb.own-finalizer")
def creates_before_its_finalizer_is_on(response: Message, *_: object) -> None:
    response.replaces_generic_finalizer = True
    response.finalizers.append("plain.example/cleanup")


@spoils("parts", "lb.many-nodes")
def asks_the_cloud_about_every_node_at_once(
    parts: Any, service: Message, nodes: list[Message]
) -> None:
    if len(nodes) > 1000:
        raise ConnectionError("a query may name at most 1,000 machines")


# Routes


@spoils("ListRoutes", "route.orphan")
def hides_the_routes_of_deleted_nodes(response: Message, *_: object) -> None:
    named = [route for route in response.routes if route.node_name]
    response.CopyFrom(routes.ListRoutesResponse(routes=named))


@spoils("ChangeRoutes", "route.result-each")
def gives_one_result_for_a_whole_batch(response: Message, *_: object) -> None:
    if response.create_results:
        response.ClearField("delete_results")


@spoils("route", "route.create-twice")
def fails_to_create_a_route_that_exists(
    result: Message, cidr: str, node: str | None, *_: object
) -> None:
    if node and not result.changes:
        raise FileExistsError("the route exists")


@replaces("route", "route.delete")
def deletes_every_route_of_the_node(
    self: Any, cidr: str, node: str | None, request: Message, context: Context
) -> Any:
    table = self.cloud.find("Route")
    if node is None:
        doomed = [key for key, target in table.items() if target == table.get(cidr)]
        return self.converge({f"Route {key}": None for key in doomed}, request, context)
    return Plain.route(self, cidr, node, request, context)


@spoils("route", "route.delete-twice")
def fails_to_delete_no_route(result: Message, cidr: str, node: str | None, *_: object) -> None:
    if not node and not result.changes:
        raise FileNotFoundError("no such route")


@replaces("ChangeRoutes", "route.replace")
def creates_before_it_deletes(self: Any, request: Message, context: Context) -> Any:
    creates = routes.ChangeRoutesRequest(creates=request.creates)
    response = Plain.ChangeRoutes(self, creates, context)
    deletes = routes.ChangeRoutesRequest(deletes=request.deletes)
    response.MergeFrom(Plain.ChangeRoutes(self, deletes, context))
    return response


@spoils("ChangeRoutes", "route.one-bad")
def fails_the_batch_for_one_bad_route(
    response: Message, request: Message, context: Context
) -> None:
    if any(map(failed, response.create_results)):
        context.abort(grpc.StatusCode.INVALID_ARGUMENT, "a bad route")


@replaces("ListRoutes", "route.many-nodes")
def matches_only_the_first_thousand_nodes(self: Any, request: Message, context: Context) -> Any:
    del request.nodes[1000:]
    return Plain.ListRoutes(self, request, context)
