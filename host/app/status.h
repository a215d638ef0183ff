#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "nlohmann/json.hpp"

#include "host/controllers/manager/manager.h"
#include "host/providers/plugin.h"

namespace hawser::host {

struct Replica {
  std::string identity;  // These two are empty without leader election.
  std::string holder;
  const Manager* manager = nullptr;  // Null on a standby.
  std::vector<Plugin*> plugins;
};

// Each controller lists at most this many of its problems, and counts them all.
inline constexpr size_t kMostProblemsListed = 500;

// The body of /status.
nlohmann::json StatusJson(const Replica& replica);

}  // namespace hawser::host
