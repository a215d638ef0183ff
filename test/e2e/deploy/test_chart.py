"""What the chart renders, and what the API server makes of it."""

import re

import pytest
import yaml

from e2e.deploy.chart import LOCAL, Release, render
from harness import ApiError, program
from tools import manifests, paths, programs, shell

DIGEST = "sha256:" + "ab" * 32
INPUTS = {
    "endpoints": True,
    "readinessGates": True,
    "configMaps": [
        {"namespace": "kube-system", "name": "cluster-id", "create": True},
        {"namespace": "default", "name": "settings"},
    ],
    "predecessorLease": {"namespace": "kube-public", "name": "old"},
}
EVERYTHING = {
    "providers": {
        "aws": {
            "configSecret": {"name": "aws-config", "key": "cloud.conf"},
            "credentialsSecret": "aws-keys",
            "identityToken": {"audience": "sts.amazonaws.com"},
            "inputs": INPUTS,
        },
        "lab": {"plugin": "local", "config": "instances: []\n"},
        "vendor": {
            "image": {"repository": "example.com/vendor/plugin", "digest": DIGEST},
            "command": ["/plugin"],
            "args": ["--zone=a"],
            "env": [{"name": "HTTPS_PROXY", "value": "http://proxy.example.com:3128"}],
            "volumes": [{"name": "vendor-ca", "configMap": {"name": "vendor-ca"}}],
            "volumeMounts": [{"name": "vendor-ca", "mountPath": "/ca"}],
            "resources": {"limits": {"memory": "1Gi"}},
            "securityContext": {"runAsUser": 1000, "readOnlyRootFilesystem": False},
        },
    },
    "defaultProvider": "aws",
    "clusterCIDR": "10.244.0.0/16,fd00:10:244::/56",
    "controllers": {"volume": True, "nodeIPAM": True},
    "nodeIPAM": {"serviceCIDR": "10.96.0.0/12"},
    "plan": {"enabled": True},
    "logging": {"format": "json", "verbosity": 2},
    "serving": {"tlsSecret": "serving"},
    "image": {"registry": "example.com/infra", "tag": "1.2", "pullSecrets": [{"name": "pull"}]},
    "nodeSelector": {"kubernetes.io/os": "linux"},
    "extraTolerations": [{"key": "example.com/dedicated", "operator": "Exists"}],
    "podLabels": {"team": "platform"},
    "podAnnotations": {"example.com/note": "a: b"},
    "serviceAccount": {"name": "ccm", "annotations": {"example.com/role": "ccm"}},
    "rbac": {"extraRules": [{"apiGroups": [""], "resources": ["pods"], "verbs": ["list"]}]},
    "serviceMonitor": {"enabled": True, "labels": {"release": "prometheus"}},
    "prometheusRule": {"enabled": True, "runbookURL": "https://wiki.example.com/hawser"},
    "dashboard": {"enabled": True},
}


@pytest.mark.parametrize("kind", ["Deployment", "DaemonSet"])
def test_api_server_accepts_every_option(kube, rig, kind):
    release = render(rig, {**EVERYTHING, "kind": kind})
    release.install(kube)
    assert kube.get(f"{kind.lower()}s", "hawser", "kube-system")
    assert len(release.all("PodDisruptionBudget")) == (kind == "Deployment")
    assert kube.create(release.pod, dryRun="All")["spec"]["priority"] == 2_000_000_000


def test_helm_installs_upgrades_and_removes_it(cluster, kube, rig):
    def helm(*args):
        options = [f"--kubeconfig={cluster.admin.kubeconfig}", "--namespace=kube-system"]
        command = [programs.find(programs.HELM)["helm"], *options, *args]
        return shell.output(command, env={"HOME": str(rig.folder)})

    helm("lint", "--strict", manifests.CHART, "--set=providers.aws.plugin=aws")
    notes = helm("install", "ccm", manifests.CHART, "--set=providers.aws.plugin=aws")
    assert "rollout status deployment/ccm-hawser" in notes
    helm("upgrade", "ccm", manifests.CHART, "--reuse-values", "--set=replicas=3")
    assert kube.get("deployments", "ccm-hawser", "kube-system")["spec"]["replicas"] == 3
    helm("uninstall", "ccm")
    assert kube.find("clusterroles", "ccm-hawser") is None


def test_only_the_nodes_network_keeps_it_from_the_restricted_standard(kube, rig):
    labels = {"pod-security.kubernetes.io/enforce": "restricted"}
    metadata = {"name": "strict", "labels": labels}
    kube.create({"apiVersion": "v1", "kind": "Namespace", "metadata": metadata})
    kube.create(render(rig, {**EVERYTHING, "hostNetwork": False}, "strict").pod, dryRun="All")
    with pytest.raises(ApiError, match="hostNetwork"):
        kube.create(render(rig, EVERYTHING, "strict").pod, dryRun="All")


def test_each_credential_is_in_one_container_as_a_whole_folder(rig):
    release = render(rig, EVERYTHING)
    mounts = [(name, m) for name, c in release.containers.items() for m in c["volumeMounts"]]
    users = {
        volume["name"]: [name for name, mount in mounts if mount["name"] == volume["name"]]
        for volume in release.pod["spec"]["volumes"]
    }
    assert release.pod["spec"]["automountServiceAccountToken"] is False
    assert users["kube-api"] == users["tls"] == ["hawser"]
    assert (
        users["config-aws"] == users["credentials-aws"] == users["identity-aws"] == ["plugin-aws"]
    )
    for provider in EVERYTHING["providers"]:
        assert users[f"socket-{provider}"] == ["hawser", f"plugin-{provider}"]
    assert not any("subPath" in mount for _, mount in mounts)


def test_a_third_partys_plugin_gets_only_what_was_asked_for(rig):
    containers = render(rig, EVERYTHING).containers
    vendor, ours = containers["plugin-vendor"], containers["plugin-lab"]
    assert vendor["image"] == f"example.com/vendor/plugin@{DIGEST}"
    assert vendor["args"] == ["--socket=/run/hawser/plugin.sock", "--zone=a"]
    assert vendor["resources"]["limits"] == {"cpu": "2", "memory": "1Gi"}
    assert vendor["securityContext"]["readOnlyRootFilesystem"] is False
    assert vendor["securityContext"]["capabilities"] == {"drop": ["ALL"]}
    assert ours["image"] == "example.com/infra/hawser-local:1.2"
    assert "--logging-format=json" in ours["args"]
    assert ours["securityContext"]["readOnlyRootFilesystem"] is True


def test_it_can_start_before_the_cluster_works(rig):
    pod = render(rig, LOCAL).pod
    assert (pod["spec"]["hostNetwork"], pod["spec"]["dnsPolicy"]) == (True, "Default")
    assert {toleration["key"] for toleration in pod["spec"]["tolerations"]} >= {
        "node.cloudprovider.kubernetes.io/uninitialized",
        "node.kubernetes.io/not-ready",
        "node.kubernetes.io/network-unavailable",
        "node-role.kubernetes.io/control-plane",
    }
    assert pod["metadata"]["labels"]["k8s-app"] == "cloud-controller-manager"
    default = pod["metadata"]["annotations"]["kubectl.kubernetes.io/default-container"]
    assert default == pod["spec"]["containers"][0]["name"]


NODE_RIGHTS = {"list nodes", "watch nodes"}
SERVICE_RIGHTS = {"list services", "watch services", "patch services/status"}
SLICE_RIGHTS = {"list endpointslices", "watch endpointslices"}


@pytest.mark.parametrize(
    ("controller", "more", "rights"),
    [
        ("node", {}, {"patch nodes", "patch nodes/status"}),
        ("nodeLifecycle", {}, {"patch nodes", "delete nodes"}),
        ("service", {}, SERVICE_RIGHTS),
        (
            "service",
            {"providers": {"aws": {"inputs": {"endpoints": True}}}},
            SERVICE_RIGHTS | SLICE_RIGHTS,
        ),
        ("volume", {}, {f"{verb} persistentvolumes" for verb in ("list", "watch", "patch")}),
        ("nodeIPAM", {"clusterCIDR": "10.0.0.0/8"}, {"patch nodes", "patch nodes/status"}),
        ("route", {"clusterCIDR": "10.0.0.0/8"}, {"patch nodes/status"}),
    ],
)
def test_rights_follow_the_features(rig, controller, more, rights):
    switches = dict.fromkeys(("node", "nodeLifecycle", "service", "route"), False)
    values = {**LOCAL, "controllers": {**switches, controller: True}, **more}
    granted = render(rig, values).rights("ClusterRole")
    always = {"create events", "patch events", "create tokenreviews", "create subjectaccessreviews"}
    assert granted == always | NODE_RIGHTS | rights


def test_a_plugins_inputs_add_only_what_they_name(rig):
    without, granted = (
        render(rig, {"providers": {"aws": {"inputs": inputs}}}).rights("Role", "ClusterRole")
        for inputs in ({}, INPUTS)
    )
    assert granted - without == {
        *SLICE_RIGHTS,
        *("list pods", "watch pods", "patch pods/status"),
        "get kube-system/configmaps:cluster-id",
        "create kube-system/configmaps",
        "get default/configmaps:settings",
        *(f"{verb} kube-public/leases:old" for verb in ("get", "watch", "update")),
        "create kube-public/leases",
    }


def test_the_plan_has_the_controllers_sidecars_and_is_not_one_of_its_pods(rig):
    release = render(rig, EVERYTHING)
    ours, plan = release.pod, release.pod_of("Job")
    sidecars = [{**c, "restartPolicy": "Always"} for c in ours["spec"]["containers"][1:]]
    assert plan["spec"]["initContainers"] == sidecars
    for field in ("volumes", "serviceAccountName", "hostNetwork", "securityContext"):
        assert plan["spec"][field] == ours["spec"][field]
    assert "ports" not in plan["spec"]["containers"][0]
    selector = release.one("Service")["spec"]["selector"]
    assert not selector.items() <= plan["metadata"]["labels"].items()


@pytest.mark.parametrize("name", ["a" * 53, "a" * 49 + ".bcd"], ids=["longest", "cut-at-a-dot"])
def test_the_plans_name_is_valid_for_any_release(kube, name):
    command = [programs.find(programs.HELM)["helm"], "template", name, manifests.CHART]
    command += ["--namespace=kube-system", f"--kube-version={programs.KUBERNETES_VERSION}"]
    command += ["--set=providers.aws.plugin=aws,plan.enabled=true"]
    release = Release.parse(shell.output(command))
    job = release.one("Job")
    Release([job]).install(kube)
    assert job["metadata"]["name"].endswith("a-plan-1")
    assert release.one("Deployment")["metadata"]["name"] == f"{name}-hawser"


def test_a_plan_alone_may_only_read(rig):
    values = {**EVERYTHING, "plan": {"enabled": True, "only": True}}
    release = render(rig, values)
    assert not release.all("Deployment", "PodDisruptionBudget")
    verbs = {right.split()[0] for right in release.rights("Role", "ClusterRole")}
    assert verbs == {"get", "list", "watch"}


def test_users_text_stays_text(rig):
    config = '\ufeff  [Global]\r\n\tkey = "{{ .Values }}"\n---\nkind: Secret'
    release = render(rig, {"providers": {"aws": {"config": config}}, "clusterName": 'a: "$(B)" #'})
    assert release.one("ConfigMap")["data"] == {"cloud-config": config}
    assert '--cluster-name=a: "$$(B)" #' in release.containers["hawser"]["args"]


SHARED_VOLUME = {"volumes": [{"name": "keys", "emptyDir": {}}]}


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"providers": {}}, "providers: list at least one"),
        ({"replica": 3}, "replica"),
        ({"providers": {"none": {}}}, "none"),
        ({"providers": {"My_Cloud": {}}}, "My_Cloud"),
        ({"providers": {"aws": {"cofnig": ""}}}, "cofnig"),
        ({"providers": {"aws": {"identityToken": {"audience": ""}}}}, "audience"),
        ({"providers": {"x": {"image": {"repository": "x"}}}}, "needs a tag or a digest"),
        (
            {"providers": {"aws": {"config": "a", "configSecret": {"name": "a", "key": "a"}}}},
            "not both",
        ),
        ({"providers": {"a": SHARED_VOLUME, "b": SHARED_VOLUME}}, "is also a volume of a"),
        ({"defaultProvider": "gcp"}, '"gcp" is not among the providers'),
        ({"clusterCIDR": "10.0.0.0"}, "clusterCIDR"),
        ({"controllers": {"nodeIPAM": True}}, "needs clusterCIDR"),
        ({"plan": {"only": True}}, "nothing would run"),
        ({"serviceAccount": {"create": False}}, "serviceAccount.name"),
        ({"providers": {"aws": {"inputs": {"configMaps": [{"name": "a"}]}}}}, "namespace"),
        ({"kind": "StatefulSet"}, "kind"),
        ({"controllers": {"node": False, "nodeLifecycle": False, "service": False}}, "all are off"),
    ],
)
def test_bad_values_are_refused_by_name(rig, values, message):
    with pytest.raises(shell.DevError) as refusal:
        render(rig, {**LOCAL, **values})
    assert message in str(refusal.value).partition("\n")[2]


def test_alerts_link_to_the_operators_copy_of_the_runbook(rig):
    (group,) = render(rig, EVERYTHING).one("PrometheusRule")["spec"]["groups"]
    for rule in group["rules"]:
        expected = f"https://wiki.example.com/hawser#{rule['alert'].lower()}"
        assert rule["annotations"]["runbook_url"] == expected


def test_plain_manifests_are_current_and_accepted(cluster):
    rendered = manifests.render_all()
    assert set(manifests.FOLDER.glob("*.yaml")) == set(rendered)
    for path, text in rendered.items():
        committed = Release.parse(path.read_text())
        assert committed == Release.parse(text), f"{path.name} is stale: run ./dev manifests"
        committed.install(cluster.kube)
        cluster.wipe()


@pytest.mark.parametrize("page", ["install.md", "security.md"])
def test_the_values_in_the_docs_are_accepted(kube, rig, page):
    blocks = re.findall(r"```yaml\n(.*?)```", (paths.ROOT / "docs" / page).read_text(), re.DOTALL)
    (values,) = (block for block in blocks if "providers:" in block)
    render(rig, yaml.safe_load(values)).install(kube)


def test_chart_names_this_version():
    version = yaml.safe_load((manifests.CHART / "Chart.yaml").read_text())["appVersion"]
    assert version in re.findall(r"\d+\.\d+\.\d+", shell.output([program("hawser"), "--version"]))
