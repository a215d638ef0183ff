#include "plugins/aws/load_balancers/load_balancers.h"

#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "absl/strings/str_cat.h"

#include "hawser/base/status.h"
#include "hawser/server/service.h"
#include "plugins/aws/api/instances.h"
#include "plugins/aws/load_balancers/classic/observe.h"
#include "plugins/aws/load_balancers/network/survey.h"
#include "plugins/aws/load_balancers/plan/apply.h"
#include "plugins/aws/load_balancers/removal/observe.h"
#include "plugins/aws/load_balancers/spec/annotations.h"
#include "plugins/aws/load_balancers/spec/parse.h"
#include "plugins/aws/load_balancers/v2/diff.h"
#include "plugins/aws/load_balancers/v2/observe.h"

namespace hawser::aws {
namespace lb {
namespace {

// AWS lets go of a deleted load balancer's groups well within this.
constexpr absl::Duration kUsualDeletionTime = absl::Minutes(10);

std::vector<Candidate> CandidatesOf(const pb::EnsureLoadBalancersRequest& request) {
  std::vector<Candidate> candidates;
  for (const pb::Node& node : request.nodes()) {
    auto id = InstanceIdOf(node.provider_id());
    if (id.ok() && !IsFargateId(*id)) candidates.push_back({&node, *std::move(id)});
  }
  return candidates;
}

// A load balancer that a dry run would create has no name yet.
template <typename Response>
void SetHostname(const std::string& dns_name, Response& response) {
  if (!dns_name.empty()) response.add_ingress()->set_hostname(dns_name);
}

absl::Status EnsureKind(const Job& job, const classic::Spec& spec,
                        pb::EnsureLoadBalancersResponse& response) {
  const std::string& name = spec.names.balancer;
  HAWSER_ASSIGN_OR_RETURN(const classic::Observed observed, classic::Observe(job, spec));
  HAWSER_ASSIGN_OR_RETURN(const Plan plan, classic::Diff(spec, observed));
  const Applied applied = ApplyPlan(job, name, plan);
  SetHostname(observed.balancer ? observed.balancer->dns_name : applied.new_dns_name, response);

  Memory& memory = job.survey.memory();
  if (!job.context.dry_run() && (applied.status.ok() || !memory.LastTags(name).has_value())) {
    memory.RememberTags(name, spec.additional_tags);
  }
  return applied.status;
}

absl::Status EnsureKind(const Job& job, const v2::Spec& spec,
                        pb::EnsureLoadBalancersResponse& response) {
  HAWSER_ASSIGN_OR_RETURN(const v2::Observed observed, v2::Observe(job, spec));
  HAWSER_ASSIGN_OR_RETURN(const Plan plan, v2::Diff(spec, observed));
  v2::Arns arns{.balancer = observed.balancer ? observed.balancer->arn : ""};
  for (const auto& [name, group] : observed.target_groups) arns.target_groups[name] = group.arn;
  const Applied applied = ApplyPlan(job, spec.names.balancer, plan, std::move(arns));
  SetHostname(observed.balancer ? observed.balancer->dns_name : applied.new_dns_name, response);
  return applied.status;
}

absl::Status EnsureService(const Job& job, pb::EnsureLoadBalancersResponse& response) {
  const Settings& settings = job.survey.account().settings;
  if (IsServedElsewhere(job.service, settings.serve_external)) {
    const std::string message = absl::StrCat(
        "The annotation ", NameOf(keys::kType),
        " leaves this Service to the AWS Load Balancer Controller. For Hawser to serve it, create "
        "it with spec.loadBalancerClass ",
        kNlbClass, ", or set ServeExternalLoadBalancers in the cloud config.");
    job.context.AddEvent(kImplementedElsewhere, message);
    return sdk::ImplementedElsewhere(message);
  }
  Notices notices;
  const absl::StatusOr<AnySpec> spec =
      Parse(job.service, settings, job.context.cluster_name(), notices);
  for (const Notice& notice : notices) job.Warn(notice);
  HAWSER_RETURN_IF_ERROR(spec.status());
  return std::visit([&](const auto& kind) { return EnsureKind(job, kind, response); }, *spec);
}

absl::Status DeleteService(const Job& job, const CommonSpec& spec) {
  HAWSER_ASSIGN_OR_RETURN(const removal::Observed observed, removal::Observe(job, spec));
  HAWSER_ASSIGN_OR_RETURN(const Plan plan, removal::Diff(spec, observed));
  v2::Arns arns{.balancer = observed.v2 ? observed.v2->arn : ""};
  for (const v2::TargetGroup& group : observed.target_groups) {
    arns.target_groups[group.name] = group.arn;
  }
  return ApplyPlan(job, spec.names.balancer, plan, std::move(arns)).status;
}

void SelectEndpoints(const std::string& load_balancer_class, const char* annotation,
                     const char* value, pb::Inputs& inputs) {
  pb::ServiceSelector& selector = *inputs.add_endpoints();
  selector.set_load_balancer_class(load_balancer_class);
  selector.set_annotation(NameOf(annotation));
  selector.add_annotation_values(value);
}

}  // namespace
}  // namespace lb

LoadBalancers::LoadBalancers() : memory_(std::make_unique<lb::Memory>()) {}
LoadBalancers::~LoadBalancers() = default;

void LoadBalancers::Describe(const Config& config, pb::DescribeResponse& response) {
  response.mutable_capabilities()->set_load_balancers(true);
  pb::Inputs& inputs = *response.mutable_inputs();
  inputs.set_node_labels(true);
  for (const char* name : {lb::kNlbClass, lb::kAlbClass}) {
    response.add_load_balancer_classes(name);
    lb::SelectEndpoints(name, lb::keys::kTargetType, "ip", inputs);
  }
  if (config.serve_external_load_balancers) {
    lb::SelectEndpoints("", lb::keys::kTargetType, "ip", inputs);
    lb::SelectEndpoints("", lb::keys::kType, "nlb-ip", inputs);
  }
  lb::Annotations().Describe(response);
}

absl::Status LoadBalancers::Ensure(const Cluster& cluster, sdk::CallContext& context,
                                   const pb::EnsureLoadBalancersRequest& request,
                                   sdk::ServiceBatch& batch) {
  const lb::Account account(cluster);
  lb::Survey survey(account, *memory_, context, lb::CandidatesOf(request));
  batch.ForEach([&](sdk::ClaimedService& each) {
    const lb::Job job{each.context(), survey, each.spec().service(),
                      each.spec().only_backends_changed()};
    return lb::EnsureService(job, each.response());
  });
  return absl::OkStatus();
}

absl::Status LoadBalancers::Get(const Cluster& cluster, sdk::CallContext& context,
                                const pb::GetLoadBalancerRequest& request,
                                pb::GetLoadBalancerResponse& response) {
  const lb::Account account(cluster);
  if (lb::IsServedElsewhere(request.service(), account.settings.serve_external)) {
    return absl::OkStatus();
  }
  const std::string name = sdk::DefaultLoadBalancerName(request.service());
  const auto report = [&](const auto& found) {
    if (!found.ok() || !found->has_value()) return found.status();
    response.set_exists(true);
    lb::SetHostname(found->value().dns_name, response);
    return absl::OkStatus();
  };
  HAWSER_RETURN_IF_ERROR(report(account.v2.Find(context, name)));
  return response.exists() ? absl::OkStatus() : report(account.classic.Find(context, name));
}

absl::Status LoadBalancers::Delete(const Cluster& cluster, sdk::CallContext& context,
                                   const pb::DeleteLoadBalancerRequest& request) {
  const lb::Account account(cluster);
  const pb::Service& service = request.service();
  if (lb::IsServedElsewhere(service, account.settings.serve_external)) return absl::OkStatus();
  const lb::CommonSpec spec =
      lb::ParseForDeletion(service, account.settings, context.cluster_name());
  lb::Survey survey(account, *memory_, context, {});
  absl::Status status = lb::DeleteService({context, survey, service}, spec);
  if (context.dry_run()) return status;

  if (status.ok()) memory_->ForgetBalancer(spec.names.balancer);
  // A pending result raises no Warning of its own, and this wait may be for ever.
  if (sdk::IsPending(status) &&
      memory_->TimeSpentDeleting(spec.names.balancer) > lb::kUsualDeletionTime) {
    context.AddWarning(lb::kDeletionDelayed,
                       absl::StrCat(status.message(), "; look in AWS for a network interface, ",
                                    "rule or listener that refers to it"));
  }
  return status;
}

}  // namespace hawser::aws
