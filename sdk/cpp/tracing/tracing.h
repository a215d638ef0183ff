// Sends this process's spans to a collector over OTLP/HTTP, as the standard OTEL_* variables say.
// docs/observability.md lists them.
#pragma once

#include <memory>

#include "absl/strings/string_view.h"

namespace hawser::tracing {

// Exports until it is destroyed, which spends at most half a second on the spans that are left.
class Exporter {
 public:
  virtual ~Exporter() = default;
};

// Null if tracing is off, as it is by default. A bad setting is logged and never stops the process.
// `program`, such as "hawser-aws", is the default service name. Keep one at a time.
[[nodiscard]] std::unique_ptr<Exporter> Start(absl::string_view program);

}  // namespace hawser::tracing
