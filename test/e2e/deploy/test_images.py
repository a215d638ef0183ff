"""The images' files, each set alone in a read-only root, under a user that is not root."""

import json
import os

import pytest
import yaml

from e2e.deploy import containers, main_job
from harness import program
from tools import debian, manifests, paths, shell

CTL = ("hawserctl", "kubectl-hawser", "kubectl_complete-hawser")
PLUGINS = sorted(path.parent.name for path in paths.ROOT.glob("plugins/*/CMakeLists.txt"))


@pytest.mark.parametrize(
    "path", ["/cloud-controller-manager", "/usr/local/bin/cloud-controller-manager"]
)
def test_combined_image_drops_into_an_existing_manifest(cluster, kube, rig, images, path):
    cloud = main_job.inventory(rig, stateFile="/dev/shm/state.json")
    cloud.path.parent.chmod(0o755)
    kubeconfig = rig.write("kubernetes/kubeconfig", cluster.host.kubeconfig.read_text())
    mounts = [(cloud.path.parent, "/etc/cloud", True), (kubeconfig.parent, "/etc/kubernetes", True)]
    command = [
        path,
        "--cloud-provider=local",
        "--cloud-config=/etc/cloud/inventory.yaml",
        "--kubeconfig=/etc/kubernetes/kubeconfig",
        "--configure-cloud-routes=false",
        "--use-service-account-credentials",
        "--secure-port=0",
    ]
    host = containers.start(rig, "combined", images.root("combined"), command, mounts)
    main_job.initialise_nodes(kube, host)
    main_job.serve_traffic(kube, rig, cloud)


@pytest.mark.parametrize(
    ("target", "names"),
    [
        ("host", {"hawser", "hawser-conformance", *CTL}),
        ("plugin", {"hawser-local", "plugin"}),
        ("combined", {"hawser", "hawser-local", "cloud-controller-manager", *CTL}),
    ],
)
def test_an_image_holds_its_programs_and_no_shell(rig, images, target, names):
    root = images.root(target)
    assert {path.name for path in root.glob("**/bin/*")} == names
    assert "BEGIN CERTIFICATE" in (root / "etc/ssl/certs/ca-certificates.crt").read_text()
    assert "Package: libc6" in (root / "var/lib/dpkg/status.d/libc6").read_text()
    process = containers.start(rig, target, root, [containers.stage(target)[1], "--version"])
    assert process.wait() == 0
    assert "hawser" in process.log.lower()


@pytest.mark.parametrize("plugin", PLUGINS)
def test_each_plugin_has_values_whose_config_its_image_accepts(rig, images, plugin):
    values = yaml.safe_load((manifests.FOLDER / "values" / f"{plugin}.yaml").read_text())
    ((name, provider),) = values["providers"].items()
    assert provider.get("plugin", name) == plugin
    command, mounts = [containers.stage("plugin")[1], "--version"], []
    if "config" in provider:
        config = rig.write("config/cloud-config", provider["config"])
        command[1:] = ["--check-config", "--cloud-config=/etc/hawser/config/cloud-config"]
        mounts.append((config.parent, "/etc/hawser/config", True))
    env = {entry["name"]: entry["value"] for entry in provider.get("env", []) if "value" in entry}
    root = images.root("plugin", plugin)
    assert containers.start(rig, plugin, root, command, mounts, env, network=False).wait() == 0

    links = {path.name for path in program("hawser").parent.iterdir() if path.is_symlink()}
    own = {link for link in links if os.readlink(program(link)) == f"hawser-{plugin}"}
    assert {path.name for path in root.glob("**/bin/*")} == {f"hawser-{plugin}", "plugin", *own}


@pytest.mark.full
def test_buildah_makes_images_that_run(rig, images):
    """The stage that compiles is replaced by the dev build's files, so nothing is pulled."""
    debian.install("image")
    store = [f"--root={rig.folder}/store", f"--runroot={rig.folder}/run", "--storage-driver=vfs"]

    def buildah(*args):
        return shell.output(["buildah", *store, *args]).strip()

    for target in ("host", "plugin", "combined"):
        files = images.root(target).parent.parent
        options = ["--isolation=chroot", "--pull-never", f"--build-context=files={files}"]
        buildah("build", *options, f"--target={target}", f"--tag={target}", containers.IMAGE_FOLDER)
        config = json.loads(buildah("inspect", "--type=image", target))["OCIv1"]["config"]
        assert config["User"] == f"{containers.USER}:{containers.USER}"
        container = buildah("from", "--pull-never", target)
        command = [*config["Entrypoint"], "--version"]
        assert "hawser" in buildah("run", "--isolation=chroot", container, "--", *command).lower()
