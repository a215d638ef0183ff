"""Mistakes in flags and files, and files as people really save them."""

import json

import pytest

from e2e.leases import LEASE
from e2e.steps import names, wait_until_gone, wait_until_initialized
from harness import eventually, instance, node

GOOD = "instances:\n  - {name: n1, id: i-1}\n"

BAD_INVENTORIES = {
    "empty": ("", "empty"),
    "not YAML": ("instances: [\n", "line"),
    "binary": (b"\x7fELF\x00\xff\xfe", ""),
    "a misspelt key": (GOOD + "latancy: 1s\n", "latancy"),
    "a bad state": ("instances:\n  - {name: n1, id: i-1, state: asleep}\n", "asleep"),
    "a name twice": (GOOD + "  - {name: n1, id: i-2}\n", "n1"),
    "a bad pool": (GOOD + "loadBalancer: {addressPool: 127.0.0.0/33}\n", "addressPool"),
}


def assert_refused(process, *words):
    """Checks for an exit that is no crash, and a log that is one line with these words."""
    assert 0 < process.wait() < 126
    lines = process.log.splitlines()
    assert len(lines) == 1, lines
    assert [word for word in words if str(word) not in lines[0]] == [], lines[0]


def mount(folder, name, content, version=1):
    """Writes or updates a folder as the kubelet does for a ConfigMap with one key."""
    (folder / f"..{version}").mkdir(parents=True)
    (folder / f"..{version}" / name).write_text(content)
    (folder / "..data_tmp").symlink_to(f"..{version}")
    (folder / "..data_tmp").replace(folder / "..data")
    if not (folder / name).is_symlink():
        (folder / name).symlink_to(f"..data/{name}")
    return folder


@pytest.mark.parametrize(
    ("args", "words"),
    [
        (["--no-such-flag"], ["--no-such-flag"]),
        (["--node-monitor-period=5"], ["--node-monitor-period"]),
        (["--node-monitor-period"], ["--node-monitor-period"]),
        (["--leader-elect", "false"], ["false"]),
        (["--concurrent-node-syncs=many"], ["--concurrent-node-syncs", "many"]),
        (["--controllers=*,servcie"], ["--controllers", "servcie"]),
        (["--cluster-cidr=10.0.0.0/8,11.0.0.0/8"], ["--cluster-cidr"]),
        (["--cluster-cidr=ten\nlines"], ["--cluster-cidr"]),
        (["--leader-elect-lease-duration=5s"], ["--leader-elect-lease-duration"]),
        (["--leader-elect-resource-lock=configmaps"], ["--leader-elect-resource-lock"]),
        (["--plugin=no-socket"], ["--plugin"]),
        (["--cloud-provider="], ["--cloud-provider"]),
        (["--cloud-provider=mars"], ["hawser-mars"]),
        (["--cloud-config=no-such-file"], ["no-such-file"]),
        (["--kubeconfig=no-such-file"], ["no-such-file"]),
    ],
    ids=" ".join,
)
def test_a_bad_flag(rig, start_local, args, words):
    assert_refused(start_local(rig.inventory(), *args), *words)


def test_upstreams_flags_that_mean_nothing_here_only_warn(kube, rig, start_local):
    meaningless = {
        "--allocate-node-cidrs": "true",
        "--min-resync-period": "1.5h",
        "--feature-gates": "CloudControllerManagerWebhook=true,NoSuchGate=false",
        "--webhook-secure-port": "0",
    }
    go_forms = ["--cluster_name", "prod", "-v", "2", "--kube-api-qps=100.5", "--profiling=0"]
    flags = [f"{name}={value}" for name, value in meaningless.items()]
    host = start_local(rig.inventory([instance("n1")]), *flags, *go_forms)
    kube.create(node("n1"))

    wait_until_initialized(kube, "n1")

    assert [line[0] for name in meaningless for line in host.lines(name)] == ["W"] * 4


def without(key):
    return lambda config: json.dumps({name: config[name] for name in config if name != key})


def with_field(section, key, value):
    def edit(config):
        config[f"{section}s"][0][section][key] = value
        return json.dumps(config)

    return edit


@pytest.mark.parametrize(
    ("edit", "word"),
    [
        pytest.param(lambda _: "", "empty", id="empty"),
        pytest.param(lambda config: json.dumps(config)[:200], "line", id="cut short"),
        pytest.param(lambda _: "just some words", "", id="prose"),
        pytest.param(without("current-context"), "current-context", id="no context"),
        pytest.param(without("clusters"), "cluster", id="no cluster"),
        pytest.param(with_field("cluster", "server", "ftp://127.0.0.1"), "server", id="bad server"),
        pytest.param(
            with_field("cluster", "certificate-authority-data", "*not base64*"),
            "certificate-authority-data",
            id="not base64",
        ),
        pytest.param(
            with_field("user", "client-key-data", "bm90IGEga2V5"), "client-key", id="not a key"
        ),
    ],
)
def test_a_bad_kubeconfig(cluster, rig, start_local, edit, word):
    path = rig.write("bad.kubeconfig", edit(json.loads(cluster.host.kubeconfig.read_text())))

    assert_refused(start_local(rig.inventory(), f"--kubeconfig={path}"), path, word)


@pytest.mark.parametrize("case", BAD_INVENTORIES)
def test_a_bad_inventory(rig, case):
    content, word = BAD_INVENTORIES[case]
    path = rig.write("bad.yaml", content)

    assert_refused(rig.plugin("local", path, wait=False), path, word)


@pytest.mark.parametrize("case", ["empty", "a misspelt key"])
def test_a_bad_inventory_for_a_supervised_child(kube, rig, start_host, case):
    content, word = BAD_INVENTORIES[case]
    path = rig.write("bad.yaml", content)

    assert_refused(start_host("--cloud-provider=local", f"--cloud-config={path}"), path, word)

    assert kube.find("leases", LEASE, "kube-system") is None


def test_a_bad_argument_for_a_supervised_child(rig, start_local):
    assert_refused(start_local(rig.inventory(), "--plugin-arg=--no-such-flag"), "--no-such-flag")


def test_routes_need_a_cluster_cidr_on_a_standby_too(sim, start_host):
    start_host(sim).wait_until_leading()

    standby = start_host(sim, "--cluster-cidr=")

    assert standby.wait() == 1
    assert "--cluster-cidr" in standby.log.splitlines()[-1]


def test_an_inventory_that_turns_bad_keeps_the_last_good_one(kube, rig, start_local):
    cases = {"empty": "", "blank": "\n# nothing\n", "cut-short": "instances: [\n", "missing": None}
    inventory = rig.inventory([instance("silent"), *map(instance, cases)])
    host = start_local(inventory)
    kube.create(node("silent", ready="Unknown"))
    wait_until_initialized(kube, "silent")

    for name, content in cases.items():
        count = len(host.lines(str(inventory.path)))
        if content is None:
            inventory.path.unlink()
        else:
            inventory.path.write_text(content)
        if name != "blank":
            host.wait_for_log(str(inventory.path), count=count + 1)
        kube.create(node(name))
        wait_until_initialized(kube, name)
    assert names(kube, "nodes") == {"silent", *cases}

    inventory.remove("silent")
    wait_until_gone(kube, "nodes", "silent")


def test_a_directory_means_its_only_visible_file(cluster, kube, rig, start_host):
    settings = f"stateFile: {rig.folder}/state.json\n"
    kubeconfig = mount(rig.folder / "kubeconfig", "config", cluster.host.kubeconfig.read_text())
    config = mount(rig.folder / "config", "cloud.yaml", settings + GOOD)
    start_host("--cloud-provider=local", f"--cloud-config={config}", f"--kubeconfig={kubeconfig}")
    kube.create(node("n1"))
    wait_until_initialized(kube, "n1")

    mount(config, "cloud.yaml", settings + GOOD + "  - {name: n2, id: i-2}\n", version=2)

    kube.create(node("n2"))
    eventually(lambda: kube.get("nodes", "n2")["spec"]["providerID"] == "local://i-2")


@pytest.mark.parametrize("flag", ["--cloud-config", "--kubeconfig"])
@pytest.mark.parametrize("files", [[".hidden"], ["one", "two"]], ids=["no file", "two files"])
def test_a_directory_that_means_no_one_file(rig, start_local, flag, files):
    for name in files:
        folder = rig.write(f"mounted/{name}", GOOD).parent

    assert_refused(start_local(rig.inventory(), f"{flag}={folder}"), folder)


def test_files_saved_on_windows(cluster, kube, rig, start_host):
    def save(name, text):
        return rig.write(name, "\ufeff" + text.replace("\n", "  \r\n"))

    kubeconfig = save("kubeconfig", cluster.host.kubeconfig.read_text())
    config = save("inventory.yaml", "instances:\n  - name: n1\n    id: i-1\n    state: Running\n")
    start_host("--cloud-provider=local", f"--cloud-config={config}", f"--kubeconfig={kubeconfig}")
    kube.create(node("n1"))

    assert wait_until_initialized(kube, "n1")["spec"]["providerID"] == "local://i-1"
