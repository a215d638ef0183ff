// What the Services of one call share.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"

#include "hawser/cloud/shared_cache.h"
#include "hawser/cloudprovider/v1/load_balancers.pb.h"
#include "hawser/server/call_context.h"
#include "plugins/aws/load_balancers/api/classic_api.h"
#include "plugins/aws/load_balancers/api/ec2_api.h"
#include "plugins/aws/load_balancers/api/v2_api.h"
#include "plugins/aws/load_balancers/network/backends.h"
#include "plugins/aws/load_balancers/network/memory.h"
#include "plugins/aws/load_balancers/network/subnets.h"
#include "plugins/aws/load_balancers/plan/notice.h"
#include "plugins/aws/load_balancers/spec/settings.h"

namespace hawser::aws::lb {

struct Account {
  // `cluster` must outlive it.
  explicit Account(const Cluster& cluster);

  Settings settings;
  Ec2Api ec2;
  classic::Api classic;
  v2::Api v2;
};

// Each listing is read at most once, when a Service first needs it. Thread-safe.
class Survey {
 public:
  template <typename T>
  using Shared = absl::StatusOr<std::shared_ptr<const T>>;

  // `call` is the context of the whole call. The arguments must outlive the survey.
  Survey(const Account& account, Memory& memory, sdk::CallContext& call,
         std::vector<Candidate> candidates);

  [[nodiscard]] const Account& account() const { return account_; }
  [[nodiscard]] Memory& memory() const { return memory_; }
  [[nodiscard]] const std::vector<Candidate>& candidates() const { return candidates_; }

  Shared<SecurityGroups> Groups();
  Shared<std::vector<Subnet>> Subnets();
  Shared<Topology> VpcTopology();
  // Those of the whole region.
  Shared<std::vector<v2::TargetGroup>> TargetGroups();
  // The candidates' instances. With `may_recall`, only those that were not seen lately are read.
  Shared<Machines> NodeMachines(bool may_recall);

  // In a dry run, a shared group's rules as the Services so far would have left them.
  std::optional<Rules> RehearsedRules(const std::string& group_id) const;
  void Rehearse(const std::string& group_id, Rules rules);

 private:
  const Account& account_;
  Memory& memory_;
  sdk::CallContext& call_;
  const std::vector<Candidate> candidates_;
  cloud::SharedValue<SecurityGroups> groups_;
  cloud::SharedValue<std::vector<Subnet>> subnets_;
  cloud::SharedValue<Topology> topology_;
  cloud::SharedValue<std::vector<v2::TargetGroup>> target_groups_;
  cloud::SharedValue<Machines> fresh_machines_;
  cloud::SharedValue<Machines> recalled_machines_;
  mutable absl::Mutex mutex_;
  std::map<std::string, Rules> rehearsed_ ABSL_GUARDED_BY(mutex_);
};

// The work on one Service.
struct Job {
  void Warn(const Notice& notice) const { context.AddWarning(notice.reason, notice.message); }

  sdk::CallContext& context;
  Survey& survey;
  const pb::Service& service;
  // Only Nodes or endpoints have changed since the last sync.
  bool only_backends = false;
};

}  // namespace hawser::aws::lb
