"""Machines and Services that come, change and go, beside some that are not ours."""

import random
import time
from collections.abc import Callable
from dataclasses import dataclass

from clouds.tencent.account import Instance
from faults.cloud import SERVICE_TAG, RecordingCloud
from faults.history import History, Machine
from harness import ApiError, Kube, Object, eventually, has_taint, node, service

# Half of the route table's range, so that the table can hold another cluster's route.
CLUSTER_CIDR = "10.244.0.0/17"
FOREIGN_NODE, FOREIGN_SERVICE = "foreign-node", "foreign-service"
FOREIGN_ROUTES = {"10.244.100.0/24": "192.0.2.1", "10.244.200.0/24": "192.0.2.2"}

# Names and ranges are few, so that they are used again and again.
_NODES = [f"node-{index}" for index in range(10)]
_SERVICES = [f"service-{index}" for index in range(6)]
_POD_CIDRS = [f"10.244.{index}.0/24" for index in range(len(_NODES) + 3)]
_LONGEST_OUTAGE = 300.0


@dataclass(frozen=True)
class Member:
    machine: Machine
    instance: Instance


class Churn:
    """`members` are the living machines. For one thread at a time."""

    def __init__(self, kube: Kube, cloud: RecordingCloud, history: History, seed: int) -> None:
        self.members: dict[str, Member] = {}
        self.steps = 0
        self._kube, self._cloud, self._history = kube, cloud, history
        self._random = random.Random(f"churn {seed}")
        self._add_foreigners()
        # It stays Ready throughout, and so bears witness to those that vanish.
        self._join("witness")
        for name in _NODES[:3]:
            self._join(name)
        for name in _SERVICES[:2]:
            self._create_service(name)

    def step(self) -> None:
        """Makes one random change, waiting out an API server that is down."""
        if self._random.random() < 0.5:
            name = self._random.choice(_NODES)
            changes = [self._fall_silent, self._stop, self._recover, self._leave, self._leave]
            change = self._random.choice(changes) if name in self.members else self._join
        else:
            name = self._random.choice(_SERVICES)
            changes = [self._change_ports, self._change_ports, self._retype, self._delete_service]
            exists = self._ask(lambda: self._kube.find("services", name))
            change = self._random.choice(changes) if exists else self._create_service
        change(name)
        self.steps += 1

    def wind_down(self) -> None:
        """Ends all that it made but the witness, which leaves the hosts to clean up."""
        for name in self.members.keys() & _NODES:
            self._leave(name, "terminated")
        for name in _SERVICES:
            self._delete_service(name)

    def _ask(self, request: Callable[[], Object | None]) -> Object | None:
        """Repeats a request until it is answered. None stands for "not found" or "it exists"."""

        def answer() -> list[Object | None]:
            try:
                return [request()]
            except ApiError as error:
                if error.status == 404 or "AlreadyExists" in str(error):
                    return [None]
                raise

        return eventually(answer, "the API server", timeout=_LONGEST_OUTAGE)[0]

    def _add_foreigners(self) -> None:
        """Each would be deleted or served, if it were ours."""
        item = node(FOREIGN_NODE, tainted=False, ready="Unknown", provider_id="elsewhere://1")
        item["spec"]["podCIDR"] = next(iter(FOREIGN_ROUTES))
        self._kube.create(item)
        self._kube.create(service(FOREIGN_SERVICE, loadBalancerClass="example.com/other"))
        with self._cloud.lock:
            self._cloud.account.routes.update(FOREIGN_ROUTES)
            strangers = self._cloud.account.add_instances(1)
            tags = {SERVICE_TAG: "another-uid", "k8s-cluster-id": "another"}
            balancers = [self._cloud.clb.seed({80: 30080}, strangers, tags=t) for t in (tags, {})]
            for index, balancer in enumerate(balancers):
                balancer.vips = [f"198.51.100.{index + 1}"]
            self._history.foreign |= {FOREIGN_NODE, FOREIGN_SERVICE, *FOREIGN_ROUTES}
            self._history.foreign |= {strangers[0].id, *(each.id for each in balancers)}

    def _join(self, name: str) -> None:
        nodes = (
            self._ask(lambda: {n["metadata"]["name"]: n for n in self._kube.list("nodes")}) or {}
        )
        if name in nodes:
            return  # Its last machine's Node is still to be deleted.
        taken = {each["spec"]["podCIDR"] for each in nodes.values()}
        cidr = self._random.choice([each for each in _POD_CIDRS if each not in taken])
        with self._cloud.lock:
            (instance,) = self._cloud.account.add_instances(1)
        machine = Machine(name, instance.address, cidr, born=time.time())
        self._history.machines.append(machine)
        self.members[name] = Member(machine, instance)
        item = node(
            name,
            pod_cidrs=[cidr],
            provider_id=self._random.choice(["", instance.provider_id]),
            annotations={"alpha.kubernetes.io/provided-node-ip": instance.address},
        )
        self._ask(lambda: self._kube.create(item))

    def _fall_silent(self, name: str) -> None:
        self._ask(lambda: self._kube.set_ready(name, "Unknown"))

    def _stop(self, name: str) -> None:
        self.members[name].instance.state = "STOPPED"
        self._fall_silent(name)

    def _recover(self, name: str) -> None:
        self.members[name].instance.state = "RUNNING"
        self._ask(lambda: self._kube.set_ready(name, "True"))

    def _leave(self, name: str, how: str = "") -> None:
        how = how or self._random.choice(["terminated", "vanished", "drained"])
        item = self._ask(lambda: self._kube.find("nodes", name))
        if item is None:
            return  # A promise is broken, and the checks will say so.
        member = self.members.pop(name)
        member.machine.died = time.time()
        with self._cloud.lock:
            instances = self._cloud.account.instances
            # The cloud lists a terminated instance only for a while.
            instances[:] = [each for each in instances if each.state != "TERMINATING"]
            member.instance.state = "TERMINATING"
            if how != "terminated":
                instances.remove(member.instance)
        # An uninitialised Node has no region, so no witness: it is left to its operator.
        if how == "drained" or has_taint(item):
            self._ask(lambda: self._kube.request("DELETE", f"/api/v1/nodes/{name}"))
        else:
            self._fall_silent(name)

    def _ports(self) -> list[int]:
        return self._random.sample([80, 443, 8080], self._random.choice([1, 1, 2]))

    def _create_service(self, name: str) -> None:
        item = service(name, ports=self._ports())
        self._ask(lambda: self._kube.create(item))

    def _change_ports(self, name: str) -> None:
        ports = service(name, ports=self._ports())["spec"]["ports"]
        self._ask(lambda: self._kube.patch("services", name, {"spec": {"ports": ports}}))

    def _retype(self, name: str) -> None:
        kind = self._random.choice(["LoadBalancer", "ClusterIP"])
        self._ask(lambda: self._kube.patch("services", name, {"spec": {"type": kind}}))

    def _delete_service(self, name: str) -> None:
        path = f"/api/v1/namespaces/default/services/{name}"
        self._ask(lambda: self._kube.request("DELETE", path))
