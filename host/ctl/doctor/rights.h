// The RBAC rights that the host needs. Pure.
#pragma once

#include <string>
#include <vector>

#include "host/options/options.h"
#include "host/providers/plugin.h"

namespace hawser::host::ctl {

struct Right {
  std::string verb;
  std::string group;
  std::string resource;  // Such as "nodes/status"; or a path, such as "/status".
  std::string ns;        // Empty for the whole cluster.
  std::string name;
  std::string user;
  // Empty if the host cannot work without it. Otherwise what is lost.
  std::string only_for;

  // Such as "patch nodes/status".
  [[nodiscard]] std::string Describe() const;
};

// `user` is the host's own. With --use-service-account-credentials, writes are others'.
std::vector<Right> RightsNeeded(const Options& options, const std::vector<Plugin*>& plugins,
                                const std::string& user);

// Roles and bindings that grant these. Their names depend on what they grant, so applying them
// never takes away what an earlier fix gave.
std::string RolesYaml(const std::vector<Right>& rights);

}  // namespace hawser::host::ctl
