// Which plugin serves a Service, and whether it is to be ensured or cleaned up. Pure.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "absl/strings/string_view.h"

#include "host/kube/model/objects.h"
#include "host/providers/plugin.h"

namespace hawser::host {

struct ServicePolicy {
  std::optional<PluginId> default_plugin;
  std::vector<std::string> extra_classes;  // More classes for the default plugin.
  bool ignore_unclassed = false;           // New Services with no class are another controller's.
};

struct Assignment {
  enum class Action : uint8_t {
    kIgnore,
    kWait,  // Nothing may be done, for the reason in `why`.
    kEnsure,
    kCleanUp,
  };

  Action action = Action::kIgnore;
  PluginId plugin = 0;  // For kEnsure.
  // For kCleanUp, every plugin that may hold resources; for kEnsure, the one that it moves from.
  std::vector<PluginId> delete_at;
  std::string why;
};

// What this process has seen of the Service.
struct History {
  // The plugin that it has served it through. This outranks hawser/owner, which anyone can edit.
  std::optional<PluginId> owner;
  // It has stopped being the load balancer that was last ensured: its type or class changed.
  bool retyped = false;
};

Assignment Assign(const kube::Service& service, const History& history, const ServicePolicy& policy,
                  const std::vector<Plugin*>& plugins);

}  // namespace hawser::host
