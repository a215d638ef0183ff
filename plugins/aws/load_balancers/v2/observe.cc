#include "plugins/aws/load_balancers/v2/observe.h"

#include <string>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/status/status.h"
#include "absl/strings/str_cat.h"

#include "hawser/base/status.h"
#include "plugins/aws/load_balancers/network/observe.h"
#include "plugins/aws/load_balancers/v2/diff.h"
#include "plugins/aws/load_balancers/v2/ownership.h"

namespace hawser::aws::lb::v2 {
namespace {

class Observer {
 public:
  Observer(const Job& job, const Spec& spec)
      : job_(job), spec_(spec), api_(job.survey.account().v2) {}

  absl::StatusOr<Observed> Run() && {
    HAWSER_RETURN_IF_ERROR(ReadBalancer());
    const bool exists = observed_.balancer.has_value();
    whole_ = !exists || !job_.only_backends;
    HAWSER_ASSIGN_OR_RETURN(
        observed_.around,
        ObserveSurroundings(job_, spec_, {.subnets = whole_, .ip_targets = spec_.ip_targets}));
    if (!WantsManagedGroup(spec_, observed_)) {
      HAWSER_RETURN_IF_ERROR(
          ObserveFormerGroup(job_, spec_, spec_.names.v2_group, observed_.around));
    }
    HAWSER_RETURN_IF_ERROR(ReadTargetGroups());
    HAWSER_RETURN_IF_ERROR(ReadTargetsAndOwners());
    if (whole_) ReadGroupAttributes();
    if (whole_ && exists) {
      auto attributes = api_.Attributes(job_.context, observed_.balancer->arn);
      observed_.problem.Update(attributes.status());
      if (attributes.ok()) observed_.attributes = *std::move(attributes);
      ReadTags(observed_.balancer->arn);
    }
    return std::move(observed_);
  }

 private:
  absl::Status ReadBalancer() {
    const std::string& name = spec_.names.balancer;
    HAWSER_ASSIGN_OR_RETURN(observed_.balancer, api_.Find(job_.context, name));
    if (!observed_.balancer.has_value()) {
      HAWSER_ASSIGN_OR_RETURN(const auto other,
                              job_.survey.account().classic.Find(job_.context, name));
      return other ? KindCannotChange(spec_, TypeName(Kind::kClassic)) : absl::OkStatus();
    }
    const Balancer& balancer = *observed_.balancer;
    if (balancer.type != TypeName(spec_.kind)) return KindCannotChange(spec_, balancer.type);
    if (balancer.state == "failed") {
      return absl::FailedPreconditionError(
          absl::StrCat("AWS failed to set up load balancer ", name, " (", balancer.state_reason,
                       "); delete it in AWS, and it is created again"));
    }
    HAWSER_ASSIGN_OR_RETURN(auto listeners, api_.Listeners(job_.context, balancer.arn));
    for (Listener& listener : listeners) {
      const int port = listener.settings.port;
      observed_.listeners.emplace(port, std::move(listener));
    }
    return absl::OkStatus();
  }

  // Leftovers can be found only in a list of the whole region, which the batch shares. Updates of
  // backends are too frequent for that, and look only at what the listeners use.
  absl::Status ReadTargetGroups() {
    if (!whole_) {
      HAWSER_RETURN_IF_ERROR(ReadListenersGroups());
      whole_ = absl::c_any_of(spec_.ports,
                              [&](const Port& port) { return !observed_.GroupFor(spec_, port); });
    }
    if (!whole_) return absl::OkStatus();
    StringSet wanted;
    for (const Port& port : spec_.ports) {
      wanted.insert(spec_.names.TargetGroup(port.listener.port, port.key));
    }
    HAWSER_ASSIGN_OR_RETURN(const auto all, job_.survey.TargetGroups());
    for (const TargetGroup& group : *all) {
      if (MayBelongTo(spec_.names, group) || wanted.contains(group.name)) Add(group);
    }
    return ReadListenersGroups();
  }

  absl::Status ReadListenersGroups() {
    StringSet arns;
    for (const auto& [port, listener] : observed_.listeners) {
      for (const std::string& arn : listener.target_groups) {
        if (observed_.GroupByArn(arn) == nullptr) arns.insert(arn);
      }
    }
    HAWSER_ASSIGN_OR_RETURN(const auto groups, api_.TargetGroups(job_.context, arns));
    for (const TargetGroup& group : groups) Add(group);
    return absl::OkStatus();
  }

  void Add(const TargetGroup& group) {
    observed_.target_groups.emplace(group.name, ObservedGroup{group});
  }

  [[nodiscard]] bool IsNeeded(const ObservedGroup& group) const {
    return absl::c_any_of(
        spec_.ports, [&](const Port& port) { return observed_.GroupFor(spec_, port) == &group; });
  }

  absl::Status ReadTargetsAndOwners() {
    std::vector<TargetGroup> unneeded;
    for (auto& [name, group] : observed_.target_groups) {
      const bool needed = IsNeeded(group);
      if (!needed) unneeded.push_back(static_cast<const TargetGroup&>(group));
      if (needed || (!group.balancers.empty() && !observed_.around.backends.undecided.empty())) {
        HAWSER_ASSIGN_OR_RETURN(group.targets, api_.TargetsOf(job_.context, group.arn));
      }
    }
    const auto own = OwnTargetGroups(job_, spec_.names, unneeded);
    observed_.problem.Update(own.status());
    for (const std::string& name : own.value_or(StringSet())) {
      observed_.target_groups.at(name).ours = true;
    }
    return absl::OkStatus();
  }

  // cloud-provider-aws's IAM policy lacks this call, so it is made only for those who ask.
  void ReadGroupAttributes() {
    const bool annotated = !spec_.target_group_attributes.empty();
    if (spec_.kind != Kind::kNetwork || (!annotated && !spec_.reconcile_drift)) return;
    for (auto& [name, group] : observed_.target_groups) {
      if (!IsNeeded(group)) continue;
      auto attributes = api_.TargetGroupAttributes(job_.context, group.arn);
      if (!annotated && absl::IsPermissionDenied(attributes.status())) {
        return job_.Warn(PermissionMissing("elasticloadbalancing:DescribeTargetGroupAttributes",
                                           "target group attributes are left as they are"));
      }
      if (!attributes.ok()) return observed_.problem.Update(attributes.status());
      group.attributes = *std::move(attributes);
    }
  }

  void ReadTags(const std::string& balancer_arn) {
    if (spec_.additional_tags.empty() && !spec_.reconcile_drift) return;
    StringSet arns = {balancer_arn};
    for (const auto& [port, listener] : observed_.listeners) arns.insert(listener.arn);
    for (const auto& [name, group] : observed_.target_groups) {
      if (IsNeeded(group)) arns.insert(group.arn);
    }
    auto tags = api_.Tags(job_.context, arns);
    if (tags.ok()) {
      observed_.tags = *std::move(tags);
    } else if (absl::IsPermissionDenied(tags.status())) {
      job_.Warn(PermissionMissing("elasticloadbalancing:DescribeTags",
                                  "tags are set at creation and never compared"));
    } else {
      observed_.problem.Update(tags.status());
    }
  }

  const Job& job_;
  const Spec& spec_;
  const Api& api_;
  // Everything is read, and not just what backends need.
  bool whole_ = true;
  Observed observed_;
};

}  // namespace

absl::StatusOr<Observed> Observe(const Job& job, const Spec& spec) {
  return Observer(job, spec).Run();
}

}  // namespace hawser::aws::lb::v2
