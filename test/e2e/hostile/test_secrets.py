"""No credential is shown anywhere, at the highest verbosity, though every server repeats it."""

import base64
import io
import json
import re
import tarfile
from collections import Counter
from contextlib import closing
from urllib.parse import parse_qsl, quote, urlsplit

import pytest

from clouds.core.server import Reply
from e2e.ctl.tool import Tool
from e2e.hostile.api_server import ApiServer
from e2e.hostile.sites import SITES, as_json
from e2e.serving.collector import Collector
from e2e.tunnel import Tunnel
from harness import HOST_RULES, eventually, node, rule, service
from harness.stubs import pb

ECHO = "You sent"


def echoes(request, secrets):
    """What careless servers say: the request, and each secret encoded, or cut at some length."""
    sent = [*request.headers.values(), *re.split("[?&]", f"{request.path}&{request.body.decode()}")]
    # A signed token is a secret too.
    telling = [each for each in sent if "eyJ" in each or leaks(each, secrets)]
    texts = [" ".join(telling)]
    for secret in secrets:
        once = quote(secret, safe="")
        forms = [secret, once, quote(once), json.dumps(secret), secret[: max(16, len(secret) - 3)]]
        texts += [" ".join(forms), f"{secret} " * (1000 // len(secret) + 1)]
    return [f"{ECHO} {text}" for text in texts]


def leaks(text, secrets):
    """The starts and ends of secrets that are in the text."""
    # A signed token starts with "eyJ", but so few letters also turn up in a span's random ids.
    pieces = set(re.findall(r"eyJ[\w-]{7}", text))
    for secret in secrets:
        secret = re.sub("-----[A-Z ]+-----", "", secret).strip()
        pieces |= {secret[:7], secret[-12:], quote(secret, safe="")[-12:]}
    return sorted(piece for piece in pieces if piece in text)


def kind_of(request):
    """Alike for the requests of one operation."""
    url = urlsplit(request.path)
    action = dict(parse_qsl(url.query) + parse_qsl(request.body.decode())).get("Action")
    return request.method, url.path, action, request.headers.get("x-tc-action")


def unpacked(path):
    with tarfile.open(fileobj=io.BytesIO(path.read_bytes())) as archive:
        files = [archive.extractfile(each).read() for each in archive if each.isfile()]
    return b"".join(files).decode()


@pytest.mark.parametrize(
    ("site", "how"),
    [(name, how) for name, site in SITES.items() for how in site.logins],
    indirect=["site"],
)
def test_a_plugin_shows_no_credential(site, how):
    """Each request on the way to an answer is first refused, once for each echo."""
    refusals, shown = Counter(), []

    def refuse(request):
        texts, kind = echoes(request, site.given + site.issued()), kind_of(request)
        refusals[kind] += 1
        # Only the API's refusals are retried without a pause, so a login gets all in one.
        if not (site.cloud.url.endswith(request.headers["host"]) and site.is_api(request)):
            texts = [" ".join(texts[:1] + texts[1::2])]
        return (
            site.error(request, texts[refusals[kind] - 1]) if refusals[kind] <= len(texts) else None
        )

    def answered():
        shown.append(site.look_up(driver))
        return shown[-1].state == pb.INSTANCE_STATE_RUNNING

    with Collector() as collector:
        driver = site.start("-v=10", how=how, env=collector.environment)
        site.intercept(refuse)
        eventually(lambda: any(answered() for _ in range(20)))
        metrics = driver.get_metrics()
        assert driver.process.stop() == 0

    results = "\n".join(each.result.message for each in shown)
    traces = "\n".join(str(each.span) for each in collector.spans)
    assert f"{ECHO} [redacted]" in results and f"{ECHO} [redacted]" in traces
    assert "Sent a cloud request" in driver.process.log
    everything = "\n".join([results, traces, metrics, driver.process.log])
    assert leaks(everything, site.given + site.issued()) == []


@pytest.mark.parametrize(
    "site",
    [pytest.param(name, marks=() if name == "tencent" else pytest.mark.full) for name in SITES],
    indirect=True,
)
def test_the_cluster_shows_no_clouds_credential(cluster, kube, rig, site):
    def refuse(request):
        return site.error(request, " ".join(echoes(request, site.given + site.issued())[1::2]))

    site.intercept_api(refuse)
    rules = [
        *HOST_RULES,
        rule("configmaps", "get create"),
        rule("endpointslices", "list watch", "discovery.k8s.io"),
        rule("pods", "list watch"),
    ]
    with Collector() as collector:
        plugin = site.plugin("-v=10", env=collector.environment)
        host = rig.host(
            f"--cloud-provider={site.name}",
            plugin.flag,
            "--cluster-cidr=10.244.0.0/16",
            "-v=10",
            identity=cluster.identity("echoed", rules),
            serve=True,
            env=collector.environment,
        )
        kube.create(node(site.nodes[0].name))
        kube.create(service("web"))
        eventually(lambda: ECHO in json.dumps(kube.list("events")))
        flags = (f"--host-pid={host.pid}", f"--kubeconfig={cluster.admin.kubeconfig}")
        outcome = Tool(rig.folder)("bundle", "out.tar.gz", *flags)
        assert outcome.code == 0, outcome.err
        shown = [host.get(path) for path in ("/metrics", "/status", "/configz")]
        assert (host.stop(), plugin.stop()) == (0, 0)

    shown += [json.dumps(kube.list(each)) for each in ("events", "services", "nodes")]
    bundle, traces = unpacked(rig.folder / "out.tar.gz"), str(collector.spans)
    assert all(ECHO in each for each in (bundle, traces, host.log))
    everything = "\n".join([*shown, bundle, traces, outcome.out, outcome.err, host.log, plugin.log])
    assert leaks(everything, site.given + site.issued()) == []


def kubeconfig_user(how, rig, server):
    """Returns the user, and its secrets."""
    secret = 'MARKED+kube/"secret"=0123456789'
    if how == "token":
        return {"token": secret}, [secret]
    if how == "tokenFile":
        return {"tokenFile": str(rig.write("token", secret))}, [secret]
    if how == "password":
        basic = base64.b64encode(f"me:{secret}".encode()).decode()
        return {"username": "me", "password": secret}, [secret, basic]
    if how == "proxy-url":
        return {}, [secret]
    if how == "exec":
        kind = {"apiVersion": "client.authentication.k8s.io/v1beta1", "kind": "ExecCredential"}
        printed = {"name": "OUTPUT", "value": json.dumps(kind | {"status": {"token": secret}})}
        command = {"command": "printenv", "args": ["OUTPUT"], "env": [printed]}
        return {"exec": {"apiVersion": kind["apiVersion"], **command}}, [secret]
    pair = server.authority.issue("me")
    data = base64.b64encode(pair.key.read_bytes()).decode()
    user = {"client-certificate": str(pair.certificate), "client-key-data": data}
    return user, [pair.key.read_text(), data[44:]]


@pytest.mark.parametrize(
    "how", ["token", "tokenFile", "password", "exec", "client-key-data", "proxy-url"]
)
def test_the_host_shows_no_credential_of_its_kubeconfig(cluster, rig, how):
    turns = Counter()

    def refuse(request):
        # No server gets a client's key.
        texts = echoes(request, [] if how == "client-key-data" else secrets)
        turns[request.path] += 1
        words = texts[turns.total() % len(texts)]
        if turns.total() % 2:
            return Reply(400, words.encode())
        return as_json({"kind": "Status", "apiVersion": "v1", "message": words}, 400)

    with (
        closing(ApiServer(rig, refuse)) as server,
        Collector() as collector,
        Tunnel(urlsplit(server.url).port) as tunnel,
    ):
        user, secrets = kubeconfig_user(how, rig, server)
        proxy = f"http://me:{quote(secrets[0], safe='')}@{tunnel.address}"
        kubeconfig = server.flag(user, **({how: proxy} if how == "proxy-url" else {}))
        flags = ("--cloud-provider=local", rig.plugin("local", rig.inventory().path).flag)
        flags += ("--configure-cloud-routes=false",)
        host = rig.host(kubeconfig, *flags, "-v=10", serve=True, env=collector.environment)
        host.wait_for_log(ECHO, count=2)
        shown = [
            eventually(lambda p=path: host.get(p)) for path in ("/metrics", "/status", "/configz")
        ]
        ctl = Tool(rig.folder)
        for command in (("status",), ("doctor", *flags), ("plan", *flags), ("bundle", "a.tar.gz")):
            outcome = ctl(*command, kubeconfig, "-v=10")
            shown.append(outcome.out + outcome.err)
            assert ECHO in shown[-1], command
        admin = f"--kubeconfig={cluster.admin.kubeconfig}"
        assert ctl("bundle", "b.tar.gz", f"--host-pid={host.pid}", admin).code == 0
        assert host.stop() == 0

    shown += map(unpacked, rig.folder.glob("*.tar.gz"))
    assert leaks("\n".join([*shown, host.log, str(collector.spans)]), secrets) == []
