"""The Go SDK's example and the bridge's pass the conformance suite, and serve the real host."""

import json

import pytest
import yaml

from conformance.run import conform
from e2e.steps import ZONE, serve, wait_for_condition, wait_until_gone, wait_until_initialized
from harness import eventually, ingress, instance, node, program
from tools import golang
from upstream.peer.manager import cloud_config

EXAMPLE = golang.SDK / "example"
BRIDGE_FIXTURE = {
    "instances": [
        {"name": "node-1", "providerID": "local://i-node-1", "type": "small", "zone": "lab-a"},
        {"name": "node-2", "providerID": "local://i-node-2", "region": "lab"},
        {"name": "node-3", "providerID": "local://i-node-3", "state": "stopped"},
    ],
    "absentProviderID": "local://i-9#####",
    "loadBalancer": {"port": 8080},
    "routes": {"cidrs": ["10.244.1.0/24", "10.244.2.0/24", "fd00:244:0:1::/64"]},
    "volumes": [
        {"source": "csi", "driver": "disk.local.example.com", "id": id_, **wanted}
        for id_, wanted in [
            ("i-node-1", {"zones": ["lab-a"], "region": "lab"}),
            ("i-0", {"absent": True}),
        ]
    ],
}


def held(state_file):
    state = json.loads(state_file.read_text()) if state_file.exists() else {}
    return {key: state.get(key, {}) for key in ("loadBalancers", "routes")}


def hiding(path):
    """An outage, for a cloud that is a file."""
    away = path.with_suffix(".away")
    return lambda on: path.rename(away) if on else away.rename(path)


@pytest.fixture
def inventory(rig):
    return rig.inventory(
        [instance("node-1"), instance("node-2"), instance("node-3", state="stopped")]
    )


def test_the_example_conforms(rig):
    machines = rig.write("machines.json", (EXAMPLE / "machines.json").read_text())
    socket = rig.socket_path()
    report = conform(
        rig,
        yaml.safe_load((EXAMPLE / "fixture.yaml").read_text()),
        socket,
        command=[program("hawser-example-go"), f"--socket={socket}", f"--cloud-config={machines}"],
        resources=lambda: held(rig.folder / "shed-state.json"),
        outage=hiding(machines),
    )
    assert report.named("passed")


@pytest.mark.parametrize(
    "interface", ["InstancesV2", pytest.param("Instances", marks=pytest.mark.full)]
)
def test_the_bridge_conforms(rig, inventory, interface):
    older = interface == "Instances"
    config = cloud_config(inventory, stateFile=str(inventory.state_file), olderInstances=older)
    socket = rig.socket_path()
    report = conform(
        rig,
        BRIDGE_FIXTURE,
        socket,
        command=[
            program("hawser-example-bridge"),
            f"--socket={socket}",
            f"--cloud-config={config}",
        ],
        resources=lambda: held(inventory.state_file),
        outage=hiding(inventory.path),
    )
    assert report.named("passed")


def test_the_example_serves_the_host_as_its_child(kube, rig):
    state = rig.folder / "state.json"
    host = rig.host(
        "--cloud-provider=example-go",
        f"--cloud-config={EXAMPLE}/machines.json",
        f"--plugin-arg=--state-file={state}",
        "--cluster-cidr=10.244.0.0/16",
    )
    kube.create(node("node-1", pod_cidrs=["10.244.1.0/24"]))
    joined = wait_until_initialized(kube, "node-1")
    assert joined["spec"]["providerID"] == "shed://m-1"
    assert joined["metadata"]["labels"][ZONE] == "lab-a"
    wait_for_condition(kube, "nodes", "node-1", "NetworkUnavailable", "False")
    assert held(state)["routes"] == {"10.244.1.0/24": "m-1"}

    web = serve(kube, "web")
    assert ingress(web) == ["198.51.100.1"]
    assert "requestID=" in host.wait_for_log("service=default/web action=create")
    kube.create(node("node-2", pod_cidrs=["10.244.2.0/24"]))
    uid = web["metadata"]["uid"]
    eventually(lambda: held(state)["loadBalancers"][uid]["rules"].endswith("to [m-1 m-2]"))

    kube.delete("services", "web")
    kube.delete("nodes", "node-1")
    wait_until_gone(kube, "services", "web")
    eventually(lambda: held(state) == {"loadBalancers": {}, "routes": {"10.244.2.0/24": "m-2"}})
    assert host.stop() == 0


def test_the_bridge_serves_one_host_after_another(kube, rig, inventory):
    def backends():
        (balancer,) = held(inventory.state_file)["loadBalancers"].values()
        return balancer["backends"]

    config = cloud_config(inventory, stateFile=str(inventory.state_file))
    plugin = rig.plugin("example-bridge", config, name="local")
    flags = ["--cloud-provider=local", plugin.flag, "--configure-cloud-routes=false"]
    host = rig.host(*flags, serve=True)
    kube.create(node("node-1"))
    assert wait_until_initialized(kube, "node-1")["spec"]["providerID"] == "local://i-node-1"
    assert ingress(serve(kube, "web")) == [str(inventory.pool[1])]
    kube.create(node("node-2"))
    eventually(lambda: backends() == ["node-1", "node-2"])
    assert "labcloud_requests_total{" in host.get("/metrics")

    assert host.stop() == 0
    plugin.wait_for_log("writes have stopped")
    host.start()
    kube.delete("nodes", "node-1")
    eventually(lambda: backends() == ["node-2"])
    assert plugin.stop() == 0


@pytest.mark.parametrize(
    ("name", "config", "cause"),
    [
        ("example-go", '[{"nmae": "a"}]', 'unknown field "nmae"'),
        ("example-bridge", "inventory: absent.yaml", "absent.yaml: no such file"),
    ],
)
def test_a_bad_config_is_one_line(rig, name, config, cause):
    path = rig.write("config", config)
    run = rig.run(f"hawser-{name}", f"--socket={rig.socket_path()}", f"--cloud-config={path}")
    (line,) = run.log.splitlines()
    assert (run.returncode, str(path) in line, cause in line) == (1, True, True), line
