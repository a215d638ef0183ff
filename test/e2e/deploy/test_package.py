"""The Debian package, made from the dev build."""

from e2e.deploy import main_job
from tools import package, paths, shell


def test_package_runs_the_main_job_outside_the_checkout(cluster, kube, rig):
    deb = package.make_deb(paths.DEV_BUILD, rig.folder)
    root = rig.folder / "root"
    (root / "var/lib/dpkg").mkdir(parents=True)
    # The libraries are this machine's, so the empty root need not hold them.
    force = "--force-depends,not-root,bad-path"
    dpkg = ["dpkg", f"--root={root}", f"--log={rig.folder}/dpkg.log", force]
    shell.output([*dpkg, "--install", deb])

    installed = {path.name for path in (root / "usr/bin").iterdir()}
    plugins = {f"hawser-{p.parent.name}" for p in paths.ROOT.glob("plugins/*/CMakeLists.txt")}
    assert installed >= {"hawser", "hawserctl", "hawser-conformance", *plugins}
    assert "hawser-example" not in installed
    assert (root / "usr/bin/kubectl-hawser").resolve() == root / "usr/bin/hawserctl"
    assert list(root.glob("usr/lib/**/cmake/Hawser/HawserConfig.cmake"))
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

    shell.output([*dpkg, "--purge", "hawser"])
    assert not (root / "usr").exists()
