"""The shipped values run the plugin as a sidecar, under the rights that the chart grants."""

import os

import pytest
import yaml

import harness
from e2e.deploy import chart
from e2e.deploy.containers import Images, Pod
from e2e.steps import wait_for_condition, wait_for_ingress
from tools import manifests


@pytest.mark.full
def test_the_sidecar_serves_a_node_a_route_and_a_service(cloud, cluster, kube, rig, request):
    umask = os.umask(0o022)  # The containers run as another user.
    request.addfinalizer(lambda: os.umask(umask))
    values = yaml.safe_load((manifests.FOLDER / "values/alibaba.yaml").read_text())
    variables = cloud.environment().items()
    values["providers"]["alibaba"]["env"] = [{"name": k, "value": v} for k, v in variables]
    values |= {
        "apiServer": {"host": "127.0.0.1", "port": cluster.port},
        "serving": {"port": harness.free_port()},
        "extraArgs": ["--bind-address=127.0.0.1"],
        "clusterCIDR": "10.244.0.0/16",
    }
    release = chart.render(rig, values)
    release.install(kube)
    (rig.folder / "images").mkdir()
    Pod(cluster, rig, Images(rig.folder / "images"), release.pod).wait_until_ready()

    kube.create(harness.node("node-1", pod_cidrs=["10.244.1.0/24"]))
    wait_for_condition(kube, "nodes", "node-1", "NetworkUnavailable", "False")
    kube.create(harness.service("web"))
    address = wait_for_ingress(kube, "web")
    assert [each["Address"] for each in cloud.snapshot()["balancers"].values()] == [address]
    rig.close()
