#include "plugins/aws/load_balancers/classic/observe.h"

#include <optional>
#include <string>
#include <utility>

#include "absl/status/status.h"

#include "hawser/base/status.h"
#include "plugins/aws/load_balancers/network/observe.h"

namespace hawser::aws::lb::classic {
namespace {

void ObserveTags(const Job& job, const Spec& spec, Observed& observed) {
  Memory& memory = job.survey.memory();
  const std::string& name = spec.names.balancer;
  if (spec.additional_tags.empty() && !spec.reconcile_drift) return;
  auto tags = job.survey.account().classic.Tags(job.context, name);
  if (tags.ok()) {
    observed.tags = *std::move(tags);
  } else if (absl::IsPermissionDenied(tags.status())) {
    observed.tags = memory.LastTags(name).value_or(spec.additional_tags);
    job.Warn(PermissionMissing("elasticloadbalancing:DescribeTags",
                               "tags are added only when their annotation is seen to change"));
  } else {
    observed.problem.Update(tags.status());
  }
}

}  // namespace

absl::StatusOr<Observed> Observe(const Job& job, const Spec& spec) {
  const Account& account = job.survey.account();
  const std::string& name = spec.names.balancer;
  Observed observed;
  HAWSER_ASSIGN_OR_RETURN(observed.balancer, account.classic.Find(job.context, name));
  const bool exists = observed.balancer.has_value();
  if (!exists) {
    HAWSER_ASSIGN_OR_RETURN(const auto other, account.v2.Find(job.context, name));
    if (other.has_value()) return KindCannotChange(spec, other->type);
  }
  const bool whole = !exists || !job.only_backends;
  HAWSER_ASSIGN_OR_RETURN(observed.around, ObserveSurroundings(job, spec, {.subnets = whole}));
  if (!spec.security_groups.empty()) {
    HAWSER_RETURN_IF_ERROR(
        ObserveFormerGroup(job, spec, spec.names.classic_group, observed.around));
  }
  if (exists && whole) {
    auto attributes = account.classic.Attributes(job.context, name);
    observed.problem.Update(attributes.status());
    if (attributes.ok()) observed.attributes = *std::move(attributes);
    ObserveTags(job, spec, observed);
  }
  return observed;
}

}  // namespace hawser::aws::lb::classic
