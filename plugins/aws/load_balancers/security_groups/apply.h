#pragma once

#include <string>
#include <vector>

#include "absl/status/status.h"
#include "absl/status/statusor.h"

#include "plugins/aws/load_balancers/network/survey.h"
#include "plugins/aws/load_balancers/security_groups/operations.h"

namespace hawser::aws::lb::groups {

// Carries out one plan's changes to security groups.
class Writer {
 public:
  explicit Writer(const Job& job) : job_(job), ec2_(job.survey.account().ec2) {}

  absl::Status Apply(const Create& create);
  absl::Status Apply(const Delete& remove);
  absl::Status Apply(const AddTags& add);
  absl::Status Apply(const Authorize& authorize);
  absl::Status Apply(const Revoke& revoke);
  // Unlike the others, this records its own changes, and may be called in a dry run.
  absl::Status Apply(const SyncNodeRules& sync);

  // Puts ids in place of the names of groups that this plan created.
  [[nodiscard]] std::vector<std::string> Resolve(std::vector<std::string> groups) const;

 private:
  [[nodiscard]] std::string Id(const std::string& group) const;
  [[nodiscard]] Rules WithIds(const Rules& rules) const;
  [[nodiscard]] Rules WithNames(const Rules& rules) const;
  absl::StatusOr<RuleEdit> Decide(const std::string& group_id, const Rules& rules,
                                  RuleIntent intent) const;
  absl::Status Write(pb::ChangeAction action, const std::string& group_id, const Rules& rules);

  const Job& job_;
  const Ec2Api& ec2_;
  // Ids by name.
  StringMap created_;
};

}  // namespace hawser::aws::lb::groups
