// Spans, for one trace from a reconcile through the plugin call to each cloud request. Ids are
// always made, since they tie the logs of host and plugin together; spans are kept only if an
// exporter is set.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/status.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"

namespace hawser {

// Names a span across processes. The default value names none.
struct TraceContext {
  std::array<uint8_t, 16> trace_id{};
  std::array<uint8_t, 8> span_id{};
  bool sampled = false;

  // Reads a W3C traceparent header. A malformed one gives the default value.
  static TraceContext FromTraceparent(absl::string_view header);
  [[nodiscard]] std::string ToTraceparent() const;
  [[nodiscard]] bool valid() const;
};

enum class SpanKind : uint8_t { kInternal, kServer, kClient };

struct SpanData {
  std::string name;
  SpanKind kind = SpanKind::kInternal;
  TraceContext context;
  TraceContext parent;
  std::vector<TraceContext> links;
  absl::Time start;
  absl::Time end;
  std::vector<std::pair<std::string, std::string>> attributes;
  absl::Status status;
};

// Runs from its construction to its destruction. Use each from one thread at a time.
class Span {
 public:
  // With no valid `parent` it starts a trace.
  explicit Span(absl::string_view name, const TraceContext& parent = {},
                SpanKind kind = SpanKind::kInternal);
  Span(Span&&) noexcept = default;
  Span& operator=(Span&&) = delete;
  ~Span();

  void SetAttribute(absl::string_view key, absl::string_view value);
  void SetStatus(const absl::Status& status);
  // For a batch: names another span that this one works for.
  void AddLink(const TraceContext& other);

  [[nodiscard]] const TraceContext& context() const { return context_; }

 private:
  TraceContext context_;
  std::unique_ptr<SpanData> data_;  // Null unless it will be exported.
};

// Receives each finished span, on the thread that ended it, and must not block. `sample` decides
// for a new span, given its parent and its own ids. Null for `exporter` turns tracing off.
void SetSpanExporter(
    std::function<void(SpanData)> exporter,
    std::function<bool(const TraceContext& parent, const TraceContext& span)> sample);

}  // namespace hawser
