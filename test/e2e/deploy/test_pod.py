"""The chart's Pod at work: the images' files, the rendered arguments and the rendered RBAC."""

import pytest

from e2e.deploy import main_job
from e2e.steps import zone_of_new_volume
from harness import ApiError, Kube, eventually, has_taint, node, service

STATE = {"stateFile": "/tmp/state.json"}


def denied_requests(cluster):
    events = cluster.audit_events()
    return {f"{e['verb']} {e['requestURI']}" for e in events if e["responseStatus"]["code"] == 403}


def test_main_job(cluster, kube, rig, deploy):
    cloud = main_job.inventory(rig, **STATE)
    _, pod = deploy(cloud, clusterCIDR=main_job.CLUSTER_CIDR)

    main_job.run(kube, rig, cloud, pod.host)

    assert denied_requests(cluster) == set()
    users = {event["user"]["username"] for event in cluster.audit_events()}
    assert users == {"system:serviceaccount:kube-system:hawser"}


def test_hawserctl_works_in_the_hosts_container(kube, rig, images, deploy):
    _, pod = deploy(main_job.inventory(rig, **STATE), clusterCIDR=main_job.CLUSTER_CIDR)
    main_job.initialise_nodes(kube, pod.host)
    for command in ("status", "doctor"):
        done = pod.hawserctl(rig, images, command)
        assert done.returncode == 0
        assert "local" in done.log


def test_a_dead_sidecar_fails_readiness_and_not_liveness(rig, deploy):
    _, pod = deploy(main_job.inventory(rig, **STATE))
    pod.processes["plugin-local"].close()
    eventually(lambda: not pod.passes("readinessProbe"))
    assert pod.passes("livenessProbe")
    pod.processes["plugin-local"].start()
    pod.wait_until_ready()


def test_nodes_alone_need_no_other_right(cluster, kube, rig, deploy):
    cloud = main_job.inventory(rig, **STATE)
    _, pod = deploy(cloud, controllers={"nodeLifecycle": False, "service": False})
    main_job.initialise_nodes(kube, pod.host)
    assert denied_requests(cluster) == set()


def test_a_plugins_identity_token_is_no_key_to_the_cluster(cluster, rig, deploy):
    cloud = main_job.inventory(rig, **STATE)
    local = {"config": cloud.path.read_text(), "identityToken": {"audience": "cloud.example.com"}}
    _, pod = deploy(cloud, providers={"local": local})
    token = (pod.volumes["identity-local"] / "token").read_text()
    with pytest.raises(ApiError) as refusal:
        Kube(cluster.port, cluster.authority.certificate, token).list("nodes")
    assert refusal.value.status == 401


def test_pod_cidrs_and_volume_labels_need_no_other_right(cluster, kube, rig, deploy):
    disks = [{"id": "disk-1", "region": "lab", "zones": ["lab-a"]}]
    cloud = main_job.inventory(rig, volumes={"csiDriver": "example.com", "disks": disks}, **STATE)
    switches = {"nodeLifecycle": False, "service": False, "route": False}
    deploy(
        cloud,
        controllers={**switches, "volume": True, "nodeIPAM": True},
        clusterCIDR="10.244.0.0/16,fd00:10:244::/56",
        nodeIPAM={"maskSizeIPv4": 26, "serviceCIDR": "10.244.0.0/24"},
    )
    kube.create(node("node-1"))
    cidrs = eventually(lambda: kube.get("nodes", "node-1")["spec"]["podCIDRs"])
    assert cidrs == ["10.244.1.0/26", "fd00:10:244::/64"]
    source = {"driver": "example.com", "volumeHandle": "disk-1"}
    assert zone_of_new_volume(kube, csi=source) == "lab-a"
    assert denied_requests(cluster) == set()


def test_the_plan_runs_as_a_job_that_changes_nothing(cluster, kube, rig, deploy):
    kube.create(node("node-1"))
    kube.create(service("web", ports=[8080]))
    _, pod = deploy(main_job.inventory(rig, **STATE), plan={"enabled": True, "only": True})

    plan = pod.processes["plan"]
    assert plan.wait() == 0
    assert "node-1" in plan.log
    assert "default/web" in plan.log
    assert has_taint(kube.get("nodes", "node-1"))
    assert denied_requests(cluster) == set()
    assert not (pod.volumes["tmp-local"] / "state.json").exists()
