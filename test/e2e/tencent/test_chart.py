"""The chart runs the plugin's image as a sidecar, with the values that are shipped for it."""

import os

import pytest
import yaml

import harness
from e2e.deploy import chart
from e2e.deploy.containers import Images, Pod
from harness import eventually, free_port, has_taint, ingress
from tools import manifests


@pytest.fixture
def images(rig):
    before = os.umask(0o022)  # The containers run as another user.
    (rig.folder / "images").mkdir()
    yield Images(rig.folder / "images")
    os.umask(before)


@pytest.mark.full
def test_the_sidecar_serves_a_node_and_a_service(cloud, cluster, kube, rig, images):
    metadata = {"name": "hawser-tencent", "namespace": "kube-system"}
    secret = {"metadata": metadata, "stringData": {"config.json": cloud.config()}}
    kube.create({"apiVersion": "v1", "kind": "Secret", **secret})
    values = yaml.safe_load((manifests.FOLDER / "values" / "tencent.yaml").read_text())
    values["apiServer"] = {"host": "127.0.0.1", "port": cluster.port}
    values["serving"] = {"port": free_port()}
    values["extraArgs"] = ["--bind-address=127.0.0.1"]
    release = chart.render(rig, values)
    release.install(kube)
    Pod(cluster, rig, images, release.pod).wait_until_ready()

    name = cloud.account.instances[0].address
    kube.create(harness.node(name))
    eventually(lambda: not has_taint(kube.get("nodes", name)))
    kube.create(harness.service("web"))
    assert eventually(lambda: ingress(kube.get("services", "web"))) == cloud.clb.only.vips
    rig.close()
