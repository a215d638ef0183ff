#pragma once

#include <map>
#include <string>
#include <vector>

#include "hawser/base/trace.h"

namespace hawser::tracing {

// An opentelemetry.proto.collector.trace.v1.ExportTraceServiceRequest. Text is redacted, made valid
// UTF-8 and cut at 1,024 bytes.
std::string EncodeSpans(const std::map<std::string, std::string>& resource,
                        const std::vector<SpanData>& spans);

}  // namespace hawser::tracing
