"""What /metrics and /configz hold."""

import json

from e2e import steps
from e2e.serving.client import wait_for_status
from harness import eventually, instance, node
from harness.stubs import pb

UPSTREAM_FAMILIES = {
    "kubernetes_build_info": "gauge",
    "kubernetes_healthcheck": "gauge",
    "kubernetes_healthchecks_total": "counter",
    "leader_election_master_status": "gauge",
    "node_collector_zone_health": "gauge",
    "node_collector_zone_size": "gauge",
    "node_controller_cloud_provider_taint_removal_delay_seconds": "histogram",
    "node_controller_initial_node_sync_delay_seconds": "histogram",
    "process_cpu_seconds_total": "counter",
    "process_max_fds": "gauge",
    "process_open_fds": "gauge",
    "process_resident_memory_bytes": "gauge",
    "process_start_time_seconds": "gauge",
    "process_virtual_memory_bytes": "gauge",
    "rest_client_request_duration_seconds": "histogram",
    "rest_client_request_size_bytes": "histogram",
    "rest_client_requests_total": "counter",
    "rest_client_response_size_bytes": "histogram",
    "route_controller_route_sync_total": "counter",
    "running_managed_controllers": "gauge",
    "service_controller_loadbalancer_sync_total": "counter",
    "service_controller_nodesync_error_total": "counter",
    "service_controller_nodesync_latency_seconds": "histogram",
    "service_controller_update_loadbalancer_host_latency_seconds": "histogram",
    "workqueue_adds_total": "counter",
    "workqueue_depth": "gauge",
    "workqueue_longest_running_processor_seconds": "gauge",
    "workqueue_queue_duration_seconds": "histogram",
    "workqueue_retries_total": "counter",
    "workqueue_unfinished_work_seconds": "gauge",
    "workqueue_work_duration_seconds": "histogram",
}


def test_upstreams_names_labels_and_buckets_are_served(kube, inventory, start_serving):
    inventory.add(instance("node-2"))
    host = start_serving("--cluster-cidr=10.244.0.0/16")
    kube.create(node("node-1", pod_cidrs=["10.244.1.0/24"]))
    steps.serve(kube, "web", ports=[8080])
    kube.create(node("node-2"))
    steps.wait_until_initialized(kube, "node-2")

    def complete():
        metrics = host.metrics()
        assert {name: metrics.types.get(name) for name in UPSTREAM_FAMILIES} == UPSTREAM_FAMILIES
        return metrics

    metrics = eventually(complete)
    assert metrics.total("leader_election_master_status", name="cloud-controller-manager") == 1
    assert metrics.total("running_managed_controllers", manager="cloud-controller-manager") == 4
    assert metrics.total("workqueue_adds_total", name="service") >= 1
    assert 1e6 < metrics.total("process_resident_memory_bytes") < 1e10
    buckets = metrics.select("workqueue_queue_duration_seconds_bucket", name="service")
    assert [bucket.labels["le"] for bucket in buckets] == [
        *("1e-08", "1e-07", "1e-06", "9.999999999999999e-06", "9.999999999999999e-05"),
        *("0.001", "0.01", "0.1", "1", "10", "+Inf"),
    ]


def test_a_plugins_bad_metrics_cost_only_its_own(scripted, start_host, monkeypatch):
    texts = {"good": "# TYPE cloud_calls_total counter\ncloud_calls_total 7\n", "bad": "a 1\n<b>\n"}

    def get_metrics(servicer, *_):
        return pb.GetMetricsResponse(text=texts[servicer._plugin.name])

    monkeypatch.setattr("e2e.scripted._Servicer.GetMetrics", get_metrics)
    able = {"instances": True, "metrics": True}
    host = start_host(*(scripted(name, capabilities=able) for name in texts), serve=True)
    wait_for_status(host, "/readyz", 200)

    eventually(lambda: host.metrics().total("hawser_plugin_metrics_errors_total", plugin="bad") > 1)
    assert eventually(lambda: host.metrics().total("cloud_calls_total", plugin="good")) == 7
    assert not host.metrics().select("a")
    [line] = host.lines("Refused metrics from a plugin")
    assert 'plugin="bad" err="line 2: ' in line


def test_configz_has_upstreams_shape(start_serving):
    host = start_serving("--cluster-name=prod", "--concurrent-service-syncs=7")
    [(key, config)] = json.loads(host.get("/configz")).items()
    assert key == "cloudcontrollermanager.config.k8s.io"
    assert config["KubeCloudShared"]["ClusterName"] == "prod"
    assert config["ServiceController"]["ConcurrentServiceSyncs"] == 7
    assert config["NodeStatusUpdateFrequency"] == "5m0s"
    assert config["Generic"]["LeaderElection"]["LeaseDuration"] == "15s"
