#pragma once

#include <map>
#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"

namespace hawser::host::ctl {

// A .tar.gz of these files, by path. REQUIRES: each path is under 100 bytes.
absl::StatusOr<std::string> TarGz(const std::map<std::string, std::string>& files, absl::Time now);

}  // namespace hawser::host::ctl
