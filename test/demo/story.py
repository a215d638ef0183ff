"""The demo's steps. Each waits for what it claims, and raises if that does not happen."""

import json
import os
import signal
from collections.abc import Callable

import yaml

from demo.screen import Screen
from harness import (
    CLEANUP_FINALIZER,
    SHUTDOWN_TAINT,
    ControlPlane,
    Object,
    Rig,
    condition,
    has_taint,
    http_get,
    ingress,
    instance,
    node,
    service,
)

_TIMEOUT = 45.0
_PORT = 8080
_PLAN_HAS_CHANGES = 2
_FIRST_NODES = ("node-1", "node-2", "node-3")
_LATE_NODE = "node-4"

_TAINTS = "TAINTS:.spec.taints[*].key"
_IDENTITY = (
    "ID:.spec.providerID",
    "ADDRESS:.status.addresses[0].address",
    r"ZONE:.metadata.labels.topology\.kubernetes\.io/zone",
    r"TYPE:.metadata.labels.node\.kubernetes\.io/instance-type",
)
_NETWORK = (
    "POD-CIDR:.spec.podCIDR",
    'NETWORK:.status.conditions[?(@.type=="NetworkUnavailable")].reason',
)


class Story:
    """Plays the parts that Hawser does not: the kubelets, kube-proxy and the cloud's operator."""

    def __init__(self, cluster: ControlPlane, rig: Rig, screen: Screen) -> None:
        self._cluster, self._kube, self._rig, self._screen = cluster, cluster.kube, rig, screen
        self.inventory = rig.inventory(
            instance(name, id=f"i-{number}", zone=f"lab-{'ab'[number % 2]}")
            for number, name in enumerate([*_FIRST_NODES, _LATE_NODE], 1)
        )
        self._edge = rig.inventory(
            [instance("edge-1", id="vm-7", region="edge", zone="edge-a")],
            providerIDPrefix="edge://",
        )
        self._url = ""

    def tell(self) -> None:
        self._register_nodes()
        self._initialise_nodes()
        self._show_routes()
        self._plan_service()
        self._create_service()
        self._kill_plugin()
        self._stop_instance()
        self._terminate_instance()
        self._delete_service()
        self._add_second_cloud()

    def _register_nodes(self) -> None:
        self._screen.step("Three kubelets register. Their Nodes are tainted, and have no identity")
        for name in _FIRST_NODES:
            self._register(name)
        self._show_nodes(*_IDENTITY[:2], _TAINTS)

    def _initialise_nodes(self) -> None:
        self._screen.step("Hawser starts, with its local provider as the cloud")
        args = [
            "--cloud-provider=local",
            f"--cloud-config={self.inventory.path.relative_to(self._rig.folder)}",
            "--cluster-cidr=10.244.0.0/16",
            "--node-monitor-period=1s",
        ]
        self._screen.command(["hawser", *args])
        self._flags = args
        self.host = self._rig.host(*args)
        self._wait(lambda: all(map(self._is_initialised, _FIRST_NODES)), "Nodes to be initialised")
        self._show_nodes(*_IDENTITY, _TAINTS)
        self._screen.passed("Each Node has its id, address and labels, and the taint is off")

    def _show_routes(self) -> None:
        self._screen.step("Each Node's pod range gets a route")
        self._wait(lambda: self._routed_nodes() == set(_FIRST_NODES), "the routes")
        self._wait(lambda: all(map(self._has_network, _FIRST_NODES)), "the Nodes' conditions")
        self._show_nodes(*_NETWORK)
        self._screen.passed(f"The cloud's route table has {len(self._routed_nodes())} routes")

    def _plan_service(self) -> None:
        self._screen.step("A plan shows what a Service would change, before it is applied")
        self._rig.write(
            "web.yaml", yaml.safe_dump(service("web", ports=[{"port": _PORT, "nodePort": 30080}]))
        )
        before = self._cloud()
        args = ["plan", "-f", "web.yaml"]
        where = [f"--kubeconfig={self._cluster.admin.kubeconfig}", f"--host-pid={self.host.pid}"]
        plan = self._rig.run("hawserctl", *args, *where)
        self._screen.command(["hawserctl", *args], plan.log)
        if plan.returncode != _PLAN_HAS_CHANGES or "+ LoadBalancer default/web" not in plan.log:
            raise AssertionError("the plan does not show the new load balancer")
        if self._cloud() != before or self._kube.find("services", "web"):
            raise AssertionError("the plan changed something")
        self._screen.passed("Nothing was written, in the cluster or the cloud")

    def _create_service(self) -> None:
        self._screen.step("A LoadBalancer Service gets an address, and traffic flows")
        node_port = self._kube.create(service("web", ports=[_PORT]))["spec"]["ports"][0]["nodePort"]
        for name in self.inventory.instances:
            self._rig.backend(self.inventory.address(name), node_port, f"Hello from {name}\n")
        self._wait(lambda: ingress(self._kube.get("services", "web")), "the Service's address")
        self._url = f"http://{ingress(self._kube.get('services', 'web'))[0]}:{_PORT}/"
        self._kubectl("get", "service", "web")
        self._wait(lambda: http_get(self._url), "a reply through the load balancer")
        for _ in _FIRST_NODES:
            self._screen.command(["curl", self._url], http_get(self._url))
        self._screen.passed("Real requests reach the Nodes' ports")

    def _kill_plugin(self) -> None:
        self._screen.step("The plugin is killed, and the host carries on")
        (plugin,) = self.host.children()
        self._screen.command(["kill", "-KILL", str(plugin)])
        os.kill(plugin, signal.SIGKILL)
        self._screen.say(f"Meanwhile, {_LATE_NODE} registers.")
        self._register(_LATE_NODE)
        self._wait(lambda: self._is_initialised(_LATE_NODE), f"{_LATE_NODE} to be initialised")
        self._show_nodes(*_IDENTITY, _TAINTS)
        self._wait(lambda: _LATE_NODE in http_get(self._url), f"{_LATE_NODE} to get traffic")
        (successor,) = self.host.children()
        self._screen.passed(f"The host started process {successor}, and {_LATE_NODE} gets traffic")

    def _stop_instance(self) -> None:
        self._screen.step("An instance is stopped. Its Node is tainted, and stays")
        self.inventory.update("node-2", state="stopped")
        self._kube.set_ready("node-2", "Unknown")
        self._wait(
            lambda: has_taint(self._kube.get("nodes", "node-2"), SHUTDOWN_TAINT),
            "the shutdown taint",
        )
        self._show_nodes(_IDENTITY[0], _TAINTS)
        self._screen.passed("node-2 can come back when its instance does")

    def _terminate_instance(self) -> None:
        self._screen.step("The instance is terminated. Its Node is removed")
        self.inventory.update("node-2", state="terminated")
        self._wait(lambda: not self._kube.find("nodes", "node-2"), "node-2 to be deleted")
        self._show_nodes(_IDENTITY[0], _TAINTS)
        self._wait(lambda: "node-2" not in self._routed_nodes(), "node-2's route to go")
        self._wait(lambda: "node-2" not in self._backends(), "node-2 to leave the load balancer")
        self._screen.passed("Its route and its place in the load balancer went with it")

    def _delete_service(self) -> None:
        self._screen.step("The Service is deleted, and nothing is left")
        if CLEANUP_FINALIZER not in self._kube.get("services", "web")["metadata"]["finalizers"]:
            raise AssertionError("the Service has no finalizer")
        self._kubectl("delete", "service", "web", f"--timeout={_TIMEOUT:g}s")
        self._kubectl("get", "services", "--field-selector=spec.type=LoadBalancer")
        if self._kube.find("services", "web") or self._cloud()["loadBalancers"]:
            raise AssertionError("the Service or its load balancer is still there")
        self._wait(self._is_refused, "the address to refuse connections")
        self._screen.command(["curl", self._url], "Connection refused")
        self._screen.passed("The finalizer held the Service until its load balancer was gone")

    def _add_second_cloud(self) -> None:
        self._screen.step("A second cloud joins, and so does a silent machine of no cloud")
        edge = self._rig.plugin("local", self._edge.path, name="edge")
        self._screen.command(["hawser", self._flags[0], "--plugin=edge=edge/plugin.sock", "..."])
        self.host.stop()
        self.host = self._rig.host(*self._flags, edge.flag)
        metal = self._kube.create(
            node("metal-1", tainted=False, provider_id="metal://1", ready="Unknown")
        )
        self._kube.create(node("edge-1", pod_cidrs=["10.244.9.0/24"]))
        self._wait(lambda: self._has_network("edge-1"), "edge-1 to get its route")
        self._wait(lambda: not has_taint(self._kube.get("nodes", "edge-1")), "edge-1's identity")
        self._show_nodes("PLUGIN:.metadata.labels.hawser/provider", _IDENTITY[0], _IDENTITY[2])
        shop = self._kube.create(service("shop", ports=[_PORT], loadBalancerClass="hawser/edge"))
        self._rig.backend(
            self._edge.address("edge-1"),
            shop["spec"]["ports"][0]["nodePort"],
            "Hello from edge-1\n",
        )
        self._wait(lambda: ingress(self._kube.get("services", "shop")), "the Service's address")
        url = f"http://{ingress(self._kube.get('services', 'shop'))[0]}:{_PORT}/"
        self._wait(lambda: "edge-1" in http_get(url), "a reply through the second cloud")
        self._screen.command(["curl", url], http_get(url))
        if self._cloud()["loadBalancers"] or "edge-1" in self._routed_nodes():
            raise AssertionError("the first cloud got what belongs to the second")
        if self._kube.get("nodes", "metal-1") != metal:
            raise AssertionError("metal-1 was changed")
        self._screen.passed("Each cloud has only its own, and metal-1 is left alone")

    def _register(self, name: str) -> None:
        self._kube.create(node(name, pod_cidrs=[f"10.244.{name.removeprefix('node-')}.0/24"]))

    def _is_initialised(self, name: str) -> bool:
        item, machine = self._kube.get("nodes", name), self.inventory.instances[name]
        return bool(
            not has_taint(item)
            and item["spec"]["providerID"] == f"local://{machine['id']}"
            and item["status"]["addresses"][0] == machine["addresses"][0]
            and item["metadata"]["labels"]["topology.kubernetes.io/zone"] == machine["zone"]
        )

    def _has_network(self, name: str) -> bool:
        unavailable = condition(self._kube.get("nodes", name), "NetworkUnavailable")
        return unavailable is not None and unavailable["status"] == "False"

    def _is_refused(self) -> bool:
        try:
            http_get(self._url)
        except OSError as error:
            return isinstance(getattr(error, "reason", error), ConnectionRefusedError)
        return False

    def _cloud(self) -> Object:
        state: Object = json.loads(self.inventory.state_file.read_text())
        return state

    def _routed_nodes(self) -> set[str]:
        return {route["node"] for route in self._cloud()["routes"]}

    def _backends(self) -> set[str]:
        return {backend["node"] for backend in self._cloud()["loadBalancers"][0]["backends"]}

    def _wait(self, check: Callable[[], object], what: str) -> None:
        self.host.wait_until(check, what, timeout=_TIMEOUT)

    def _kubectl(self, *args: str) -> None:
        self._screen.command(["kubectl", *args], self._cluster.kubectl(*args))

    def _show_nodes(self, *columns: str) -> None:
        layout = ",".join(["NAME:.metadata.name", *columns])
        table = self._cluster.kubectl("get", "nodes", f"--output=custom-columns={layout}")
        self._screen.command(["kubectl", "get", "nodes", "-o", "custom-columns=..."], table)
