"""A real Prometheus, set up as its operator would be from the chart's objects."""

import json
import urllib.parse

import yaml

from harness import free_port, http_get
from tools import programs


def scrape_config(release, port, token_file):
    """What the release's ServiceMonitor asks for, of the Pod that serves on this port."""
    monitor, service = release.one("ServiceMonitor")["spec"], release.one("Service")
    labels = service["metadata"]["labels"]
    (endpoint,) = monitor["endpoints"]
    assert monitor["selector"]["matchLabels"].items() <= labels.items()
    assert service["spec"]["selector"].items() <= release.pod["metadata"]["labels"].items()
    (exposed,) = service["spec"]["ports"]
    assert exposed["name"] == endpoint["port"]
    assert release.containers["hawser"]["ports"] == [
        {"name": exposed["targetPort"], "containerPort": port}
    ]
    return {
        "job_name": labels[monitor["jobLabel"]],
        "scheme": endpoint["scheme"],
        "metrics_path": endpoint["path"],
        "tls_config": {"insecure_skip_verify": endpoint["tlsConfig"]["insecureSkipVerify"]},
        "authorization": {"credentials_file": str(token_file)},
        "static_configs": [{"targets": [f"127.0.0.1:{port}"]}],
    }


class Prometheus:
    def __init__(self, rig, jobs, rules):
        config = {
            "global": {"scrape_interval": "2s", "evaluation_interval": "2s"},
            "scrape_configs": jobs,
            "rule_files": [str(rig.write("rules.yaml", yaml.safe_dump(rules)))],
        }
        self._address = f"127.0.0.1:{free_port()}"
        command = [
            programs.find(programs.PROMETHEUS)["prometheus"],
            f"--config.file={rig.write('prometheus.yaml', yaml.safe_dump(config))}",
            f"--storage.tsdb.path={rig.folder / 'tsdb'}",
            f"--web.listen-address={self._address}",
        ]
        rig.spawn("prometheus", command).wait_until(lambda: self.api("targets"), "Prometheus")

    def api(self, path, **query):
        url = f"http://{self._address}/api/v1/{path}?{urllib.parse.urlencode(query)}"
        return json.loads(http_get(url))["data"]

    def query(self, expression):
        return self.api("query", query=expression)["result"]

    def target(self, job):
        targets = self.api("targets")["activeTargets"]
        return {target["labels"]["job"]: target for target in targets}[job]
