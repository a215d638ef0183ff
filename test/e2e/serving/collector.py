"""An OTLP/HTTP collector that decodes with OpenTelemetry's own protobuf package."""

import threading
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any, Self

from opentelemetry.proto.collector.trace.v1.trace_service_pb2 import ExportTraceServiceRequest
from opentelemetry.proto.trace.v1.trace_pb2 import Span

from harness import eventually


@dataclass(frozen=True)
class Received:
    service: str
    span: Span

    @property
    def attributes(self) -> dict[str, str]:
        return _as_dict(self.span.attributes)


def _as_dict(attributes: Any) -> dict[str, str]:
    return {entry.key: entry.value.string_value for entry in attributes}


class Collector:
    """Answers with each of `refusals` first. `environment` points a program at it."""

    def __init__(self, *refusals: int) -> None:
        self.spans: list[Received] = []
        self.requests: list[tuple[str, dict[str, str]]] = []
        statuses = iter(refusals)
        collector = self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self) -> None:
                body = self.rfile.read(int(self.headers["Content-Length"]))
                collector.requests.append((self.path, dict(self.headers)))
                status = next(statuses, 200)
                if status == 200:
                    collector._receive(body)
                self.send_response(status)
                self.send_header("Content-Length", "0")
                self.end_headers()

            def log_message(self, format: str, *args: Any) -> None:
                pass

        self._server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.environment = {
            "OTEL_EXPORTER_OTLP_ENDPOINT": f"http://127.0.0.1:{self._server.server_port}",
            "OTEL_BSP_SCHEDULE_DELAY": "50",
        }

    def __enter__(self) -> Self:
        threading.Thread(target=self._server.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._server.shutdown()
        self._server.server_close()

    def wait_for_chain(self, service: str, root: str, kind: int) -> list[Received]:
        """Returns the spans from one named `root` down to one of this kind in this service."""

        def look() -> list[Received] | None:
            spans = {(s.span.trace_id, s.span.span_id): s for s in list(self.spans)}
            for leaf in spans.values():
                chain = [leaf]
                while parent := spans.get((leaf.span.trace_id, chain[0].span.parent_span_id)):
                    chain.insert(0, parent)
                if (leaf.service, leaf.span.kind, chain[0].span.name) == (service, kind, root):
                    return chain
            return None

        return eventually(look, f"a trace from {root} to {service}")

    def _receive(self, body: bytes) -> None:
        for source in ExportTraceServiceRequest.FromString(body).resource_spans:
            service = _as_dict(source.resource.attributes)["service.name"]
            self.spans += [
                Received(service, s) for scope in source.scope_spans for s in scope.spans
            ]
