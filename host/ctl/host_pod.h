// The host's Pods, and running hawserctl in one of them.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"

#include "host/ctl/cluster_reader.h"
#include "host/ctl/invocation.h"
#include "host/ctl/json.h"

namespace hawser::host::ctl {

struct HostPod {
  std::string ns;
  std::string name;
  std::string container;
  std::string hostname;  // With which its identity in the Lease begins.
  std::string user;      // That of its ServiceAccount.
  std::vector<std::string> args;
  bool running = false;

  [[nodiscard]] std::string key() const { return ns + "/" + name; }
};

HostPod ReadHostPod(const Json& pod);

// NotFound if there is none.
absl::StatusOr<Json> GetLease(ClusterReader& cluster, const std::string& ns,
                              const std::string& name);

// The one that --pod names; else the leader; else one that runs. Only one namespace is searched:
// a Pod that anyone could create must not pass for the host.
absl::StatusOr<HostPod> FindHostPod(ClusterReader& cluster, const Invocation& invocation);

// Runs hawserctl there through `kubectl exec`, and returns the JSON object that it prints.
absl::StatusOr<Json> RunInPod(const HostPod& pod, const Invocation& invocation,
                              const std::vector<std::string>& args, const std::string& input);

}  // namespace hawser::host::ctl
