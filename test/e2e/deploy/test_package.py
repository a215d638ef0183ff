"""The Debian package, made from the dev build."""

from e2e.deploy import main_job
from tools import package, paths, shell


def test_package_runs_the_main_job_outside_the_checkout(cluster, kube, rig):
    deb = package.make_deb(paths.DEV_BUILD, rig.folder)
    root = rig.folder / "root"
    shell.output(["dpkg-deb", "--extract", deb, root])

    installed = {path.name for path in (root / "usr/bin").iterdir()}
    plugins = {f"hawser-{p.parent.name}" for p in paths.ROOT.glob("plugins/*/CMakeLists.txt")}
    assert installed >= {"hawser", *plugins}
    assert (root / "usr/share/doc/hawser/copyright").exists()
    assert "libgrpc++" in shell.output(["dpkg-deb", "--field", deb, "Depends"])
    assert "Inst hawser " in shell.output(["apt-get", "--simulate", "--reinstall", "install", deb])
    assert str(paths.ROOT) not in shell.output(["ldd", *(root / "usr/bin").iterdir()])

    cloud = main_job.inventory(rig)
    command = [
        root / "usr/bin/hawser",
        f"--kubeconfig={cluster.host.kubeconfig}",
        "--cloud-provider=local",
        f"--cloud-config={cloud.path}",
        f"--cluster-cidr={main_job.CLUSTER_CIDR}",
        "--node-monitor-period=200ms",
        "--secure-port=0",
    ]
    host = rig.spawn("hawser", command, {"TMPDIR": str(rig.folder)})
    main_job.run(kube, rig, cloud, host)
    assert host.stop() == 0
