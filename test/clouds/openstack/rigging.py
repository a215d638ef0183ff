"""Runs hawser-openstack against the simulator, with or without a host."""

import secrets
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

from clouds.annotations import with_prefix
from clouds.core import objects
from clouds.core.driver import Answer, Driver, Step, until_done
from clouds.core.objects import Message
from clouds.openstack.simulator import OpenStack
from clouds.openstack.store import Record
from harness import Plugin, Rig
from harness.stubs import pb

PREFIX = "loadbalancer.openstack.org/"
INTERNAL = "service.beta.kubernetes.io/openstack-internal-load-balancer"
# Well formed, and no resource has it.
UNKNOWN_ID = "00000000-0000-4000-8000-000000000000"
OVN = ("lb-provider = ovn", "lb-method = SOURCE_IP_PORT")
GROUPS = "manage-security-groups = true"
SERIAL = "provider-requires-serial-api-calls = true"


@contextmanager
def watched(cloud: OpenStack) -> Iterator[OpenStack]:
    """Resets the cloud, and fails on a malformed request or a write that came too early."""
    with cloud.for_one_test():
        yield cloud
    assert cloud.octavia.refused_as_immutable == 0


def start_plugin(rig: Rig, config: str, *args: str, env: Mapping[str, str] | None = None) -> Plugin:
    """`config` is as from `OpenStack.config()`."""
    return rig.plugin(
        "openstack", rig.write(f"{secrets.token_hex(4)}.conf", config), *args, env=env
    )


def spelled_out(annotations: Mapping[str, str]) -> dict[str, str]:
    return with_prefix(PREFIX, annotations)


def service(
    annotations: Mapping[str, str] | None = None, name: str = "web", **fields: Any
) -> Message:
    """The annotations' keys may lack their prefix."""
    return objects.service(name, annotations=spelled_out(annotations or {}), **fields)


def name_of(name: str = "web", cluster: str = "kubernetes") -> str:
    return f"kube_service_{cluster}_default_{name}"


class Controller:
    """Calls the plugin, and writes its answers to the Service as the host would."""

    def __init__(self, cloud: OpenStack, driver: Driver) -> None:
        self.cloud, self.driver = cloud, driver

    def ensuring(self, web: Message, nodes: Sequence[Message] | None = None) -> Step:
        return _recording(
            web, self.driver.ensuring(web, self.cloud.account.nodes() if nodes is None else nodes)
        )

    def deleting(self, web: Message) -> Step:
        return _recording(web, self.driver.deleting(web))

    def ensure(self, web: Message, nodes: Sequence[Message] | None = None) -> Answer:
        return until_done(self.ensuring(web, nodes))

    def delete(self, web: Message) -> Answer:
        return until_done(self.deleting(web))

    def failure(self, web: Message, nodes: Sequence[Message] | None = None) -> Message:
        """Asks until the result is no longer pending, and returns it. It must be a failure."""
        step = self.ensuring(web, nodes)
        answer = next(each for each in (step(False) for _ in range(50)) if not each.pending)
        assert answer.result.outcome == pb.OUTCOME_FAILED, answer.result
        return answer.result

    def balancer(self, name: str = "web") -> Record:
        return dict(self.cloud.snapshot()["balancers"][name_of(name)])


def _recording(web: Message, step: Step) -> Step:
    def recorded(dry_run: bool) -> Answer:
        answer = step(dry_run)
        if dry_run:
            return answer
        web.annotations.update(answer.result.update.set_annotations)
        for key in answer.result.update.remove_annotations:
            del web.annotations[key]
        if answer.done:
            del web.ingress[:]
            web.ingress.extend(pb.Ingress(ip=each) for each in answer.ingress)
        return answer

    return recorded
