// The names of a Service's resources. They are cloud-provider-aws's, so that either can take over
// from the other.
#pragma once

#include <string>

#include "hawser/cloudprovider/v1/load_balancers.pb.h"
#include "hawser/server/result.h"

namespace hawser::aws::lb {

// What a target group's name is made from, beside the Service and its port. A change to any of
// these replaces the group.
struct TargetGroupKey {
  int port = 0;
  std::string protocol;
  // "instance" or "ip".
  std::string target_type;
  std::string health_protocol;
  int health_interval = 0;

  bool operator==(const TargetGroupKey&) const = default;
};

struct Names {
  // `cluster_id` is the one in the tags; `cluster_name` is the host's --cluster-name.
  static Names Of(const pb::Service& service, const std::string& cluster_id,
                  const std::string& cluster_name);

  [[nodiscard]] std::string TargetGroup(int service_port, const TargetGroupKey& key) const;
  // Whether TargetGroup() gives `name` for `key` and any port at all. It takes some 65,000 hashes.
  [[nodiscard]] bool IsTargetGroupOfAnyPort(const std::string& name,
                                            const TargetGroupKey& key) const;

  // "NAMESPACE/NAME".
  std::string service;
  std::string balancer;
  // The managed security group of a Classic ELB, and of an NLB or ALB.
  std::string classic_group;
  std::string v2_group;
  // Other Services, in this cluster and in others, can have the same prefix.
  std::string target_group_prefix;
  std::string target_group_seed;
};

}  // namespace hawser::aws::lb
