"""Fixtures for the tests of the chart, the images and the package."""

import os

import pytest

from e2e.deploy import chart
from e2e.deploy.containers import Images, Pod
from harness import free_port, scratch


@pytest.fixture(autouse=True)
def _files_that_another_user_can_read():
    before = os.umask(0o022)
    yield
    os.umask(before)


@pytest.fixture(scope="session")
def images():
    folder = scratch.make_folder()
    yield Images(folder)
    scratch.remove_folder(folder)


@pytest.fixture
def deploy(cluster, rig, images):
    """Installs the chart with these values and runs one replica. Returns the Release and the Pod.

    `cloud`, if given, is the inventory of a provider named local. Later changes to it reach the
    Pod. With plan.only, the Pod is the plan's.
    """

    def install(cloud=None, *, providers=None, extraArgs=(), **values):
        local = {"local": {"config": cloud.path.read_text()}} if cloud else {}
        values["providers"] = local | (providers or {})
        values["apiServer"] = {"host": "127.0.0.1", "port": cluster.port}
        values["serving"] = {"port": free_port()}
        values["extraArgs"] = ["--bind-address=127.0.0.1", "--node-monitor-period=200ms"]
        values["extraArgs"] += extraArgs
        release = chart.render(rig, values)
        release.install(cluster.kube)
        if not release.all("Deployment"):
            return release, Pod(cluster, rig, images, release.pod_of("Job"))
        pod = Pod(cluster, rig, images, release.pod)
        if cloud:
            cloud.path = pod.volumes["config-local"] / "cloud-config"
        pod.wait_until_ready()
        return release, pod

    return install
