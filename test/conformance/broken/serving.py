"""Faults in the process, Describe and the fence."""

import os
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import grpc

from conformance.broken.registry import replaces, spoils
from conformance.plain_plugin import Context, Message, Plain

# The process and its socket


@replaces("serve", "socket.second-connection")
def removes_its_socket_once_the_host_is_in(self: Any, path: str) -> Any:
    def describe(request: Message, context: Context) -> Any:
        Path(path).unlink(missing_ok=True)
        return Plain.Describe(self, request, context)

    self.Describe = describe
    return Plain.serve(self, path)


@spoils("serve", "socket.mode")
def lets_everyone_in(server: Any, path: str) -> None:
    os.chmod(path, 0o666)


@replaces("claim", "process.stale-socket")
def takes_any_file_for_a_live_socket(self: Any, path: str) -> None:
    if os.path.exists(path):
        sys.exit("address already in use")


@replaces("claim", "process.live-socket")
def takes_a_live_socket(self: Any, path: str) -> None:
    pass


@replaces("run", "process.sigterm")
def dies_of_sigterm(self: Any, path: str) -> None:
    self.serve(path).wait_for_termination()


@replaces("Check", "call.health-outage")
def asks_the_cloud_for_its_health(self: Any, request: Message, context: Context) -> Any:
    self.cloud.check()
    return Plain.Check(self, request, context)


@replaces("server_options", "call.large-message")
def keeps_the_default_message_limit(self: Any) -> Any:
    return []


@spoils("GetInstances", "call.no-metadata")
def needs_a_request_id(response: Message, request: Message, context: Context) -> None:
    if "x-request-id" not in dict(context.invocation_metadata()):
        context.abort(grpc.StatusCode.INVALID_ARGUMENT, "no request id")


# Describe


@spoils("Describe", "describe.identity")
def has_no_name(response: Message, *_: object) -> None:
    response.name = ""


@spoils("Describe", "describe.twice")
def takes_a_new_start_id_for_each_call(response: Message, *_: object) -> None:
    response.start_id = str(time.monotonic_ns())


@spoils("Describe", "process.start-id")
def has_one_start_id_for_ever(response: Message, *_: object) -> None:
    response.start_id = "1"


@spoils("Describe", "describe.prefixes")
def declares_another_prefix(response: Message, *_: object) -> None:
    response.provider_id_prefixes[0] = "plane://"


@spoils("Describe", "describe.names")
def replaces_the_finalizer_with_nothing(response: Message, *_: object) -> None:
    response.replaces_generic_finalizer = True


@spoils("Describe", "describe.limits")
def takes_one_node_at_a_time(response: Message, *_: object) -> None:
    response.limits.max_instances_per_call = 1


@spoils("Describe", "describe.inputs")
def wants_a_config_map_in_no_namespace(response: Message, *_: object) -> None:
    response.inputs.config_maps.add(name={"name": "settings"})


# Fencing


@replaces("HoldLeadership", "fence.answers")
def answers_each_grant_twice(
    self: Any, requests: Iterator[Message], context: Context
) -> Iterator[Message]:
    for response in Plain.HoldLeadership(self, requests, context):
        yield from (response, response)


@replaces("leads", "fence.ensure")
def is_not_fenced(self: Any) -> Any:
    return True


@replaces("leads", "fence.runs-out")
def leads_for_as_long_as_a_stream_is_open(self: Any) -> Any:
    return bool(self.until)


@replaces("age", "fence.old-grant")
def ignores_the_age_of_a_grant(self: Any, request: Message) -> Any:
    return 0


@replaces("release", "fence.closed")
def leads_on_after_the_stream(self: Any, stream: object) -> None:
    pass


@replaces("release", "fence.two-streams")
def lets_any_stream_end_the_leadership(self: Any, stream: object) -> None:
    self.until.clear()


@replaces("fence", "fence.dry-runs")
def fences_dry_runs(self: Any, request: Message, context: Context) -> None:
    if not self.leads():
        context.abort(grpc.StatusCode.FAILED_PRECONDITION, "no leadership time is left")
