#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"

#include "hawser/base/trace.h"
#include "hawser/http/client.h"

namespace hawser::tracing {

struct Sampler {
  bool follows_parent = true;
  double ratio = 1;

  // Every process decides alike for one trace.
  [[nodiscard]] bool Keeps(const TraceContext& parent, const TraceContext& span) const;
};

struct Settings {
  std::string url;
  http::Headers headers;
  http::TlsOptions tls;
  absl::Duration timeout = absl::Seconds(10);
  std::map<std::string, std::string> resource;
  Sampler sampler;
  absl::Duration batch_delay = absl::Seconds(5);
  size_t batch_size = 512;
  size_t queue_size = 2048;
  // Settings that were not understood, and took their default.
  std::vector<std::string> warnings;
};

// A variable's value; empty if it is not set.
using Environment = std::function<std::string(const std::string& name)>;

// Nullopt if tracing is off. An error means that it is wanted, but cannot be sent as asked.
absl::StatusOr<std::optional<Settings>> ReadSettings(absl::string_view program,
                                                     const Environment& environment);

}  // namespace hawser::tracing
