"""The chart's values for Google Cloud at work, against the simulator."""

import contextlib

import yaml

from clouds.gcp.simulator import Gcp
from harness import eventually, has_taint, ingress, node, service
from tools import manifests


def test_the_sidecar_serves_a_node_and_a_service(kube, rig, deploy):
    values = yaml.safe_load((manifests.FOLDER / "values/gcp.yaml").read_text())
    with contextlib.closing(Gcp()) as gcp:
        provider = values["providers"]["gcp"]
        provider["config"] += "\n".join(gcp.endpoint_lines())
        provider["env"] = [
            {"name": name, "value": value} for name, value in gcp.environment().items()
        ]
        deploy(rig.inventory(stateFile="/tmp/state.json"), defaultProvider="gcp", **values)

        kube.create(node("node-1"))
        eventually(lambda: not has_taint(kube.get("nodes", "node-1")))
        kube.create(service("web"))
        (address,) = eventually(lambda: ingress(kube.get("services", "web")))
        assert [each["IPAddress"] for each in gcp.named("forwardingRules").values()] == [address]
        kube.delete("services", "web")
        eventually(lambda: not kube.find("services", "web"))
        assert (gcp.snapshot(), gcp.violations) == ({}, [])
