"""A small Kubernetes client. Objects are plain dictionaries."""

import builtins
import http.client
import json
import select
import ssl
import threading
import urllib.parse
from dataclasses import dataclass
from pathlib import Path

from harness.certificates import KeyPair
from harness.objects import Object, timestamp


@dataclass(frozen=True)
class Resource:
    kind: str
    api_version: str
    namespaced: bool


_RBAC = "rbac.authorization.k8s.io/v1"
RESOURCES = {
    "clusterrolebindings": Resource("ClusterRoleBinding", _RBAC, False),
    "clusterroles": Resource("ClusterRole", _RBAC, False),
    "configmaps": Resource("ConfigMap", "v1", True),
    "daemonsets": Resource("DaemonSet", "apps/v1", True),
    "deployments": Resource("Deployment", "apps/v1", True),
    "endpointslices": Resource("EndpointSlice", "discovery.k8s.io/v1", True),
    "events": Resource("Event", "v1", True),
    "leases": Resource("Lease", "coordination.k8s.io/v1", True),
    "namespaces": Resource("Namespace", "v1", False),
    "nodes": Resource("Node", "v1", False),
    "persistentvolumes": Resource("PersistentVolume", "v1", False),
    "poddisruptionbudgets": Resource("PodDisruptionBudget", "policy/v1", True),
    "pods": Resource("Pod", "v1", True),
    "rolebindings": Resource("RoleBinding", _RBAC, True),
    "roles": Resource("Role", _RBAC, True),
    "secrets": Resource("Secret", "v1", True),
    "serviceaccounts": Resource("ServiceAccount", "v1", True),
    "services": Resource("Service", "v1", True),
}
_PLURALS = {resource.kind: plural for plural, resource in RESOURCES.items()}


class ApiError(OSError):
    """A reply other than success. `eventually` takes it for "not yet"."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(f"HTTP {status}: {message}")
        self.status = status


def path_of(resource: str, name: str = "", namespace: str | None = None, sub: str = "") -> str:
    info = RESOURCES[resource]
    scope = ["namespaces", namespace] if info.namespaced and namespace else []
    parts = [urllib.parse.quote(part, safe="") for part in (*scope, resource, name, sub) if part]
    return "/".join(["/api" if info.api_version == "v1" else "/apis", info.api_version, *parts])


class Kube:
    """Resources are named in the plural, as in "nodes". Safe to use from several threads."""

    def __init__(self, port: int, authority: Path, credential: str | KeyPair) -> None:
        self._port = port
        self._tls = ssl.create_default_context(cafile=authority)
        self._headers = {"User-Agent": "harness"}
        if isinstance(credential, str):
            self._headers["Authorization"] = f"Bearer {credential}"
        else:
            self._tls.load_cert_chain(credential.certificate, credential.key)
        self._local = threading.local()

    def _connection(self) -> http.client.HTTPSConnection:
        connection: http.client.HTTPSConnection | None = getattr(self._local, "connection", None)
        if connection is None:
            connection = self._local.connection = http.client.HTTPSConnection(
                "127.0.0.1", self._port, context=self._tls, timeout=120
            )
        elif connection.sock is not None:
            # An idle connection is readable only once the server has closed it.
            poll = select.poll()
            poll.register(connection.sock, select.POLLIN)
            if poll.poll(0):
                connection.close()
        return connection

    def raw(
        self, method: str, path: str, body: object = None, headers: dict[str, str] | None = None
    ) -> bytes:
        """Sends `body` as JSON, and returns the reply's body."""
        payload = None if body is None else json.dumps(body).encode()
        headers = {**self._headers, "Content-Type": "application/json", **(headers or {})}
        connection = self._connection()
        try:
            connection.request(method, path, payload, headers)
            reply = connection.getresponse()
            data = reply.read()
        except (OSError, http.client.HTTPException) as error:
            connection.close()
            raise ConnectionError(f"{method} {path}: {error!r}") from error
        if reply.status >= 300:
            raise ApiError(reply.status, f"{method} {path}: {data.decode(errors='replace')}")
        return data

    def request(
        self, method: str, path: str, body: object = None, headers: dict[str, str] | None = None
    ) -> Object:
        reply: Object = json.loads(self.raw(method, path, body, headers))
        return reply

    def get(self, resource: str, name: str, namespace: str = "default") -> Object:
        return self.request("GET", path_of(resource, name, namespace))

    def find(self, resource: str, name: str, namespace: str = "default") -> Object | None:
        """Returns None if there is no such object."""
        try:
            return self.get(resource, name, namespace)
        except ApiError as error:
            if error.status != 404:
                raise
            return None

    def list(self, resource: str, namespace: str | None = None, **query: str) -> list[Object]:
        """Lists in all namespaces unless one is named. `query` takes `labelSelector` and such."""
        path = f"{path_of(resource, '', namespace)}?{urllib.parse.urlencode(query)}"
        items: list[Object] = self.request("GET", path)["items"]
        return items

    def create(self, item: Object, **query: str) -> Object:
        path = path_of(_PLURALS[item["kind"]], "", item["metadata"].get("namespace", "default"))
        return self.request("POST", f"{path}?{urllib.parse.urlencode(query)}", item)

    def replace(self, item: Object, subresource: str = "") -> Object:
        name, namespace = item["metadata"]["name"], item["metadata"].get("namespace", "default")
        return self.request(
            "PUT", path_of(_PLURALS[item["kind"]], name, namespace, subresource), item
        )

    def patch(
        self,
        resource: str,
        name: str,
        patch: Object | builtins.list[Object],
        namespace: str = "default",
        *,
        subresource: str = "",
        strategic: bool = False,
    ) -> Object:
        """Applies a merge patch or, given a list, a JSON patch."""
        kind = "strategic-merge" if strategic else "merge" if isinstance(patch, dict) else "json"
        headers = {"Content-Type": f"application/{kind}-patch+json"}
        return self.request(
            "PATCH", path_of(resource, name, namespace, subresource), patch, headers
        )

    def delete(self, resource: str, name: str, namespace: str = "default") -> None:
        self.raw("DELETE", path_of(resource, name, namespace))

    def events(self, name: str | None = None, reason: str | None = None) -> builtins.list[Object]:
        """Returns the Events about objects of this name, with this reason.

        It leaves out what the API server says of its own allocation of addresses and ports.
        """
        fields = {"involvedObject.name": name, "reason": reason}
        selector = ",".join(f"{field}={value}" for field, value in fields.items() if value)
        found = self.list("events", fieldSelector=selector)
        return [e for e in found if not e["reportingComponent"].endswith("-repair-controller")]

    def set_ready(self, node: str, status: str) -> Object:
        """Sets a Node's Ready condition to "True", "False" or "Unknown"."""
        now = timestamp()
        times = {"lastHeartbeatTime": now, "lastTransitionTime": now}
        patch = {"status": {"conditions": [{"type": "Ready", "status": status, **times}]}}
        return self.patch("nodes", node, patch, subresource="status", strategic=True)
