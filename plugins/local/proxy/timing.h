#pragma once

#include "absl/time/time.h"

namespace hawser::local {

struct ProxyTiming {
  // How often the limits below are looked at.
  absl::Duration tick = absl::Milliseconds(250);
  // For a connection to a backend, and for a whole health check.
  absl::Duration backend_timeout = absl::Seconds(3);
  absl::Duration health_period = absl::Seconds(1);
  absl::Duration udp_idle = absl::Seconds(60);
};

}  // namespace hawser::local
