"""Starts hawser-gcp, and plays the parts of the host that this plugin depends on."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from clouds.core.driver import Driver
from clouds.core.objects import Message
from clouds.gcp.simulator import CLUSTER_ID, Gcp
from harness import Plugin, Rig
from harness.stubs import pb


class _Cluster:
    """A stub that sends the cluster's id, and keeps each Service's finalizers and address."""

    def __init__(self, stub: Any, driver: "GcpDriver") -> None:
        self._stub, self._driver = stub, driver

    def __getattr__(self, name: str) -> Any:
        return getattr(self._stub, name)

    def _prepare(self, request: Message, services: Sequence[Message]) -> None:
        name = pb.ObjectName(namespace="kube-system", name="ingress-uid")
        request.config_maps.add(name=name, data=self._driver.cluster_id)
        for service in services:
            service.finalizers.extend(self._driver.finalizers.get(service.uid, ()))
            service.ingress.extend(self._driver.published.get(service.uid, ()))

    def EnsureLoadBalancers(self, request: Message, timeout: float) -> Iterator[Message]:
        self._prepare(request, [each.service for each in request.load_balancers])
        for reply in self._stub.EnsureLoadBalancers(request, timeout=timeout):
            if not request.dry_run:
                held = self._driver.finalizers.setdefault(reply.service_uid, set())
                held.update(reply.result.update.add_finalizers)
                held.difference_update(reply.result.update.remove_finalizers)
                if reply.ingress:
                    self._driver.published[reply.service_uid] = list(reply.ingress)
            yield reply

    def DeleteLoadBalancer(self, request: Message, timeout: float) -> Message:
        self._prepare(request, [request.service])
        reply = self._stub.DeleteLoadBalancer(request, timeout=timeout)
        if reply.result.outcome == pb.OUTCOME_DONE and not request.dry_run:
            self._driver.finalizers.pop(request.service.uid, None)
            self._driver.published.pop(request.service.uid, None)
        return reply


class GcpDriver(Driver):
    def __init__(self, process: Plugin) -> None:
        self.forget_services()
        super().__init__(process)

    def forget_services(self) -> None:
        self.cluster_id = {"uid": CLUSTER_ID}
        self.finalizers: dict[str, set[str]] = {}
        self.published: dict[str, list[Message]] = {}

    def _connect(self) -> None:
        super()._connect()
        self.stub = _Cluster(self.stub, self)


def start(
    rig: Rig, gcp: Gcp, config: str, *args: str, env: Mapping[str, str] | None = None
) -> GcpDriver:
    """`config` must point at the simulator, as `gcp.config()` does."""
    assert f"api-endpoint = {gcp.url}/" in config
    path = rig.write(f"gce-{len(rig.processes)}.conf", config)
    return GcpDriver(rig.plugin("gcp", path, *args, env=gcp.environment(env)))
