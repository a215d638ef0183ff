#include "plugins/aws/load_balancers/plan/apply.h"

#include <string>
#include <utility>
#include <variant>

#include "hawser/base/status.h"
#include "plugins/aws/load_balancers/api/errors.h"
#include "plugins/aws/load_balancers/classic/apply.h"
#include "plugins/aws/load_balancers/security_groups/apply.h"

namespace hawser::aws::lb {
namespace {

class Applier {
 public:
  Applier(const Job& job, const std::string& balancer, v2::Arns arns)
      : job_(job),
        groups_(job),
        classic_(job, groups_, balancer),
        v2_(job, groups_, balancer, std::move(arns)) {}

  absl::Status Perform(const Step& step) {
    const absl::Status status = Attempt(step);
    // AWS may not know for a moment what it has just made. If the next attempt, which creates it no
    // more, meets the same error, that one fails.
    if (created_ && HasCode(status, {"InvalidGroup.NotFound", "InvalidSecurityGroup",
                                     "LoadBalancerNotFound", "TargetGroupNotFound"})) {
      return LookAgain("a new resource");
    }
    return status;
  }

  [[nodiscard]] std::string NewDnsName() const {
    return classic_.new_dns_name() + v2_.new_dns_name();
  }

 private:
  absl::Status Attempt(const Step& step) {
    const auto* on_group = std::get_if<groups::Operation>(&step.operation);
    if (const auto* sync = std::get_if<groups::SyncNodeRules>(on_group))
      return groups_.Apply(*sync);
    HAWSER_RETURN_IF_ERROR(cloud::MakeChange(job_.context, step.change, [&] {
      return std::visit([this](const auto& each) { return Write(each); }, step.operation);
    }));
    created_ |= step.change.action() == pb::CHANGE_ACTION_CREATE;
    return absl::OkStatus();
  }

  absl::Status Write(const groups::Operation& operation) {
    return std::visit([this](const auto& each) { return groups_.Apply(each); }, operation);
  }
  absl::Status Write(const classic::Operation& operation) { return classic_.Apply(operation); }
  absl::Status Write(const v2::Operation& operation) { return v2_.Apply(operation); }

  const Job& job_;
  groups::Writer groups_;
  classic::Writer classic_;
  v2::Writer v2_;
  bool created_ = false;
};

}  // namespace

Applied ApplyPlan(const Job& job, const std::string& balancer, const Plan& plan, v2::Arns arns) {
  Applier applier(job, balancer, std::move(arns));
  absl::Status status =
      cloud::RunPlan(job.context, plan, [&](const Step& step) { return applier.Perform(step); });
  return {std::move(status), applier.NewDnsName()};
}

}  // namespace hawser::aws::lb
