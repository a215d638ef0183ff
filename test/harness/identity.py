"""Users of the API server, and their rights."""

import base64
import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from harness.certificates import KeyPair
from harness.kube import Kube
from harness.objects import Object
from harness.waiting import eventually

_RBAC = "rbac.authorization.k8s.io"


def rule(resources: str, verbs: str, group: str = "", names: str = "") -> Object:
    """Returns an RBAC rule from words, as in rule("nodes services", "list watch")."""
    entry = {"apiGroups": [group], "resources": resources.split(), "verbs": verbs.split()}
    return {**entry, "resourceNames": names.split()} if names else entry


# The least that the roles of existing cloud-controller-managers grant. The host must work with
# these, so there is no get on Nodes or Services, and no watch or patch on Leases.
HOST_RULES = (
    rule("nodes services", "list watch"),
    rule("nodes", "update patch delete"),
    rule("nodes/status services/status", "update patch"),
    rule("leases", "get create update", "coordination.k8s.io"),
    rule("events", "create patch"),
    rule("serviceaccounts", "get create"),
    rule("serviceaccounts/token", "create"),
    rule("tokenreviews", "create", "authentication.k8s.io"),
    rule("subjectaccessreviews", "create", "authorization.k8s.io"),
    rule("configmaps", "get list watch", names="extension-apiserver-authentication"),
)


@dataclass(frozen=True)
class Identity:
    """Has either a token or a client certificate."""

    user: str
    kubeconfig: Path
    kube: Kube
    token: str = ""
    key_pair: KeyPair | None = None


def write_kubeconfig(path: Path, url: str, authority: Path, credential: str | KeyPair) -> None:
    def embed(file: Path) -> str:
        return base64.b64encode(file.read_bytes()).decode()

    if isinstance(credential, str):
        user = {"token": credential}
    else:
        user = {
            "client-certificate-data": embed(credential.certificate),
            "client-key-data": embed(credential.key),
        }
    cluster = {"server": url, "certificate-authority-data": embed(authority)}
    config = {
        "apiVersion": "v1",
        "kind": "Config",
        "current-context": "hawser",
        "clusters": [{"name": "hawser", "cluster": cluster}],
        "users": [{"name": "hawser", "user": user}],
        "contexts": [{"name": "hawser", "context": {"cluster": "hawser", "user": "hawser"}}],
    }
    path.write_text(json.dumps(config, indent=2))


def is_allowed(admin: Kube, user: str, granted: Object, namespace: str = "") -> bool:
    """Asks the API server whether `user` has the first right of a rule."""
    verb = granted["verbs"][0]
    if "nonResourceURLs" in granted:
        spec = {"nonResourceAttributes": {"path": granted["nonResourceURLs"][0], "verb": verb}}
    else:
        resource, _, subresource = granted["resources"][0].partition("/")
        attributes = {
            "verb": verb,
            "group": granted["apiGroups"][0],
            "resource": resource,
            "subresource": subresource,
            "name": granted.get("resourceNames", [""])[0],
            "namespace": namespace,
        }
        spec = {"resourceAttributes": attributes}
    path = "/apis/authorization.k8s.io/v1/subjectaccessreviews"
    return bool(admin.request("POST", path, {"spec": {"user": user, **spec}})["status"]["allowed"])


def grant(admin: Kube, user: str, rules: Sequence[Object]) -> None:
    """Adds cluster-wide rights, and waits until they are in force."""
    common = {"apiVersion": f"{_RBAC}/v1", "metadata": {"generateName": "harness-"}}
    role = admin.create({**common, "kind": "ClusterRole", "rules": list(rules)})
    reference = {"apiGroup": _RBAC, "kind": "ClusterRole", "name": role["metadata"]["name"]}
    subjects = [{"apiGroup": _RBAC, "kind": "User", "name": user}]
    admin.create(
        {**common, "kind": "ClusterRoleBinding", "roleRef": reference, "subjects": subjects}
    )
    eventually(lambda: all(is_allowed(admin, user, entry) for entry in rules), f"{user}'s rights")
