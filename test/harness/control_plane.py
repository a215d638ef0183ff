"""A real etcd and kube-apiserver on loopback."""

import json
import secrets
import subprocess
import threading
from collections.abc import Sequence
from typing import Self

from harness import scratch, wipe
from harness.backend import http_get
from harness.certificates import Authority, KeyPair, write_key
from harness.identity import HOST_RULES, Identity, grant, is_allowed, write_kubeconfig
from harness.kube import Kube, path_of
from harness.network import free_port
from harness.objects import Object
from harness.process import Process
from harness.waiting import eventually
from tools import programs

_START_TIMEOUT = 240.0
_AUDIT_EVENT_START = b'{"kind":"Event","apiVersion":"audit.k8s.io/'
_AUDIT_POLICY = {
    "apiVersion": "audit.k8s.io/v1",
    "kind": "Policy",
    "omitStages": ["RequestReceived"],
    "rules": [{"level": "None", "userGroups": ["system:masters"]}, {"level": "Metadata"}],
}


class ControlPlane:
    """Starts at once, and stops on close() or when this process ends, however it ends.

    `kube` is the administrator's client, and `host` the identity that has HOST_RULES. There are no
    controllers, so the admission plugins that count on one are off: new Nodes get no not-ready
    taint, and Pods need no ServiceAccount. Services may be dual-stack.
    """

    def __init__(
        self,
        *,
        audit: bool = False,
        audit_policy: Object = _AUDIT_POLICY,
        apiserver_args: Sequence[str] = (),
        etcd_args: Sequence[str] = (),
    ) -> None:
        self.programs = programs.find(programs.CONTROL_PLANE)
        self.folder = scratch.make_folder(in_memory=True)
        self.port = free_port()
        self.url = f"https://127.0.0.1:{self.port}"
        self.etcd_url = f"http://127.0.0.1:{free_port()}"
        self.authority = Authority(self.folder / "pki")
        self.processes: list[Process] = []
        self.audit_log = self.folder / "audit.log"
        self._audit_offset = 0
        self._audit_events: list[Object] = []
        self._audit_lock = threading.Lock()
        self.admin = self._identity("admin", secrets.token_hex(16))
        self.kube = self.admin.kube
        try:
            self.etcd = self._spawn("etcd", [*self._etcd_args(), *etcd_args])
            self._wait_for_etcd()
            extra = [*(self._audit_args(audit_policy) if audit else []), *apiserver_args]
            self.apiserver = self._spawn("kube-apiserver", [*self._server_args(), *extra])
            self._wait_until_ready()
            self.host = self.identity("hawser", HOST_RULES)
            self._baseline = wipe.snapshot(self.kube)
        except BaseException:
            self.close()
            raise

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        for process in reversed(self.processes):
            process.close()
        scratch.remove_folder(self.folder)

    def stop_apiserver(self) -> None:
        """Kills the API server: with a watch open, SIGTERM would take a minute."""
        self.apiserver.close()

    def start_apiserver(self) -> None:
        """Starts or restarts the API server, with the same port and data."""
        self.apiserver.start()
        self._wait_until_ready()
        eventually(lambda: is_allowed(self.kube, self.host.user, HOST_RULES[0]))

    def start_etcd(self) -> None:
        """Starts or restarts etcd, with the same port and data."""
        self.etcd.start()
        self._wait_for_etcd()

    def wipe(self) -> None:
        """Returns the cluster and its audit log to how they began. Stop its clients first."""
        if not self.apiserver.running:
            self.start_apiserver()
        wipe.wipe(self.kube, self._baseline)
        if self.audit_log.exists():
            self.take_audit_events()

    def identity(
        self, user: str, rules: Sequence[Object] = (), groups: Sequence[str] = ()
    ) -> Identity:
        """Returns a user with a client certificate and these cluster-wide rights."""
        self.grant(user, rules)
        return self._identity(user, self.authority.issue(user, groups))

    def service_account(
        self, name: str, rules: Sequence[Object] = (), namespace: str = "kube-system"
    ) -> Identity:
        """Returns a user with a token. Its ServiceAccount is created if there is none."""
        if not self.kube.find("serviceaccounts", name, namespace):
            metadata = {"name": name, "namespace": namespace}
            self.kube.create({"apiVersion": "v1", "kind": "ServiceAccount", "metadata": metadata})
        user = f"system:serviceaccount:{namespace}:{name}"
        self.grant(user, rules)
        path = path_of("serviceaccounts", name, namespace, "token")
        reply = self.kube.request("POST", path, {"spec": {"expirationSeconds": 86400}})
        return self._identity(user, reply["status"]["token"])

    def grant(self, user: str, rules: Sequence[Object]) -> None:
        """Gives a user more rights until the next wipe."""
        if rules:
            grant(self.kube, user, rules)

    def audit_events(self) -> list[Object]:
        """Returns the requests since the last wipe, but the administrator's. Needs `audit`.

        Each has "verb", "user", "objectRef", "requestURI" and "responseStatus". A request is logged
        just after its reply is sent, and a watch both when it starts and when it ends.
        """
        with self._audit_lock:
            self._read_audit_log()
            return list(self._audit_events)

    def take_audit_events(self) -> list[Object]:
        """Like `audit_events`, but forgets what it returns."""
        with self._audit_lock:
            self._read_audit_log()
            taken, self._audit_events = self._audit_events, []
            return taken

    def writes(self, *resources: str) -> list[Object]:
        """Returns the audit events of attempts to change these resources."""
        return [
            event
            for event in self.audit_events()
            if event["verb"] in ("create", "update", "patch", "delete", "deletecollection")
            and event.get("objectRef", {}).get("resource") in resources
        ]

    def kubectl(self, *args: str, stdin: str = "") -> str:
        """Runs kubectl as the administrator, and returns what it prints."""
        command = [str(self.programs["kubectl"]), f"--kubeconfig={self.admin.kubeconfig}", *args]
        env = {"HOME": str(self.folder)}
        done = subprocess.run(
            command, input=stdin, env=env, capture_output=True, text=True, check=False
        )
        if done.returncode != 0:
            raise AssertionError(f"kubectl {' '.join(args)}: {done.stderr.strip()}")
        return done.stdout + done.stderr

    def _read_audit_log(self) -> None:
        with self.audit_log.open("rb") as log:
            log.seek(self._audit_offset)
            whole_lines = log.read().rpartition(b"\n")[0].splitlines()
        self._audit_offset += sum(len(line) + 1 for line in whole_lines)
        # A server that was killed may have left the start of an event for the next to append to.
        self._audit_events += (
            json.loads(line[line.rindex(_AUDIT_EVENT_START) :]) for line in whole_lines
        )

    def _identity(self, user: str, credential: str | KeyPair) -> Identity:
        kubeconfig = self.folder / f"{secrets.token_hex(4)}.kubeconfig"
        write_kubeconfig(kubeconfig, self.url, self.authority.certificate, credential)
        kube = Kube(self.port, self.authority.certificate, credential)
        if isinstance(credential, str):
            return Identity(user, kubeconfig, kube, token=credential)
        return Identity(user, kubeconfig, kube, key_pair=credential)

    def _spawn(self, name: str, args: Sequence[str]) -> Process:
        # etcd 3.4 refuses to start on Arm without this.
        env = {"ETCD_UNSUPPORTED_ARCH": programs.go_architecture()}
        self.processes.append(Process(name, [self.programs[name], *args], self.folder, env))
        return self.processes[-1]

    def _etcd_args(self) -> list[str]:
        url, peer = self.etcd_url, f"http://127.0.0.1:{free_port()}"
        return [
            f"--data-dir={self.folder / 'etcd'}",
            f"--listen-client-urls={url}",
            f"--advertise-client-urls={url}",
            f"--listen-peer-urls={peer}",
            f"--initial-advertise-peer-urls={peer}",
            f"--initial-cluster=default={peer}",
            "--logger=zap",
            "--log-level=warn",
        ]

    def _wait_for_etcd(self) -> None:
        self.etcd.wait_until(
            lambda: '"true"' in http_get(f"{self.etcd_url}/health"), "etcd", timeout=_START_TIMEOUT
        )

    def _server_args(self) -> list[str]:
        serving = self.authority.issue("kube-apiserver")
        signing_key = self.folder / "pki" / "service-accounts.key"
        write_key(signing_key)
        tokens = self.folder / "tokens.csv"
        tokens.write_text(f"{self.admin.token},admin,admin,system:masters\n")
        return [
            f"--etcd-servers={self.etcd_url}",
            "--etcd-healthcheck-timeout=30s",
            "--etcd-readycheck-timeout=30s",
            "--bind-address=127.0.0.1",
            "--advertise-address=127.0.0.1",
            "--endpoint-reconciler-type=none",
            f"--secure-port={self.port}",
            "--permit-address-sharing",
            f"--tls-cert-file={serving.certificate}",
            f"--tls-private-key-file={serving.key}",
            f"--client-ca-file={self.authority.certificate}",
            f"--token-auth-file={tokens}",
            "--authorization-mode=RBAC",
            f"--service-account-key-file={signing_key}",
            f"--service-account-signing-key-file={signing_key}",
            "--service-account-issuer=https://kubernetes.default.svc",
            "--service-cluster-ip-range=10.96.0.0/16,fd00:10:96::/112",
            "--disable-admission-plugins=TaintNodesByCondition,ServiceAccount",
            "--profiling=false",
        ]

    def _audit_args(self, policy: Object) -> list[str]:
        path = self.folder / "audit-policy.json"
        path.write_text(json.dumps(policy))
        return [
            f"--audit-policy-file={path}",
            f"--audit-log-path={self.audit_log}",
            "--audit-log-maxsize=100000",
        ]

    def _wait_until_ready(self) -> None:
        def ready() -> bool:
            # The Service is made last, and only once cluster IPs can be allocated.
            healthy = self.kube.raw("GET", "/readyz") == b"ok"
            return healthy and self.kube.find("services", "kubernetes") is not None

        self.apiserver.wait_until(ready, "kube-apiserver", timeout=_START_TIMEOUT)
