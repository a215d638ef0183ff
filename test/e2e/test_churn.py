"""Random changes, crashes and faults, after which cluster and cloud must agree."""

import contextlib
import random
import time

import pytest

from e2e.scripted import answer, failed, pending
from e2e.steps import join, touch
from harness import ApiError, condition, has_taint, ingress, node, service
from harness.stubs import pb

NAMES = 6


class Churn:
    """Names are few, so they are used again and again."""

    def __init__(self, kube, plugin, host, seed):
        self.kube, self.plugin, self.host = kube, plugin, host
        self.random = random.Random(seed)
        self.alive = set()
        # Only a host that saw a Service go can clean up after a stripped finalizer.
        self.restarts_host = seed % 2 == 0
        for method in ("GetInstances", "DeleteLoadBalancer", "ListRoutes", "ChangeRoutes"):
            plugin.on_call[method] = self.dawdle
        plugin.on_ensure = {f"s{index}": self.falter for index in range(NAMES)}

    @staticmethod
    def dawdle(*_):
        time.sleep(random.uniform(0, 0.05))

    def falter(self, *_):
        self.dawdle()
        return random.choice([None, None, answer(pending(retry_ms=20)), answer(failed("flaky"))])

    def step(self):
        index = self.random.randrange(NAMES)
        everyday = [self.add_node, self.add_service] * 2 + [self.flap, self.retype, self.edit]
        ends = [self.terminate, self.delete_service]
        action = self.random.choice([*everyday * 3, *ends * 3, self.crash])
        try:
            action(index)
        except ApiError as error:
            if error.status not in (404, 409):
                raise

    def add_node(self, index):
        name = f"n{index}"
        if self.kube.find("nodes", name) is None:
            assert name not in self.alive, "a living Node was deleted"
            number = self.random.getrandbits(32)
            self.plugin.add(name, provider_id=f"sim://i-{number}")
            taken = {item["spec"].get("podCIDR") for item in self.kube.list("nodes")}
            free = sorted({f"10.244.{n}.0/24" for n in range(NAMES)} - taken)
            self.kube.create(node(name, pod_cidrs=[self.random.choice(free)]))
            self.alive.add(name)

    def flap(self, index):
        if f"n{index}" in self.alive:
            self.kube.set_ready(f"n{index}", self.random.choice(["True", "False", "Unknown"]))

    def terminate(self, index):
        name = f"n{index}"
        if name in self.alive and not has_taint(self.kube.get("nodes", name)):
            self.alive.remove(name)
            self.plugin.instances[name].state = pb.INSTANCE_STATE_TERMINATED
            self.kube.set_ready(name, "Unknown")

    def add_service(self, index):
        self.kube.create(service(f"s{index}"))

    def retype(self, index):
        kind = self.random.choice(["LoadBalancer", "LoadBalancer", "ClusterIP"])
        self.kube.patch("services", f"s{index}", {"spec": {"type": kind}})

    def edit(self, index):
        touch(self.kube, "services", f"s{index}")

    def delete_service(self, index):
        self.kube.delete("services", f"s{index}")
        if not self.restarts_host and self.random.random() < 0.5:
            self.kube.patch("services", f"s{index}", {"metadata": {"finalizers": None}})

    def crash(self, index):
        assert self.host.running
        if self.restarts_host and index % 2:
            self.host.start()
        else:
            self.plugin.start()

    def agree(self):
        nodes = {item["metadata"]["name"]: item for item in self.kube.list("nodes")}
        assert set(nodes) == {"witness", *self.alive}
        for name in self.alive:
            assert nodes[name]["spec"]["providerID"] == self.plugin.instances[name].provider_id
            assert (condition(nodes[name], "NetworkUnavailable") or {})["status"] == "False"
        assert self.plugin.route_table() == {nodes[n]["spec"]["podCIDR"]: n for n in self.alive}
        want = {}
        for item in self.kube.list("services", "default"):
            metadata, served = item["metadata"], item["spec"]["type"] == "LoadBalancer"
            assert "deletionTimestamp" not in metadata, metadata["name"]
            assert ("finalizers" in metadata) == served, metadata["name"]
            if served:
                want[metadata["uid"]] = (ingress(item), sorted(nodes))
        balancers = dict(self.plugin.load_balancers)
        assert {uid: ([lb.ip], lb.backends) for uid, lb in balancers.items()} == want
        return True


@pytest.mark.parametrize(
    ("seed", "steps"),
    [(1, 150), *(pytest.param(seed, 600, marks=pytest.mark.full) for seed in range(2, 8))],
)
def test_everything_converges_after_churn(kube, sim, start_host, seed, steps):
    join(kube, sim, "witness")
    # Without an election, a host that was killed is replaced at once.
    host = start_host(sim, "--leader-elect=false")
    churn = Churn(kube, sim, host, seed)

    for _ in range(steps):
        churn.step()
        time.sleep(0.01)

    sim.on_ensure.clear()
    for index in range(NAMES):
        with contextlib.suppress(ApiError):
            churn.edit(index)
    host.wait_until(churn.agree, "cluster and cloud to agree")
    assert host.stop() == 0
