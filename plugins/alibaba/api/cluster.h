#pragma once

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

#include "hawser/server/plugin.h"
#include "plugins/alibaba/api/client.h"
#include "plugins/alibaba/api/config.h"
#include "plugins/alibaba/api/metadata.h"

namespace hawser::alibaba {

// What every call works with. Immutable.
struct Cluster {
  // With its region and VPC filled in.
  Config config;
  Flags flags;
  Client client;
  std::shared_ptr<Metadata> metadata;

  // The instances whose `filter`, InstanceIds or PrivateIpAddresses, is one of `values`.
  absl::StatusOr<std::vector<Fields>> FindInstances(const sdk::CallContext& context,
                                                    const std::string& filter,
                                                    const StringSet& values,
                                                    const Fields& scope = {}) const;
  // The same for network interfaces, by NetworkInterfaceId, PrivateIpAddress or Ipv6Address.
  absl::StatusOr<std::vector<Fields>> FindInterfaces(const sdk::CallContext& context,
                                                     const std::string& filter,
                                                     const StringSet& values,
                                                     const Fields& scope = {}) const;
};

// A providerID is "REGION.INSTANCE", with or without "alicloud://" before it. Both parts are empty
// for any other text.
struct ProviderId {
  static ProviderId Parse(absl::string_view text);

  std::string region;
  std::string instance;
};

// Whether the Node's labels tell every controller of this cloud to leave it alone.
bool IsExcluded(const pb::Node& node);
// Whether it stands for serverless Pods, and has no instance.
bool IsVirtual(const pb::Node& node);

}  // namespace hawser::alibaba
