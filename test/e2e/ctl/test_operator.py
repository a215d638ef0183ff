"""status, doctor, explain and bundle, and the places that hawserctl runs in."""

import contextlib
import io
import json
import os
import pty
import subprocess
import sys
import tarfile
from datetime import UTC, datetime

import pytest
import yaml

from e2e.ctl.tool import CIDR, objects
from e2e.leases import LEASE, foreign_lease
from e2e.scripted import answer, failed, pending
from e2e.steps import (
    initialized_node,
    join,
    rules_without,
    serve,
    wait_for_event,
    wait_until_initialized,
)
from harness import HOST_RULES, eventually, instance, node, program, rule, service
from harness.stubs import pb

OWN_ENDPOINT = {"nonResourceURLs": ["/status", "/metrics", "/configz"], "verbs": ["get"]}

# There is no kubelet, so this stands in for `kubectl exec`. It runs the command beside the host.
FAKE_KUBECTL = """#!{python}
import json, os, sys
words = sys.argv[1:]
with open({log!r}, "a") as log:
    print(json.dumps(words), file=log)
command = [w.replace("--host-pid=any", "--host-pid={pid}") for w in words[words.index("--") + 1 :]]
os.execve({hawserctl!r}, command, {{}})
"""


@pytest.fixture
def admin(cluster):
    return f"--kubeconfig={cluster.admin.kubeconfig}"


@pytest.fixture
def account(cluster):
    """The host's ServiceAccount, which may also read the host's own endpoint."""
    return cluster.service_account("hawser", [*HOST_RULES, OWN_ENDPOINT])


def host_pod(name, args=(), node_name="control-1"):
    container = {"name": "hawser", "image": "example.com/hawser", "args": list(args)}
    labels = {"app.kubernetes.io/name": "hawser"}
    spec = {"serviceAccountName": "hawser", "hostNetwork": True, "nodeName": node_name}
    return {
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {"name": name, "namespace": "kube-system", "labels": labels},
        "spec": {**spec, "containers": [container]},
    }


def problems(status):
    return {(p["kind"], p["name"], p["state"]): p["message"] for p in status["problems"]}


def findings(outcome, *severities):
    return {f["check"]: f for f in outcome.json["findings"] if f["severity"] in severities}


def unpack(data):
    with tarfile.open(fileobj=io.BytesIO(data)) as archive:
        return {m.name.split("/")[1]: archive.extractfile(m).read().decode() for m in archive}


def test_status_gives_the_reasons_with_or_without_the_host(kube, ctl, admin, sim, start_host):
    join(kube, sim, "a", pod_cidrs=["10.244.1.0/24"])
    sim.on_create_route["10.244.1.0/24"] = failed("the route table is full")
    sim.on_ensure["bad"] = answer(failed("quota exceeded", "DENIED"))
    sim.on_ensure["slow"] = answer(pending("provisioning", retry_ms=60000))
    host = start_host(sim, serve=True)
    kube.create(node("stray"))
    for name in ("bad", "slow"):
        kube.create(service(name))
    serve(kube, "good")
    want = {
        ("LoadBalancer", "default/bad", "failing"): "quota exceeded",
        ("LoadBalancer", "default/slow", "waiting"): "provisioning",
        ("Node", "stray", "failing"): "instance not found",
        ("Route", "a", "failing"): "the route table is full",
    }

    def look(*flags):
        status = ctl("status", admin, "-o", "json", *flags).json
        found = problems(status)
        assert set(found) == set(want)
        assert all(text in found[key] for key, text in want.items()), found
        return status

    asked = eventually(lambda: look(f"--host-url={host.url}"))
    assert [(p["name"], p["up"]) for p in asked["plugins"]] == [("sim", True)]
    assert (asked["leader"]["state"], asked["notes"]) == ("held", [])
    assert asked["loadBalancers"] == {"total": 3, "withAddress": 1}
    alone = eventually(look)
    assert alone["leader"] == asked["leader"]
    assert "there is no Pod of Hawser" in alone["notes"][0]

    lines = [
        line.split() for line in ctl("status", admin, f"--host-url={host.url}").out.splitlines()
    ]
    assert ["KIND", "NAME", "STATE", "FOR", "REASON"] in lines
    assert ["Nodes:", "1", "of", "2", "initialized"] in lines
    assert ["sim", "up"] in [line[:2] for line in lines]


def test_watch_prints_each_new_state(kube, rig, admin):
    watch = rig.spawn("watch", [program("hawserctl"), "status", admin, "-w", "-o", "json"])
    watch.wait_for_log('"problems":[]')
    kube.create(node("late"))
    status = json.loads(watch.wait_for_log('"name":"late"'))
    assert list(problems(status)) == [("Node", "late", "waiting")]
    assert status["leader"]["state"] == "vacant"


def test_doctor_finds_each_mistake_and_its_yaml_mends_rbac(cluster, kube, ctl, rig, lab):
    rules = [r for r in rules_without("services/status", "patch") if r["resources"] != ["leases"]]
    user = cluster.identity("short", [*rules, OWN_ENDPOINT])
    cluster.grant("short", [rule("leases", "list", "coordination.k8s.io")])
    kube.create(initialized_node("a", "local://i-a"))
    kube.create(node("metal", provider_id="metal://1"))
    kube.create(foreign_lease("other-cloud-controller-manager", "other_1"))
    kube.create(
        foreign_lease("old-cloud-controller-manager", "old_1", datetime(2020, 1, 1, tzinfo=UTC))
    )
    kube.create(foreign_lease("kube-scheduler", "scheduler_1"))
    flags = ("doctor", f"--kubeconfig={user.kubeconfig}", *lab.flags)

    outcome = ctl(*flags, "-o", "json")

    errors = findings(outcome, "error")
    assert (outcome.code, set(errors)) == (1, {"rbac", "rivals", "owners", "pod-cidrs"})
    assert set(findings(outcome, "ok")) == {"plugins", "credentials"}
    assert [f["check"] for f in outcome.json["findings"]].count("rivals") == 1
    assert "other_1" in errors["rivals"]["message"]
    assert "--leader-elect-resource-name=other-cloud-controller-manager" in errors["rivals"]["fix"]
    assert (
        "metal" in errors["owners"]["message"] and "hawser/provider=none" in errors["owners"]["fix"]
    )
    assert (
        errors["pod-cidrs"]["message"].endswith(" a")
        and "--allocate-node-cidrs" in errors["pod-cidrs"]["fix"]
    )
    assert "patch services/status" in errors["rbac"]["message"]
    assert errors["rbac"]["yaml"] in ctl(*flags).out

    for item in yaml.safe_load_all(errors["rbac"]["yaml"]):
        kube.create(item)
    kube.delete("leases", "other-cloud-controller-manager", "kube-system")
    kube.patch("nodes", "metal", {"metadata": {"labels": {"hawser/provider": "none"}}})
    kube.patch("nodes", "a", {"spec": {"podCIDR": "10.244.1.0/24"}})
    rig.host(*lab.flags, identity=user)
    serve(kube, "web", ports=[8080])
    eventually(lambda: ctl(*flags).out.endswith("No problems found.\n"))


def test_doctor_on_plugins_and_credentials(cluster, kube, ctl, scripted):
    blind, denied = scripted("blind", inputs={"object_json": True}), scripted("denied")
    kube.create(initialized_node("a", blind.provider_id("a")))
    denied.on_instance["hawserctl-doctor"] = pb.Instance(
        result=failed("the key has expired", "DENIED")
    )
    down = ("--plugin=down=down.sock", "--plugin-wait=2s")

    def look():
        outcome = ctl(
            "doctor",
            f"--kubeconfig={cluster.host.kubeconfig}",
            blind.flag,
            denied.flag,
            *down,
            CIDR,
            "-ojson",
        )
        errors = [
            (f["check"], f["message"]) for f in outcome.json["findings"] if f["severity"] == "error"
        ]
        assert [check for check, _ in errors[:3]] == ["plugins", "credentials", "credentials"]
        return [message for _, message in errors]

    said = eventually(look)
    assert (
        "plugin down is down" in said[0]
        and "is blind" in said[1]
        and "the key has expired" in said[2]
    )
    assert blind.may_write_until == 0
    assert all(call.request.nodes[0].json for call in blind.calls("GetInstances"))


def test_explain(ctl, scripted):
    annotations = [
        {
            "name": "example.com/internal",
            "type": "bool",
            "default_value": "false",
            "help": "Private.",
        },
        {"name": "example.com/idle", "type": "seconds", "help": "The idle time-out."},
    ]
    one, two = scripted("one", annotations=annotations), scripted("two")
    flags = (one.flag, two.flag)

    text = ctl("explain", *flags).out
    assert "example.com/internal\n    bool; default: false\n    Private.\n" in text
    assert "loadBalancerClass: hawser/two\nIt reads no annotations." in text
    (plugin,) = ctl("explain", "one", "TIME-OUT", *flags, "-o", "json").json["plugins"]
    assert [each["name"] for each in plugin["annotations"]] == ["example.com/idle"]
    slip = ctl("explain", "example.com/internl", *flags)
    assert slip.code == 1 and "did you mean example.com/internal?" in slip.err


def test_a_bundle_holds_no_secret(cluster, kube, ctl, rig, account):
    inventory = rig.inventory([instance("a", labels={"note": "plain"})])
    inventory.path.write_text(inventory.path.read_text() + "# password: MARKED-config\n")
    metadata = {"name": "cloud", "namespace": "kube-system"}
    kube.create(
        {
            "apiVersion": "v1",
            "kind": "Secret",
            "metadata": metadata,
            "stringData": {"key": "MARKED-secret"},
        }
    )
    config = rig.write("MARKED-argument", inventory.path.read_text())
    host = rig.host(
        "--cloud-provider=local",
        f"--plugin-arg=--cloud-config={config}",
        CIDR,
        identity=account,
        serve=True,
        env={"CLOUD_KEY": "MARKED-environment"},
    )
    kube.create(node("a"))
    annotations = {"example.com/api-token": "MARKED-token", "example.com/note": "MARKED-annotation"}
    web = serve(kube, "web", ports=[8080], annotations=annotations)
    wait_for_event(kube, "web", "EnsuredLoadBalancer")
    quoted = f"refused MARKED-token from {config} at https://me:MARKED-url@example.com/?secret=MARKED-query"
    kube.create(
        {
            "apiVersion": "v1",
            "kind": "Event",
            "metadata": {"name": "leak"},
            "involvedObject": {
                "kind": "Service",
                "namespace": "default",
                "name": "web",
                "uid": web["metadata"]["uid"],
            },
            "type": "Warning",
            "reason": "Leaky",
            "message": f"{quoted} {account.token[:500]} {cluster.admin.token}",
        }
    )

    flags = (f"--host-pid={host.pid}", f"--kubeconfig={cluster.admin.kubeconfig}")
    outcome = ctl("bundle", "out.tar.gz", *flags, "-o", "json", env={"KEY": "MARKED-own"})

    assert (outcome.code, outcome.json["missing"]) == (0, {})
    path = rig.folder / "out.tar.gz"
    files = unpack(path.read_bytes())
    assert (
        set(files)
        == set(outcome.json["files"])
        >= {"status.json", "metrics.txt", "events.json", "settings.json"}
    )
    for name, text in files.items():
        for secret in ("MARKED", account.token[:60], cluster.admin.token, "PRIVATE KEY"):
            assert secret not in text, name
    assert 'hawser_plugin_up{plugin="local"} 1' in files["metrics.txt"]
    assert "10.244.0.0/16" in files["settings.json"]
    said = {event["reason"]: event["message"] for event in json.loads(files["events.json"])}
    assert "EnsuredLoadBalancer" in said and said["Leaky"].startswith("refused [redacted] from")
    assert "example.com/api-token" in files["services.json"]
    assert path.stat().st_mode & 0o777 == 0o600
    again = ctl("bundle", "out.tar.gz", *flags)
    assert again.code == 1 and "File exists" in again.err


def test_from_a_laptop_it_asks_in_the_leaders_pod(cluster, kube, ctl, rig, account):
    inventory = rig.inventory([instance("a")])
    flags = (
        "--cloud-provider=local",
        f"--cloud-config={inventory.path}",
        CIDR,
        "--leader-elect-resource-name=ours",
    )
    host = rig.host(*flags, identity=account, serve=True)
    kube.create(node("a"))
    wait_until_initialized(kube, "a")
    holder = kube.get("leases", "ours", "kube-system")["spec"]["holderIdentity"]
    kube.create(host_pod("a-standby", flags, "elsewhere"))
    kube.create(host_pod("the-leader", flags, holder.split("_")[0].lower()))
    kube.create(foreign_lease(LEASE, "upstream_1"))
    log = rig.folder / "kubectl.log"
    script = FAKE_KUBECTL.format(
        python=sys.executable, log=str(log), pid=host.pid, hawserctl=str(program("hawserctl"))
    )
    rig.write("kubectl", script).chmod(0o755)
    ctl.env |= {"PATH": str(rig.folder), "KUBECONFIG": str(cluster.admin.kubeconfig)}

    planned = ctl(
        "plan", "-f", rig.write("web.json", json.dumps(service("web", ports=[8080]))), "-o", "json"
    )
    assert (planned.code, list(objects(planned.json))) == (2, ["Service default/web"])
    words = json.loads(log.read_text().splitlines()[0])
    assert words[: words.index("--")] == [
        "exec",
        "--namespace=kube-system",
        "--container=hawser",
        "--stdin",
        "the-leader",
    ]
    status = ctl("status", "-o", "json").json
    assert (status["leader"]["identity"], status["plugins"][0]["up"], status["notes"]) == (
        holder,
        True,
        [],
    )
    assert "load-balancer-source-ranges" in ctl("explain").out
    assert ctl("explain", "nothing-like-it").err.startswith(
        "hawserctl: in Pod kube-system/the-leader: no plugin"
    )
    doctor = ctl("doctor", "-o", "json")
    assert set(findings(doctor, "error")) == {"rivals", "pod-cidrs"}
    assert account.user in findings(doctor, "ok")["rbac"]["message"]
    assert "hawser_plugin_up" in unpack(ctl("bundle", "-").data)["metrics.txt"]

    (rig.folder / "kubectl").unlink()
    assert "kubectl is not on PATH" in ctl("plan").err
    doctor = ctl("doctor", "-o", "json")
    assert account.user in findings(doctor, "ok")["rbac"]["message"]
    assert "describe pod the-leader" in findings(doctor, "error")["plugins"]["fix"]


def test_with_only_a_kubeconfig_and_no_host_it_says_what_it_needs(cluster, ctl, rig):
    assert "there is no kubeconfig at" in ctl("status").err
    (rig.folder / ".kube").mkdir()
    rig.write(".kube/config", cluster.admin.kubeconfig.read_text())
    assert "nobody holds the Lease" in ctl("status").out
    assert "pod-cidrs" in findings(ctl("doctor", "-o", "json"), "skipped")
    assert "pod-cidrs" in findings(ctl("doctor", CIDR, "-o", "json"), "ok")
    outcome = ctl("plan")
    assert (
        outcome.code == 1
        and "no Pod of Hawser" in outcome.err
        and "--cloud-provider" in outcome.err
    )


def on_a_terminal(ctl, *args, **env):
    ours, theirs = pty.openpty()
    command = [program("hawserctl"), *args]
    with subprocess.Popen(command, env=ctl.env | env, stdout=theirs, stderr=theirs):
        os.close(theirs)
        shown = b""
        with contextlib.suppress(OSError):
            while piece := os.read(ours, 4096):
                shown += piece
    os.close(ours)
    return shown.decode()


def test_a_terminal_gets_colour_and_progress(kube, ctl, rig, admin):
    inventory = rig.inventory([instance("a")], latency="700ms", routes=False)
    kube.create(node("a"))
    shown = on_a_terminal(
        ctl, "plan", admin, "--cloud-provider=local", f"--cloud-config={inventory.path}"
    )
    assert "Planning Nodes" in shown
    assert "\r\x1b[K\x1b[33m~ \x1b[0m\x1b[1mNode a\x1b[0m" in shown
    assert "\x1b[0m" in on_a_terminal(ctl, "status", admin)
    assert "\x1b[0m" not in on_a_terminal(ctl, "status", admin, NO_COLOR="1")
    assert "\x1b" not in ctl("status", admin).out


def test_kubectl_runs_and_completes_it(cluster, ctl):
    env = ctl.env | {"PATH": f"{program('hawserctl').parent}:{ctl.env['PATH']}"}

    def run(*command):
        return subprocess.run(command, env=env, capture_output=True, text=True, check=True).stdout

    kubectl = cluster.programs["kubectl"]
    assert "Leader:" in run(kubectl, "hawser", "status", f"--kubeconfig={cluster.admin.kubeconfig}")
    assert run(kubectl, "__complete", "hawser", "doc").splitlines()[0] == "doctor"
    script = """source <(hawserctl completion bash)
        try() { COMP_WORDS=(hawserctl "$@"); COMP_CWORD=$#; _hawserctl; echo "${COMPREPLY[*]}"; }
        try pl; try status --wa; try plan --output =; try plan -o j"""
    assert run("bash", "-c", script).splitlines() == ["plan", "--watch", "json text", "json"]
