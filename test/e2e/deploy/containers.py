"""Runs the images' files with no container engine, and a Pod with no kubelet."""

import base64
import os
import re
import shutil
import ssl
import tempfile
from pathlib import Path

from harness import eventually, http_get, program
from harness.kube import path_of
from harness.scratch import write_atomically
from tools import paths, shell

USER = 65532
IMAGE_FOLDER = paths.ROOT / "deploy" / "image"


def stage(target):
    """Returns the folder that a stage of the Containerfile copies, and its entry point."""
    text = (IMAGE_FOLDER / "Containerfile").read_text()
    pattern = rf'FROM base AS {target}\nCOPY --from=files /images/(\w+)/ /\nENTRYPOINT \["(.*)"\]'
    return re.search(pattern, text).groups()


class Images:
    """Lays out each image when it is first asked for."""

    def __init__(self, folder):
        self._folder = folder
        folder.chmod(0o755)

    def root(self, target, plugin="local"):
        image = stage(target)[0]
        root = self._folder / plugin / "images" / image
        if not root.exists():
            shell.output([IMAGE_FOLDER / "assemble", image, program("hawser").parent, root, plugin])
        return root

    def by_name(self, image):
        """Returns the root and the entry point of an image that the chart names."""
        plugin = re.fullmatch(r"localhost/hawser(?:-(\w+))?:.+", image)[1]
        target = "plugin" if plugin else "host"
        return self.root(target, plugin or "local"), stage(target)[1]


def start(rig, name, root, command, mounts=(), env=None, *, network=True):
    """Runs a command that sees only a read-only `root` and the mounts, and is not root.

    A mount is (folder, path inside, whether it is read-only).
    """
    # A sanitized program does not start without the folder for its reports.
    if (reports := program("hawser").parents[1] / "reports").is_dir():
        reports.chmod(0o1777)
        mounts = [*mounts, (reports, str(reports), False)]
    rig.folder.chmod(0o755)
    view = rig.folder / f"root-{len(rig.processes)}"
    shutil.copytree(root, view, symlinks=True, copy_function=os.link)
    sandbox = ["bwrap", "--unshare-user", "--uid", str(USER), "--gid", str(USER), "--chdir", "/"]
    sandbox += ["--ro-bind", view, "/", "--ro-bind", "/proc", "/proc", "--dev", "/dev"]
    sandbox += [] if network else ["--unshare-net"]
    for folder, path, read_only in mounts:
        sandbox += ["--ro-bind" if read_only else "--bind", folder, path]
    for path in ("/proc", "/dev", *(mount[1] for mount in mounts)):
        (view / path.lstrip("/")).mkdir(parents=True, exist_ok=True)
    sandbox.append("--clearenv")
    for key, value in {"PATH": "/usr/local/bin", "HOME": "/tmp", **(env or {})}.items():
        sandbox += ["--setenv", key, value]
    if os.geteuid() == 0:
        sandbox = ["setpriv", f"--reuid={USER}", f"--regid={USER}", "--clear-groups", *sandbox]
    return rig.spawn(name, [*sandbox, *command])


class Pod:
    """Starts a Pod's containers as its spec says, with its volumes and its service account."""

    def __init__(self, cluster, rig, images, pod):
        self._cluster, self._spec = cluster, pod["spec"]
        self._namespace = pod["metadata"]["namespace"]
        folder = Path(tempfile.mkdtemp(dir=rig.folder))
        folder.chmod(0o755)
        self.volumes = {v["name"]: folder / v["name"] for v in self._spec["volumes"]}
        for volume in self._spec["volumes"]:
            self._fill(volume)
        containers = [*self._spec.get("initContainers", []), *self._spec["containers"]]
        self.processes = {c["name"]: self._start(rig, images, c) for c in containers}

    @property
    def host(self):
        return self.processes["hawser"]

    @property
    def port(self):
        return self._spec["containers"][0]["ports"][0]["containerPort"]

    def get(self, path, token=None):
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        tls.check_hostname, tls.verify_mode = False, ssl.CERT_NONE
        headers = {"Authorization": f"Bearer {token}"} if token else {}
        return http_get(f"https://127.0.0.1:{self.port}{path}", headers, tls)

    def hawserctl(self, rig, images, command):
        """Runs it to its end, in a container like the host's and with the host's flags."""
        host = self._spec["containers"][0]
        process = self._start(rig, images, {**host, "command": ["hawserctl", command]})
        process.wait()
        return process

    def passes(self, probe):
        try:
            return self.get(self._spec["containers"][0][probe]["httpGet"]["path"]) == "ok"
        except OSError:
            return False

    def wait_until_ready(self):
        self.host.wait_until(lambda: self.passes("readinessProbe"), "the Pod to be ready")
        eventually(lambda: self.passes("livenessProbe"))

    def _start(self, rig, images, container):
        root, entry_point = images.by_name(container["image"])
        command = [*container.get("command", [entry_point]), *container["args"]]
        mounts = [
            (self.volumes[mount["name"]], mount["mountPath"], mount.get("readOnly", False))
            for mount in container["volumeMounts"]
        ]
        env = {entry["name"]: entry["value"] for entry in container.get("env", [])}
        return start(rig, container["name"], root, command, mounts, env)

    def _fill(self, volume):
        folder = self.volumes[volume["name"]]
        folder.mkdir(parents=True)
        folder.chmod(0o777)
        for source in volume.get("projected", {}).get("sources", [volume]):
            for name, content in self._files(source).items():
                write_atomically(folder / name, content)

    def _files(self, source):
        kube = self._cluster.kube
        if token := source.get("serviceAccountToken"):
            account = self._spec["serviceAccountName"]
            spec = {"audiences": [token["audience"]]} if "audience" in token else {}
            path = path_of("serviceaccounts", account, self._namespace, "token")
            return {token["path"]: kube.request("POST", path, {"spec": spec})["status"]["token"]}
        if "emptyDir" in source:
            return {}
        if "secret" in source:
            chosen = source["secret"]
            data = kube.get("secrets", chosen["secretName"], self._namespace)["data"]
            data = {key: base64.b64decode(value) for key, value in data.items()}
        elif (chosen := source["configMap"])["name"] == "kube-root-ca.crt":
            data = {"ca.crt": self._cluster.authority.certificate.read_text()}
        else:
            data = kube.get("configmaps", chosen["name"], self._namespace)["data"]
        items = chosen.get("items", [{"key": key, "path": key} for key in data])
        return {item["path"]: data[item["key"]] for item in items}
