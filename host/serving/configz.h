#pragma once

#include "nlohmann/json.hpp"

#include "host/options/options.h"

namespace hawser::serving {

// The body of /configz, in the shape of the Go controller manager's. A limit that no flag set is 0.
nlohmann::json Configz(const host::Options& options);

}  // namespace hawser::serving
