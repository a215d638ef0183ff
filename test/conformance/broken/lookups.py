"""Faults in instances, volumes and metrics."""

import itertools
from typing import Any

import grpc

from conformance.broken.registry import GONE, failed, replaces, spoils
from conformance.plain_plugin import Context, Message, Plain, done, instances

LOOK_UPS = itertools.count()


# Instances


@spoils("GetInstances", "instances.one-answer-each")
def leaves_out_what_it_does_not_find(response: Message, *_: object) -> None:
    found = [each for each in response.instances if each.state != GONE]
    response.CopyFrom(instances.GetInstancesResponse(instances=found))


@replaces("machine_id", "instances.replaced")
def prefers_the_name_to_the_id(self: Any, node: Message) -> Any:
    by_name = Plain.machine_id(self, instances.Node(name=node.name))
    return Plain.machine_id(self, node) if by_name == "m-0" else by_name


@spoils("instance", "instances.by-name")
def gives_no_provider_id(answer: Message, node: Message) -> None:
    answer.provider_id = ""


@spoils("instance", "instances.stopped")
def calls_a_stopped_instance_terminated(answer: Message, node: Message) -> None:
    if answer.state == instances.INSTANCE_STATE_STOPPED:
        answer.state = instances.INSTANCE_STATE_TERMINATED


@spoils("GetInstances", "instances.absent")
def answers_absence_with_a_status(response: Message, request: Message, context: Context) -> None:
    if any(each.state == GONE for each in response.instances):
        context.abort(grpc.StatusCode.NOT_FOUND, "no such machine")


@spoils("instance", "instances.foreign-id")
def calls_another_clouds_instance_gone(answer: Message, node: Message) -> None:
    if answer.state == instances.INSTANCE_STATE_NOT_MANAGED:
        answer.state = GONE


@spoils("instance", "instances.address-order")
def shuffles_addresses(answer: Message, node: Message) -> None:
    if next(LOOK_UPS) % 3 == 0:
        answer.addresses.reverse()


@spoils("instance", "instances.topology")
def gives_a_display_name_as_the_type(answer: Message, node: Message) -> None:
    answer.instance_type = "Small (2 vCPU)"


@spoils("GetInstances", "instances.one-bad")
def fails_the_batch_for_one_bad_id(response: Message, request: Message, context: Context) -> None:
    if any(each.state == instances.INSTANCE_STATE_NOT_MANAGED for each in response.instances):
        context.abort(grpc.StatusCode.INVALID_ARGUMENT, "a malformed id")


@spoils("GetInstances", "instances.many-nodes")
def reads_only_the_first_page(response: Message, *_: object) -> None:
    for each in response.instances[50:]:
        each.state = GONE


@spoils("instance", "instances.pod-cidrs")
def gives_an_address_as_a_pod_range(answer: Message, node: Message) -> None:
    answer.pod_cidrs.append("10.1.9.0")


# Volumes and metrics


@spoils("GetVolumeLabels", "volume.known")
def gives_the_region_as_the_zone(response: Message, *_: object) -> None:
    response.zones[:] = ["plain"]


@spoils("GetVolumeLabels", "volume.foreign")
def answers_for_any_volume(response: Message, *_: object) -> None:
    if not failed(response.result):
        response.result.CopyFrom(done())


@spoils("GetVolumeLabels", "volume.absent")
def calls_a_missing_volume_zoneless(response: Message, *_: object) -> None:
    if failed(response.result):
        response.result.CopyFrom(done())


@spoils("GetMetrics", "metrics.format")
def leaves_a_label_unquoted(response: Message, *_: object) -> None:
    response.text += "plain_calls_total{method=get} 1\n"
