// The checks of `doctor`. Each gives at least one finding, so that a check that passed can be told
// from one that was not made.
#pragma once

#include <string>
#include <vector>

#include "host/ctl/cluster_reader.h"
#include "host/ctl/doctor/findings.h"
#include "host/options/options.h"
#include "host/providers/plugin.h"

namespace hawser::host::ctl {

// "rbac". With no `user`, the caller is taken for the host.
Findings CheckRights(ClusterReader& cluster, const Options& options,
                     const std::vector<Plugin*>& plugins, const std::string& user);

// "leader" and "rivals".
Findings CheckLeader(ClusterReader& cluster, const Options& options);
Findings CheckRivals(ClusterReader& cluster, const Options& options,
                     const std::vector<Plugin*>& plugins);
// The Leases that look like those of another controller manager that is at work. Pure.
Findings FindRivals(const Json& leases, const ElectionOptions& ours,
                    const std::vector<Plugin*>& plugins, absl::Time now);

// "plugins", "credentials", "owners" and "pod-cidrs". It makes only calls that read.
Task<Findings> CheckClouds(Executor& executor, const Options& options, std::vector<Plugin*> plugins,
                           kube::Store<kube::Node>& nodes);
// What of those can be told without the plugins. Pure.
Findings CheckNodesAlone(const Options& options, const kube::Store<kube::Node>& nodes);

}  // namespace hawser::host::ctl
