#include "host/election/settings.h"

#include <algorithm>

namespace hawser::election {

absl::Duration Settings::request_timeout() const {
  return std::max(absl::Seconds(1), renew_deadline / 2);
}

}  // namespace hawser::election
