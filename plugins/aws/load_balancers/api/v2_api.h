#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

#include "hawser/server/call_context.h"
#include "plugins/aws/load_balancers/api/v2_types.h"
#include "plugins/aws/query/query_client.h"

namespace hawser::aws::lb::v2 {

// The API of NLBs and ALBs, whose resources go by ARN. Thread-safe.
class Api {
 public:
  using Context = sdk::CallContext;
  using Arn = std::string;

  // `client` must outlive it.
  explicit Api(const QueryClient& client) : client_(client) {}

  // Nullopt only if AWS says that there is none.
  absl::StatusOr<std::optional<Balancer>> Find(const Context& context,
                                               const std::string& name) const;
  // All of the region's.
  absl::StatusOr<std::vector<Balancer>> List(const Context& context) const;
  absl::StatusOr<StringMap> Attributes(const Context& context, const Arn& balancer) const;
  absl::StatusOr<std::vector<Listener>> Listeners(const Context& context,
                                                  const Arn& balancer) const;
  absl::StatusOr<std::vector<TargetGroup>> AllTargetGroups(const Context& context) const;
  // One that does not exist is an error.
  absl::StatusOr<std::vector<TargetGroup>> TargetGroups(const Context& context,
                                                        const StringSet& arns) const;
  absl::StatusOr<StringMap> TargetGroupAttributes(const Context& context, const Arn& group) const;
  // Without those that are draining.
  absl::StatusOr<Targets> TargetsOf(const Context& context, const Arn& group) const;
  absl::StatusOr<std::map<Arn, StringMap>> Tags(const Context& context,
                                                const StringSet& arns) const;

  absl::StatusOr<Balancer> CreateBalancer(const Context& context, const std::string& name,
                                          const Create& create) const;
  absl::Status DeleteBalancer(const Context& context, const Arn& balancer) const;
  absl::Status SetSubnetMappings(const Context& context, const Arn& balancer,
                                 const std::vector<SubnetMapping>& subnets) const;
  absl::Status SetSecurityGroups(const Context& context, const Arn& balancer,
                                 const std::vector<std::string>& groups) const;
  absl::Status ModifyAttributes(const Context& context, const Arn& balancer,
                                const StringMap& attributes) const;

  absl::Status AddListener(const Context& context, const Arn& balancer,
                           const ListenerSettings& settings, const Arn& group,
                           const StringMap& tags) const;
  absl::Status ChangeListener(const Context& context, const Arn& listener,
                              const ListenerSettings& settings, const Arn& group) const;
  absl::Status RemoveListener(const Context& context, const Arn& listener) const;

  absl::StatusOr<Arn> AddTargetGroup(const Context& context, const std::string& vpc_id,
                                     const CreateTargetGroup& create) const;
  absl::Status ModifyHealthCheck(const Context& context, const Arn& group,
                                 const TargetGroupKey& key, const HealthCheck& health) const;
  absl::Status ModifyTargetGroupAttributes(const Context& context, const Arn& group,
                                           const StringMap& attributes) const;
  absl::Status RemoveTargetGroup(const Context& context, const Arn& group) const;
  absl::Status RegisterTargets(const Context& context, const Arn& group,
                               const Targets& targets) const;
  absl::Status DeregisterTargets(const Context& context, const Arn& group,
                                 const Targets& targets) const;

  absl::Status Tag(const Context& context, const Arn& resource, const StringMap& tags) const;
  absl::Status Untag(const Context& context, const Arn& resource, const StringSet& keys) const;

 private:
  // A write that may arrive twice, and whose reply says nothing.
  absl::Status Put(const Context& context, absl::string_view action, const Params& params) const;

  const QueryClient& client_;
};

}  // namespace hawser::aws::lb::v2
