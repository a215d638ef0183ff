"""Logs and traces, across host and plugin."""

import json
import re
import socket

from opentelemetry.proto.trace.v1.trace_pb2 import Span, Status

from e2e import steps
from e2e.serving.client import ask
from e2e.serving.collector import Collector
from harness import eventually, node, service

KLOG_LINE = re.compile(r"[IWE]\d{4} \d\d:\d\d:\d\d\.\d{6} +\d+ \S+:\d+\] .+")


def do_the_main_job(kube):
    kube.create(node("node-1"))
    steps.wait_until_initialized(kube, "node-1")
    steps.serve(kube, "web", ports=[8080])


def test_the_log_level_changes_while_it_runs(start_serving):
    host = start_serving()
    detail = "Unable to authenticate the request"
    assert ask(host, "/healthz", "not-a-token").status == 401
    assert not host.lines(detail)

    assert ask(host, "/debug/flags/v", put="2").status == 403
    assert ask(host, "/debug/flags/v", host.admin_token, put="loud").status == 400
    assert host.get("/debug/flags/v").strip() == "0"
    assert ask(host, "/debug/flags/v", host.admin_token, put="2\n").status == 200
    assert ask(host, "/healthz", "not-a-token").status == 401
    assert host.lines(detail)
    assert [line for line in host.log.splitlines() if not KLOG_LINE.fullmatch(line)] == []


def test_json_logs_share_a_request_id_across_host_and_plugin(kube, start_serving):
    host = start_serving("--logging-format=json", "--allocate-node-cidrs")
    do_the_main_job(kube)
    host.wait_for_log("Ensured load balancer")
    assert host.stop() == 0

    entries = [json.loads(line) for line in host.log.splitlines()]
    assert all({"ts", "caller", "msg"} <= entry.keys() for entry in entries)
    audit = next(entry for entry in entries if entry["msg"] == "Changed a cloud resource")
    assert audit["service"] == "default/web"
    same_request = [entry for entry in entries if entry.get("requestID") == audit["requestID"]]
    assert any("Ensured load balancer" in entry["msg"] for entry in same_request)


def test_one_trace_runs_from_the_reconcile_into_the_plugin(kube, start_serving):
    with Collector(503) as collector:
        headers = {"OTEL_EXPORTER_OTLP_HEADERS": "X-Api-Key=open%20sesame"}
        host = start_serving(env={**collector.environment, **headers})
        do_the_main_job(kube)

        for root, name in (("initialize node", "node-1"), ("ensure load balancer", "web")):
            chain = collector.wait_for_chain("hawser-local", root, Span.SPAN_KIND_SERVER)
            first, last = chain[0].span, chain[-1].span
            assert chain[0].service == "hawser"
            assert any(name in value for value in chain[0].attributes.values())
            assert Span.SPAN_KIND_CLIENT in [step.span.kind for step in chain]
            assert first.start_time_unix_nano < last.start_time_unix_nano < last.end_time_unix_nano
            assert first.parent_span_id == b""

        kube.create(service("broken", loadBalancerIP="192.0.2.1"))

        def failure():
            about = [s for s in collector.spans if s.attributes.get("service") == "default/broken"]
            return about[0].span.status

        assert eventually(failure).code == Status.STATUS_CODE_ERROR
        assert "192.0.2.1" in failure().message

    path, sent = collector.requests[0]
    assert (path, sent["Content-Type"]) == ("/v1/traces", "application/x-protobuf")
    assert sent["X-Api-Key"] == "open sesame"
    assert "sesame" not in host.log


def test_spans_are_flushed_on_exit(kube, start_serving):
    with Collector() as collector:
        host = start_serving(env={**collector.environment, "OTEL_BSP_SCHEDULE_DELAY": "3600000"})
        do_the_main_job(kube)
        assert collector.spans == []
        assert host.stop() == 0
        eventually(lambda: {span.service for span in collector.spans} == {"hawser", "hawser-local"})


def test_a_collector_that_never_answers_slows_nothing(kube, start_serving):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        env = {
            "OTEL_EXPORTER_OTLP_ENDPOINT": f"http://127.0.0.1:{silent.getsockname()[1]}",
            "OTEL_EXPORTER_OTLP_TIMEOUT": "3600000",
            "OTEL_BSP_MAX_QUEUE_SIZE": "1",
        }
        host = start_serving(env=env)
        do_the_main_job(kube)
        assert host.metrics().total("hawser_trace_spans_dropped_total") > 0
        assert host.stop() == 0


def test_a_bad_tracing_setting_stops_only_tracing(start_serving):
    with Collector() as collector:
        host = start_serving(env={**collector.environment, "OTEL_EXPORTER_OTLP_PROTOCOL": "grpc"})
        assert "OTEL_EXPORTER_OTLP_PROTOCOL" in host.wait_for_log("Tracing is off")
