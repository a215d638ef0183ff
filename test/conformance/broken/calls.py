"""Faults in any call, its results and dry runs."""

import time
from typing import Any

import grpc

from conformance.broken.registry import GONE, failed, linger, replaces, spoils
from conformance.plain_plugin import Cloud, Context, Message, Plain, done, results, routes

# Every call


@spoils("GetInstances", "instances.unknown-fields")
def refuses_unknown_fields(response: Message, request: Message, context: Context) -> None:
    size = request.ByteSize()
    request.DiscardUnknownFields()
    if request.ByteSize() != size:
        context.abort(grpc.StatusCode.INVALID_ARGUMENT, "unknown field")


@replaces("machine_id", "instances.odd-ids")
def puts_the_id_in_a_url_unescaped(self: Any, node: Message) -> Any:
    return Plain.machine_id(self, node).partition("?")[0]


@spoils("instance", "instances.outage")
def takes_an_error_for_not_found(answer: Message, node: Message) -> None:
    if failed(answer.result):
        answer.ClearField("result")
        answer.state = GONE


@spoils("GetInstances", "instances.short-deadline")
def takes_a_timeout_for_not_found(response: Message, request: Message, context: Context) -> None:
    if context.time_remaining() < 2:
        response.instances[0].state = GONE


@spoils("DeleteLoadBalancer", "lb.outage-delete")
def swallows_a_failed_delete(response: Message, request: Message, context: Context) -> None:
    response.result.CopyFrom(done(changes=response.result.changes))


@spoils("GetLoadBalancer", "lb.outage-get")
def takes_an_error_for_no_load_balancer(
    response: Message, request: Message, context: Context
) -> None:
    response.result.CopyFrom(done())


@replaces("ListRoutes", "route.outage")
def takes_an_error_for_no_routes(self: Any, request: Message, context: Context) -> Any:
    try:
        self.cloud.check()
    except OSError:
        return routes.ListRoutesResponse()
    return Plain.ListRoutes(self, request, context)


@replaces("ensure", "lb.cancelled")
def trips_over_a_half_built_load_balancer(
    self: Any, spec: Message, request: Message, context: Context
) -> Any:
    pool, balancer = (f"{kind} {spec.service.uid}" for kind in ("Pool", "Balancer"))
    if self.cloud.get(balancer) is None:
        if self.cloud.get(pool) is not None:
            raise FileExistsError("the pool exists already")
        self.cloud.put(pool, "")
        linger(self.cloud, lambda: not context.is_active())
    return Plain.ensure(self, spec, request, context)


@replaces("GetInstances", "instances.concurrent")
def keeps_the_request_in_a_field(self: Any, request: Message, context: Context) -> Any:
    self.request = request
    time.sleep(0.5)
    return Plain.GetInstances(self, self.request, context)


@replaces("key", "lb.restart")
def remembers_its_names_only_in_memory(self: Any, service: Message) -> Any:
    return f"{Plain.key(self, service)}-{self.start_id[:8]}"


@replaces("run", "lb.restart-then-delete")
def names_its_pool_only_after_making_it(self: Any, path: str) -> None:
    def put(key: str, value: str | None) -> None:
        if key.startswith("Pool") and value is not None and self.cloud.get(key) is None:
            Cloud.put(self.cloud, "Pool untagged", "")
            linger(self.cloud, lambda: False)
            Cloud.put(self.cloud, "Pool untagged", None)
        Cloud.put(self.cloud, key, value)

    self.cloud.put = put
    Plain.run(self, path)


@replaces("GetLoadBalancer", "lb.get-read-only")
def reconciles_on_a_read(self: Any, request: Message, context: Context) -> Any:
    key = f"Balancer {request.service.uid}"
    if self.cloud.get(key) is not None:
        self.cloud.put(key, self.parts(request.service, [])[key])
    return Plain.GetLoadBalancer(self, request, context)


# Results


@spoils("instance", "result.outcomes")
def asks_to_be_called_in_the_past(answer: Message, node: Message) -> None:
    answer.result.MergeFrom(done(retry_after={"seconds": -5}))


@spoils("respond", "lb.invalid-kind")
def calls_every_failure_transient(response: Message, *_: object) -> None:
    if failed(response.result):
        response.result.failure_kind = results.FAILURE_KIND_TRANSIENT


@spoils("instance", "result.events")
def gives_a_sentence_as_a_reason(answer: Message, node: Message) -> None:
    answer.result.MergeFrom(done(events=[{"reason": "found it!", "message": "in the folder"}]))


@spoils("instance", "result.updates")
def sets_a_label_of_the_host(answer: Message, node: Message) -> None:
    answer.result.MergeFrom(done(update={"set_labels": {"hawser/provider": "plain"}}))


@spoils("instance", "result.changes")
def lists_a_change_with_no_kind(answer: Message, node: Message) -> None:
    answer.result.MergeFrom(done(changes=[{"name": "tags"}]))


# Dry runs


@replaces("delete", "dry-run.delete")
def deletes_in_a_dry_run(self: Any, request: Message, context: Context) -> Any:
    request.dry_run = False
    return Plain.delete(self, request, context)


@spoils("converge", "dry-run.predicts-life")
def leaves_a_step_out_of_its_plan(
    result: Message, wanted: Any, request: Message, context: Context
) -> None:
    if request.dry_run:
        del result.changes[1:]
