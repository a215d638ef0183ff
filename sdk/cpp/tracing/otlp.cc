// The few messages that are needed, written by their field numbers in opentelemetry-proto v1.
#include "hawser/tracing/otlp.h"

#include <array>
#include <cstdint>

#include "google/protobuf/unknown_field_set.h"

#include "hawser/base/secrets.h"
#include "hawser/base/text.h"
#include "hawser/base/version.h"

namespace hawser::tracing {
namespace {

class OtlpMessage {
 public:
  OtlpMessage& Bytes(int field, const std::string& bytes) {
    fields_.AddLengthDelimited(field, bytes);
    return *this;
  }
  template <size_t N>
  OtlpMessage& Id(int field, const std::array<uint8_t, N>& id) {
    return Bytes(field, std::string(id.begin(), id.end()));
  }
  OtlpMessage& Text(int field, absl::string_view text) {
    return Bytes(field, ToValidUtf8(Redact(text).substr(0, 1024)));
  }
  OtlpMessage& Child(int field, const OtlpMessage& child) { return Bytes(field, child.Encode()); }
  OtlpMessage& Enum(int field, uint64_t value) {
    fields_.AddVarint(field, value);
    return *this;
  }
  OtlpMessage& Time(int field, absl::Time time) {
    fields_.AddFixed64(field, static_cast<uint64_t>(absl::ToUnixNanos(time)));
    return *this;
  }
  // KeyValue{key, AnyValue{string_value}}
  OtlpMessage& Attribute(int field, absl::string_view key, absl::string_view value) {
    return Child(field, OtlpMessage().Text(1, key).Child(2, OtlpMessage().Text(1, value)));
  }

  [[nodiscard]] std::string Encode() const {
    std::string bytes;
    fields_.SerializeToString(&bytes);
    return bytes;
  }

 private:
  google::protobuf::UnknownFieldSet fields_;
};

uint64_t OtlpKind(SpanKind kind) {
  if (kind == SpanKind::kInternal) return 1;
  return kind == SpanKind::kServer ? 2 : 3;
}

std::string EncodeSpan(const SpanData& span) {
  enum : uint8_t {
    kTraceId = 1,
    kSpanId = 2,
    kParentSpanId = 4,
    kName = 5,
    kKind = 6,
    kStart = 7,
    kEnd = 8,
    kAttributes = 9,
    kLinks = 13,
    kStatus = 15,
  };
  OtlpMessage out;
  out.Id(kTraceId, span.context.trace_id).Id(kSpanId, span.context.span_id);
  if (span.parent.valid()) out.Id(kParentSpanId, span.parent.span_id);
  out.Text(kName, span.name).Enum(kKind, OtlpKind(span.kind));
  out.Time(kStart, span.start).Time(kEnd, span.end);
  for (const auto& [key, value] : span.attributes) out.Attribute(kAttributes, key, value);
  for (const TraceContext& link : span.links) {
    out.Child(kLinks, OtlpMessage().Id(kTraceId, link.trace_id).Id(kSpanId, link.span_id));
  }
  // Status{message, code = STATUS_CODE_ERROR}
  if (!span.status.ok())
    out.Child(kStatus, OtlpMessage().Text(2, span.status.message()).Enum(3, 2));
  return out.Encode();
}

}  // namespace

std::string EncodeSpans(const std::map<std::string, std::string>& resource,
                        const std::vector<SpanData>& spans) {
  OtlpMessage source;  // Resource{attributes}
  for (const auto& [key, value] : resource) source.Attribute(1, key, value);
  OtlpMessage scoped;  // ScopeSpans{InstrumentationScope{name, version}, spans}
  scoped.Child(1, OtlpMessage().Text(1, "hawser").Text(2, Version()));
  for (const SpanData& span : spans) scoped.Bytes(2, EncodeSpan(span));
  // ExportTraceServiceRequest{ResourceSpans{resource, scope_spans}}
  return OtlpMessage().Child(1, OtlpMessage().Child(1, source).Child(2, scoped)).Encode();
}

}  // namespace hawser::tracing
