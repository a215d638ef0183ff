"""Plugins that are right pass, however unlike each other they are."""

import ast
import json
import sys
from pathlib import Path

import grpc
import pytest

from conformance import plain_plugin
from conformance.plain_plugin import Cloud, Plain, results
from conformance.run import conform
from harness import instance, program

FINALIZER = "plain.example/cleanup"


def test_local_passes(rig):
    machines = [
        instance("node-1", "127.0.1.1", labels={"example.com/rack": "r1"}),
        instance("node-2"),
        instance("node-3", state="stopped"),
        instance("node-4", state="terminated"),
    ]
    inventory = rig.inventory(machines)
    for machine in machines:
        machine = inventory.instances[machine["name"]]
        machine["providerID"] = f"local://{machine.pop('id')}"
    fixture = {
        "instances": list(inventory.instances.values()),
        "absentProviderID": "local://i-9#####",
        "loadBalancer": {
            "invalidAnnotations": {"service.beta.kubernetes.io/load-balancer-source-ranges": "all"}
        },
        "routes": {"cidrs": ["10.244.1.0/24", "10.244.2.0/24", "fd00:1::/64"]},
    }

    def resources():
        state = inventory.state_file
        return json.loads(state.read_text()) | {"version": []} if state.exists() else {}

    socket = rig.socket_path()
    command = [program("hawser-local"), f"--socket={socket}", f"--cloud-config={inventory.path}"]
    report = conform(rig, fixture, socket, command=command, resources=resources)
    assert {"lb.restart-mid-create", "route.replace", "lb.leaks"} <= report.named("passed")


def test_a_plugin_with_no_sdk_passes_every_case(rig, cloud):
    command = cloud.command("plain_plugin")
    report = conform(
        rig, cloud.fixture, cloud.socket, "--nodes=500", command=command, env=cloud.env
    )
    assert report.named("skipped") == {"lb.own-finalizer"}
    assert cloud.resources == []


def test_that_plugin_imports_only_generated_code():
    nodes = list(ast.walk(ast.parse(Path(plain_plugin.__file__).read_text())))
    modules = {node.module for node in nodes if isinstance(node, ast.ImportFrom)}
    modules |= {node.names[0].name for node in nodes if isinstance(node, ast.Import)}
    others = {name for name in modules if name.split(".")[0] not in sys.stdlib_module_names}
    assert others == {"grpc", "hawser.cloudprovider.v1"}


class LaggingCloud(Cloud):
    """A listing of routes is one step behind."""

    last: dict[str, str] | None = None

    def find(self, kind):
        earlier, self.last = self.last, super().find(kind)
        return self.last if earlier is None else earlier


class Awkward(Plain):
    """As awkward as the rules allow, and as a real cloud is."""

    def __init__(self, cloud):
        super().__init__(LaggingCloud(cloud.folder))
        self.calls = 0

    def Describe(self, request, context):
        response = super().Describe(request, context)
        response.replaces_generic_finalizer = True
        response.finalizers.append(FINALIZER)
        response.limits.max_instances_per_call = 10
        response.limits.max_services_per_call = 1
        response.limits.max_route_changes_per_call = 2
        response.inputs.endpoints.add()
        response.inputs.object_json = response.inputs.other_services = True
        name = {"namespace": "kube-system", "name": "plain"}
        response.inputs.config_maps.add(name=name, initial_data={"tier": "basic"})
        return response

    def stumble(self, context):
        self.calls += 1
        if self.calls % 7 == 0:
            context.abort(grpc.StatusCode.RESOURCE_EXHAUSTED, "slow down")
        if self.calls % 11 == 0:
            context.abort(grpc.StatusCode.UNAVAILABLE, "try again")

    def fence(self, request, context):
        super().fence(request, context)
        self.stumble(context)

    def GetInstances(self, request, context):
        self.stumble(context)
        assert len(request.nodes) <= 10
        assert all(json.loads(node.json)["metadata"]["name"] == node.name for node in request.nodes)
        response = super().GetInstances(request, context)
        response.instances.reverse()
        return response

    def GetLoadBalancer(self, request, context):
        self.stumble(context)
        return super().GetLoadBalancer(request, context)

    def ensure(self, spec, request, context):
        service = spec.service
        assert len(request.load_balancers) == 1
        assert len(service.endpoints.items) == len(service.ports)
        assert len(json.loads(service.json)["spec"]["ports"]) == len(service.ports)
        assert request.config_maps[0].data == {"tier": "basic"}
        others = {other.uid for other in request.other_services}
        assert set(Cloud.find(self.cloud, "Balancer")) - {service.uid} <= others
        self.parts(service, request.nodes)
        if FINALIZER not in service.finalizers:
            return results.Result(outcome="OUTCOME_PENDING", update={"add_finalizers": [FINALIZER]})
        result = super().ensure(spec, request, context)
        result.retry_after.FromSeconds(3600)
        return result

    def delete(self, request, context):
        result = super().delete(request, context)
        if result.changes and not request.dry_run:
            result.outcome = results.OUTCOME_PENDING
        return result


def test_an_awkward_plugin_passes(rig, cloud):
    cloud.serve(Awkward)
    cloud.fixture["loadBalancer"]["endpoints"] = [{"address": "10.1.1.5", "node": "node-1"}]
    report = conform(rig, cloud.fixture, cloud.socket, "--nodes=100", "--max-retry-after=1ms")
    assert "lb.own-finalizer" in report.named("passed")
    assert cloud.resources == []


@pytest.mark.parametrize("capability", ["instances", "routes"])
def test_cases_follow_capabilities(rig, cloud, capability):
    class Narrow(Plain):
        def Describe(self, request, context):
            response = super().Describe(request, context)
            response.capabilities.Clear()
            response.capabilities.fencing = True
            setattr(response.capabilities, capability, True)
            return response

    cloud.serve(Narrow)
    del cloud.fixture["volumes"]
    if capability != "routes":
        del cloud.fixture["routes"]
    report = conform(rig, cloud.fixture, cloud.socket, "--nodes=20")
    groups = {name.split(".")[0] for name in report.named("passed")}
    own = {"instances": "instances", "routes": "route"}[capability]
    assert groups == {"describe", "socket", "call", "result", "fence", own}
    assert report.cases["lb.create"]["reason"] == "the plugin does not declare load_balancers"
    assert ("That may cost money" in report.output) == (capability == "routes")
