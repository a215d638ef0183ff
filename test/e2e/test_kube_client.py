"""The Kubernetes client against a real API server: credentials, watches, Events, the Lease."""

import base64
import itertools
import json
import re

import pytest

from e2e.leases import LEASE
from e2e.relay import Relay
from e2e.scripted import ScriptedPlugin, answer, done, in_turn, pending
from e2e.steps import serve, touch, wait_for_backends, wait_until_initialized
from e2e.tunnel import Tunnel
from harness import HOST_RULES, ApiError, ControlPlane, Rig, eventually, node, rule, service

QUICK_WATCHES = {"HTTP2_READ_IDLE_TIMEOUT_SECONDS": "1", "HTTP2_PING_TIMEOUT_SECONDS": "2"}


def kubeconfig(cluster, rig, user=None, **server):
    """Returns the flag for the host's kubeconfig, with another user or other server settings."""
    config = json.loads(cluster.host.kubeconfig.read_text())
    config["clusters"][0]["cluster"].update(server)
    if user is not None:
        config["users"][0]["user"] = user
    return f"--kubeconfig={rig.write('kubeconfig', json.dumps(config))}"


def initialize(kube, sim, name):
    sim.add(name)
    kube.create(node(name))
    wait_until_initialized(kube, name)


def requests(cluster, verb, resource):
    return [
        event
        for event in cluster.audit_events()
        if (event["verb"], event.get("objectRef", {}).get("resource")) == (verb, resource)
    ]


def wait_for_writer(cluster, user, name):
    def writers():
        patches = requests(cluster, "patch", "nodes")
        return {p["user"].get("username") for p in patches if p["objectRef"]["name"] == name}

    eventually(lambda: user in writers(), f"{user} to write {name}")


def revoke(cluster, identity):
    cluster.kube.delete("serviceaccounts", identity.user.rpartition(":")[2], "kube-system")

    def rejected():
        try:
            identity.kube.raw("GET", "/api")
        except ApiError as error:
            return error.status == 401
        return False

    eventually(rejected)


@pytest.mark.parametrize("kind", ["certificate files", "token", "impersonation"])
def test_credentials(cluster, kube, rig, sim, start_host, kind):
    if kind == "certificate files":
        rig.write("tls.crt", cluster.host.key_pair.certificate.read_bytes())
        rig.write("tls.key", cluster.host.key_pair.key.read_bytes())
        user = {"client-certificate": "tls.crt", "client-key": "tls.key"}
    elif kind == "token":
        user = {"token": cluster.service_account("plain", HOST_RULES).token}
    else:
        actor = cluster.service_account("actor", [rule("users", "impersonate")])
        user = {"token": actor.token, "as": cluster.host.user}
    host = start_host(sim, kubeconfig(cluster, rig, user), "-v=9")

    initialize(kube, sim, "n1")

    managers = {entry["manager"] for entry in kube.get("nodes", "n1")["metadata"]["managedFields"]}
    assert "hawser" in managers
    assert user.get("token", "PRIVATE KEY") not in host.log


def test_a_token_file_is_read_again_after_a_rejection(cluster, kube, rig, sim, start_host):
    rig.write("token", "no-longer-valid")
    host = start_host(sim, kubeconfig(cluster, rig, {"tokenFile": "token"}))
    host.wait_for_log("HTTP 401")

    rig.write("token", cluster.service_account("new", HOST_RULES).token)

    host.wait_for_log("Following the cluster again", timeout=45)
    initialize(kube, sim, "n1")


# The API server accepts a revoked token for another 10 s.
@pytest.mark.full
def test_a_rotated_token_file(cluster, kube, rig, sim, start_host):
    old, new = (cluster.service_account(name, HOST_RULES) for name in ("old", "new"))
    rig.write("token", old.token)
    start_host(sim, kubeconfig(cluster, rig, {"tokenFile": "token"}))
    initialize(kube, sim, "n1")

    rig.write("token", new.token + "\n")
    revoke(cluster, old)
    initialize(kube, sim, "n2")

    wait_for_writer(cluster, old.user, "n1")
    wait_for_writer(cluster, new.user, "n2")


def test_an_exec_plugin_that_fails_at_first(cluster, kube, rig, sim, start_host):
    version = "client.authentication.k8s.io/v1"
    identity = cluster.service_account("exec", HOST_RULES)
    script = 'printf %s "$KUBERNETES_EXEC_INFO" > info && cat credential && echo >> runs'
    plugin = {"apiVersion": version, "command": "sh", "args": ["-c", script]}
    plugin.update(interactiveMode="Never", provideClusterInfo=True)
    host = start_host(sim, kubeconfig(cluster, rig, {"exec": plugin}))
    host.wait_for_log("credential plugin sh: exited with code 1")

    status = {"token": identity.token}
    rig.write(
        "credential",
        json.dumps({"apiVersion": version, "kind": "ExecCredential", "status": status}),
    )
    initialize(kube, sim, "n1")

    given = json.loads((rig.folder / "info").read_text())["spec"]["cluster"]
    assert given["server"] == cluster.url
    authority = base64.b64decode(given["certificate-authority-data"])
    assert authority == cluster.authority.certificate.read_bytes()
    assert (rig.folder / "runs").read_text() == "\n\n", "for the Lease, and for all the rest"


def test_a_proxy_and_a_server_name(cluster, kube, rig, sim, start_host):
    with Tunnel(cluster.port) as proxy:
        settings = {"proxy-url": f"http://{proxy.address}", "tls-server-name": "localhost"}
        start_host(sim, kubeconfig(cluster, rig, **settings))

        initialize(kube, sim, "n1")

    assert proxy.requested == {f"CONNECT 127.0.0.1:{cluster.port} HTTP/1.1"}


def test_a_server_under_another_name_is_not_trusted(cluster, rig, sim, start_host):
    host = start_host(sim, kubeconfig(cluster, rig, **{"tls-server-name": "other.test"}))

    host.wait_for_log(re.compile("certificate.*other.test"))

    assert requests(cluster, "list", "nodes") == []


@pytest.mark.full
def test_a_service_account_that_is_deleted_is_made_again(cluster, kube, sim, start_host):
    start_host(sim, "--use-service-account-credentials")
    initialize(kube, sim, "n1")

    account = ("serviceaccounts", "node-controller", "kube-system")
    kube.delete(*account)

    names = (f"later-{number}" for number in itertools.count())
    eventually(lambda: initialize(kube, sim, next(names)) or kube.find(*account))
    assert [e for e in kube.events() if e["type"] == "Warning"] == []


def test_a_connection_that_goes_silent(cluster, kube, rig, sim, start_host):
    with Relay(cluster.port) as relay:
        flag = kubeconfig(cluster, rig, server=relay.url)
        host = start_host(sim, flag, "--leader-elect=false", env=QUICK_WATCHES)
        initialize(kube, sim, "n1")
        eventually(lambda: kube.events("n1", "Synced"))

        relay.silence()
        sim.add("n2")
        kube.create(node("n2"))

        host.wait_for_log("nothing received for 3s")
        wait_until_initialized(kube, "n2")

    (listing,) = requests(cluster, "list", "nodes")
    assert "resourceVersion" not in listing["requestURI"]


@pytest.mark.full
def test_history_that_was_compacted_meanwhile():
    args = ["--watch-cache=false", "--etcd-compaction-interval=500ms"]
    with (
        ControlPlane(apiserver_args=args) as cluster,
        Rig(lambda: cluster) as rig,
        Relay(cluster.port) as relay,
    ):
        kube = cluster.kube
        sim = ScriptedPlugin("sim", rig.socket_path())
        sim.start()
        try:
            flag = kubeconfig(cluster, rig, server=relay.url)
            quiet = ("--leader-elect=false", "--configure-cloud-routes=false", "-v=4")
            host = rig.host("--cloud-provider=sim", sim.flag, flag, *quiet)
            initialize(kube, sim, "n1")
            serve(kube, "web")

            relay.cut = True
            host.wait_for_log("Cannot follow the cluster", count=2)
            kube.delete("nodes", "n1")
            sim.add("n2")
            version = kube.create(node("n2"))["metadata"]["resourceVersion"]
            eventually(lambda: is_compacted(kube, version))
            relay.cut = False

            host.wait_for_log(re.compile("watch nodes.*HTTP 410"))
            wait_for_backends(sim, "web", ["n2"])
        finally:
            sim.stop()


def is_compacted(kube, version):
    touch(kube, "nodes", "n2")
    try:
        kube.list("nodes", resourceVersion=version, resourceVersionMatch="Exact")
    except ApiError as error:
        return error.status == 410
    return False


def test_events_are_counted_and_then_folded(kube, sim, start_host):
    def counts():
        return {event["message"]: event["count"] for event in kube.events("web", "Noted")}

    notes = ["0", "0", *map(str, range(1, 12))]
    sim.on_ensure["web"] = in_turn(
        *(answer(pending(retry_ms=1, events=[{"reason": "Noted", "message": n}])) for n in notes),
        answer(done(), "192.0.2.1"),
    )
    start_host(sim)

    kube.create(service("web"))

    want = {"0": 2, **dict.fromkeys("12345678", 1), "(combined from similar events): 11": 3}
    eventually(lambda: touch(kube, "services", "web") or counts() == want)


def test_a_watching_standby_takes_a_released_lease_and_keeps_the_rest(
    cluster, kube, sim, start_host
):
    cluster.grant(cluster.host.user, [rule("leases", "watch", "coordination.k8s.io")])
    extras = {"labels": {"team": "a"}, "annotations": {"note": "kept"}}
    metadata = {"name": LEASE, "namespace": "kube-system", **extras}
    spec = {"holderIdentity": "other", "leaseDurationSeconds": 3600, "leaseTransitions": 4}
    kube.create(
        {
            "apiVersion": "coordination.k8s.io/v1",
            "kind": "Lease",
            "metadata": metadata,
            "spec": spec,
        }
    )
    # It would not poll again within this test.
    slow = ("retry-period=10m", "renew-deadline=20m", "lease-duration=30m")
    host = start_host(sim, *(f"--leader-elect-{flag}" for flag in slow))
    eventually(lambda: requests(cluster, "watch", "leases"))

    kube.patch("leases", LEASE, {"spec": {"holderIdentity": ""}}, "kube-system")

    host.wait_until_leading()
    lease = kube.get("leases", LEASE, "kube-system")
    assert {key: lease["metadata"][key] for key in extras} == extras
    assert (lease["spec"]["leaseTransitions"], lease["spec"]["leaseDurationSeconds"]) == (5, 1800)
    event = eventually(lambda: kube.events(LEASE, "LeaderElection")[0])
    assert event["message"] == f"{lease['spec']['holderIdentity']} became leader"
    assert event["involvedObject"]["uid"] == lease["metadata"]["uid"]
