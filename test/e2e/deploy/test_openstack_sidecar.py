"""The chart runs hawser-openstack as a sidecar, with the values that are shipped for it."""

from contextlib import closing

import pytest
import yaml

import harness
from clouds.openstack.rigging import watched
from clouds.openstack.simulator import OpenStack
from tools import manifests


@pytest.mark.full
def test_it_takes_its_config_from_upstreams_secret(deploy, kube, rig):
    shipped = yaml.safe_load((manifests.FOLDER / "values" / "openstack.yaml").read_text())
    with closing(OpenStack()) as cloud, watched(cloud):
        name = {"name": "cloud-config", "namespace": "kube-system"}
        data = {"cloud.conf": cloud.config()}
        kube.create({"apiVersion": "v1", "kind": "Secret", "metadata": name, "stringData": data})
        deploy(rig.inventory(), defaultProvider="openstack", **shipped)

        kube.create(harness.node("node-1"))
        harness.eventually(lambda: not harness.has_taint(kube.get("nodes", "node-1")))
        kube.create(harness.service("web"))
        harness.eventually(lambda: harness.ingress(kube.get("services", "web")) == ["203.0.113.1"])
        rig.close()
