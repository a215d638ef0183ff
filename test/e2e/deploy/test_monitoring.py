"""The chart's Pod under a real Prometheus, against the dashboard, the alerts and the docs."""

import json
import re
import subprocess
from types import SimpleNamespace

import pytest

from e2e.deploy import main_job
from e2e.deploy.prometheus import Prometheus, scrape_config
from harness import Metrics, eventually, free_port, node
from tools import paths, programs

JOB = "cloud-controller-manager"
# These appear only after a fault that other suites bring about.
AFTER_A_FAULT = {
    "cloudprovider_CLOUD_api_throttled_requests_total",
    "hawser_drift_reports_total",
    "hawser_plugin_metrics_errors_total",
    "leader_election_slowpath_total",
    "rest_client_request_retries_total",
}


def unreachable_aws():
    """Values for a plugin whose every request goes to a port that nothing listens on."""
    url = f"http://127.0.0.1:{free_port()}"
    config = "[Global]\nKubernetesClusterID=lab\nRegion=us-east-1\nVPC=vpc-1\nSubnetID=subnet-1\n"
    env = {
        "AWS_ENDPOINT_URL": url,
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_EC2_METADATA_SERVICE_ENDPOINT": url,
        "AWS_ACCESS_KEY_ID": "AKIDEXAMPLE",
        "AWS_SECRET_ACCESS_KEY": "example-secret",
    }
    return {
        "config": config,
        "env": [{"name": name, "value": value} for name, value in env.items()],
        "inputs": {"endpoints": True},
    }


@pytest.fixture
def watched(cluster, kube, rig, deploy):
    """A release with its monitoring on, which has done the main job beside a cloud that is down."""
    cloud = main_job.inventory(rig, stateFile="/tmp/state.json")
    collector = f"http://127.0.0.1:{free_port()}"
    release, pod = deploy(
        cloud,
        providers={"aws": unreachable_aws()},
        defaultProvider="local",
        clusterCIDR=main_job.CLUSTER_CIDR,
        controllers={"nodeIPAM": True},
        env=[{"name": "OTEL_EXPORTER_OTLP_ENDPOINT", "value": collector}],
        **{name: {"enabled": True} for name in ("serviceMonitor", "prometheusRule", "dashboard")},
    )
    main_job.run(kube, rig, cloud, pod.host, labelled=True)
    kube.create(node("far", provider_id="aws:///us-east-1a/i-0123456789abcdef0"))

    # There is no controller here to fill the Secret that the ServiceMonitor names.
    (endpoint,) = release.one("ServiceMonitor")["spec"]["endpoints"]
    secret = kube.get("secrets", endpoint["authorization"]["credentials"]["name"], "kube-system")
    account = secret["metadata"]["annotations"]["kubernetes.io/service-account.name"]
    return SimpleNamespace(release=release, pod=pod, token=cluster.service_account(account).token)


def dashboard_queries(release):
    (text,) = (
        c["data"]["hawser.json"] for c in release.all("ConfigMap") if "hawser.json" in c["data"]
    )
    queries = [
        target["expr"]
        for panel in json.loads(text)["panels"]
        for target in panel.get("targets", [])
    ]
    assert len(queries) == text.count('"expr"')
    return [query.replace("$__rate_interval", "5m") for query in queries]


def test_prometheus_scrapes_it_and_every_query_finds_series(cluster, rig, watched):
    job = scrape_config(watched.release, watched.pod.port, rig.write("token", watched.token))
    assert job["job_name"] == JOB
    refused = {
        "no-token": (None, "403"),
        "bad-token": ({"credentials": "not-a-token"}, "401"),
        "no-right": ({"credentials": cluster.service_account("stranger").token}, "403"),
    }
    others = [
        {**job, "job_name": name, "authorization": sent} for name, (sent, _) in refused.items()
    ]
    rules = watched.release.one("PrometheusRule")["spec"]
    prometheus = Prometheus(rig, [job, *others], rules)

    eventually(lambda: prometheus.target(JOB)["health"] == "up")
    for name, (_, status) in refused.items():
        assert status in eventually(lambda name=name: prometheus.target(name)["lastError"])

    alerts = [rule["expr"] for group in rules["groups"] for rule in group["rules"]]
    selectors = [found for alert in alerts for found in re.findall(r"\w*\{[^}]+\}", alert)]
    assert len(selectors) >= len(alerts)
    for query in [*dashboard_queries(watched.release), *selectors]:
        eventually(lambda query=query: prometheus.query(query), f"series for {query}")

    def raised():
        return {alert["labels"]["alertname"] for alert in prometheus.api("alerts")["alerts"]}

    eventually(lambda: raised() == {"CloudAPIErrorRateHigh", "HawserNodesUninitialized"})
    assert watched.pod.passes("livenessProbe")
    assert watched.pod.passes("readinessProbe")


def documented_families():
    """Returns the type and the labels of each family in the page's tables."""
    text = (paths.ROOT / "docs" / "metrics.md").read_text()
    rows = re.findall(r"^\| `([a-z]\w+)` \| (\w+) \|([^|]*)\|", text, re.MULTILINE)
    return {name: (kind, set(re.findall(r"`(\w+)`", labels))) for name, kind, labels in rows}


def scraped_families(metrics):
    families = {}
    for name, kind in metrics.types.items():
        samples = metrics.select(f"{name}_count" if kind == "histogram" else name)
        # A family that both serve has the label `plugin` only on the plugins' series.
        labels = min((set(sample.labels) for sample in samples), key=len)
        families[name.replace("cloudprovider_aws_", "cloudprovider_CLOUD_")] = (kind, labels)
    return families


def test_a_scrape_is_as_documented_and_passes_promtool(kube, watched):
    kube.create(node("spare", provider_id="local://i-spare"))
    eventually(lambda: kube.get("nodes", "spare")["spec"]["podCIDRs"])
    documented = documented_families()

    def complete():
        metrics = Metrics(watched.pod.get("/metrics", watched.token))
        scraped = scraped_families(metrics)
        assert scraped == {
            name: family
            for name, family in documented.items()
            if name in scraped or name not in AFTER_A_FAULT
        }
        return metrics

    metrics = eventually(complete)
    files = [*paths.ROOT.glob("host/**/*.cc"), *paths.ROOT.glob("sdk/cpp/cloud/*.cc")]
    sources = "".join(path.read_text() for path in files)
    for name in AFTER_A_FAULT:
        assert name in documented
        assert '"{}"'.format(name.removeprefix("cloudprovider_CLOUD_api_")) in sources

    command = [programs.find(programs.PROMETHEUS)["promtool"], "check", "metrics"]
    done = subprocess.run(command, input=metrics.text, capture_output=True, text=True, check=False)
    # The label clusterCIDR is spelled as the Go allocator spells it.
    spelling = "label names should be written in 'snake_case' not 'camelCase'"
    inherited = {f"{name} {spelling}" for name in documented if name.startswith("node_ipam_")}
    assert set((done.stdout + done.stderr).splitlines()) == inherited
