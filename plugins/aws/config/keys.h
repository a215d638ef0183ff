#pragma once

#include "absl/strings/string_view.h"

#include "hawser/cloud/config_table.h"

namespace hawser::aws {

inline constexpr absl::string_view kDefaultTopologyPattern =
    R"(^(hpc|trn|p)[0-9]+[a-z]*(-[a-z0-9]+)?(\.[0-9a-z]*)$)";

// The keys of the cloud config file.
const cloud::ConfigTable& ConfigKeys();

}  // namespace hawser::aws
