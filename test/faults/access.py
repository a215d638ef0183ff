"""The hosts' rights and credentials, which can be replaced and revoked."""

import base64
import json

from harness import HOST_RULES, ControlPlane, Object, Rig, eventually
from harness.identity import is_allowed
from harness.kube import path_of

_RBAC = "rbac.authorization.k8s.io"
_ROLE = "hawser-replicas"
_ACCOUNT = "hawser-a"
_TOKEN_USER = f"system:serviceaccount:default:{_ACCOUNT}"
# What each replica's kubeconfig has for a user. The paths start at the rig's folder.
_USERS = {
    "a": {"tokenFile": "token"},
    "b": {"client-certificate": "client.crt", "client-key": "client.key"},
}


class Access:
    """Replica a has a token, and replica b a client certificate."""

    def __init__(self, cluster: ControlPlane, rig: Rig) -> None:
        self._cluster, self._kube, self._rig = cluster, cluster.kube, rig
        self._tokens = self._certificates = 0
        common = {"apiVersion": f"{_RBAC}/v1", "metadata": {"name": _ROLE}}
        reference = {"apiGroup": _RBAC, "kind": "ClusterRole", "name": _ROLE}
        self._kube.create({**common, "kind": "ClusterRole", "rules": HOST_RULES})
        self._kube.create({**common, "kind": "ClusterRoleBinding", "roleRef": reference})
        self._kube.create(_core("ServiceAccount", _ACCOUNT))
        self.new_token()
        self.new_certificate()

    def kubeconfig(self, replica: str, server: str) -> str:
        """Returns the flag."""
        config = json.loads(self._cluster.host.kubeconfig.read_text())
        config["clusters"][0]["cluster"]["server"] = server
        config["users"][0]["user"] = _USERS[replica]
        return f"--kubeconfig={self._rig.write(f'{replica}.kubeconfig', json.dumps(config))}"

    def new_token(self) -> str:
        """Replaces the token, and revokes the last. Returns its entry in History.credentials."""
        self._tokens += 1
        # A token is valid while the object that it is bound to exists.
        anchor = f"token-{self._tokens}"
        self._kube.create(_core("Secret", anchor))
        bound = {"apiVersion": "v1", "kind": "Secret", "name": anchor}
        request = {"spec": {"expirationSeconds": 7 * 86400, "boundObjectRef": bound}}
        path = path_of("serviceaccounts", _ACCOUNT, "default", "token")
        token = self._kube.request("POST", path, request)["status"]["token"]
        self._rig.write("token", token)
        if self._tokens > 1:
            self._kube.delete("secrets", f"token-{self._tokens - 1}")
        claims = json.loads(base64.urlsafe_b64decode(token.split(".")[1] + "=="))
        return f"JTI={claims['jti']}"

    def new_certificate(self) -> str:
        """Like `new_token`. A certificate cannot be revoked, so each names another user."""
        self._certificates += 1
        user = f"hawser-b-{self._certificates}"
        pair = self._cluster.authority.issue(user)
        self._rig.write("client.crt", pair.certificate.read_bytes())
        self._rig.write("client.key", pair.key.read_bytes())
        subjects = [{"apiGroup": _RBAC, "kind": "User", "name": n} for n in (_TOKEN_USER, user)]
        self._kube.patch("clusterrolebindings", _ROLE, {"subjects": subjects})
        eventually(lambda: is_allowed(self._kube, user, HOST_RULES[0]))
        return user

    def grant_all_but(self, resource: str | None) -> None:
        """Takes away every right to one resource, and gives back all others."""
        rules = [
            {**entry, "resources": kept}
            for entry in HOST_RULES
            if (kept := [each for each in entry["resources"] if each != resource])
        ]
        self._kube.patch("clusterroles", _ROLE, {"rules": rules})


def _core(kind: str, name: str) -> Object:
    return {"apiVersion": "v1", "kind": kind, "metadata": {"name": name}}
