"""Renders the Helm chart, and installs the result."""

import yaml

from harness import eventually
from harness.identity import is_allowed
from tools import manifests

LOCAL = {"providers": {"local": {"config": "instances: []\n"}}}


class Release(list):
    """The objects of a manifest."""

    @classmethod
    def parse(cls, text):
        return cls(filter(None, yaml.safe_load_all(text)))

    def all(self, *kinds):
        return [item for item in self if item["kind"] in kinds]

    def one(self, *kinds):
        (item,) = self.all(*kinds)
        return item

    @property
    def pod(self):
        return self.pod_of("Deployment", "DaemonSet")

    def pod_of(self, *kinds):
        workload = self.one(*kinds)
        pod = {"apiVersion": "v1", "kind": "Pod", **workload["spec"]["template"]}
        names = {key: workload["metadata"][key] for key in ("name", "namespace")}
        return {**pod, "metadata": {**pod["metadata"], **names}}

    @property
    def containers(self):
        return {container["name"]: container for container in self.pod["spec"]["containers"]}

    def rights(self, *kinds):
        """Returns what the roles grant on resources, as "VERB [NAMESPACE/]RESOURCE[:NAME]"."""
        return {
            f"{verb} {namespace}{resource}{name}"
            for role in self.all(*kinds)
            for namespace in [f"{role['metadata']['namespace']}/" if role["kind"] == "Role" else ""]
            for rule in role["rules"]
            for resource in rule.get("resources", [])
            for name in [f":{name}" for name in rule.get("resourceNames", [])] or [""]
            for verb in rule["verbs"]
        }

    def install(self, kube):
        """Creates all but the Prometheus Operator's objects, and waits for the roles to apply."""
        for item in self:
            if item["kind"] == "Job":  # The harness would not remove one.
                jobs = f"/apis/batch/v1/namespaces/{item['metadata']['namespace']}/jobs"
                kube.request("POST", f"{jobs}?dryRun=All&fieldValidation=Strict", item)
            elif not item["apiVersion"].startswith("monitoring.coreos.com/"):
                kube.create(item, fieldValidation="Strict")
        roles = {(r["kind"], r["metadata"]["name"]): r for r in self.all("Role", "ClusterRole")}
        for binding in self.all("RoleBinding", "ClusterRoleBinding"):
            (subject,) = binding["subjects"]
            _wait_for(kube, subject, roles[binding["roleRef"]["kind"], binding["roleRef"]["name"]])


def _wait_for(kube, subject, role):
    user = f"system:serviceaccount:{subject['namespace']}:{subject['name']}"
    namespace = role["metadata"].get("namespace", "")
    eventually(lambda: all(is_allowed(kube, user, rule, namespace) for rule in role["rules"]))


def render(rig, values, namespace="kube-system"):
    path = rig.write("values.yaml", yaml.safe_dump(values))
    return Release.parse(manifests.render(path, namespace=namespace))
