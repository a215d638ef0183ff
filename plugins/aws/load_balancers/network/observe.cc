#include "plugins/aws/load_balancers/network/observe.h"

#include <string>
#include <utility>
#include <vector>

#include "absl/algorithm/container.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

#include "hawser/base/status.h"
#include "plugins/aws/load_balancers/network/subnets.h"
#include "plugins/aws/load_balancers/plan/plan.h"
#include "plugins/aws/load_balancers/security_groups/diff.h"

namespace hawser::aws::lb {
namespace {

// The interfaces that hold the endpoints' addresses. EC2 does not find those of a delegated prefix
// that way, so for what is left the Pods' Nodes are read.
absl::StatusOr<PodPlacement> PlacePods(const Job& job) {
  StringSet addresses;
  for (const pb::Endpoint& endpoint : job.service.endpoints().items()) {
    if (!absl::StrContains(endpoint.address(), ':')) addresses.insert(endpoint.address());
  }
  PodPlacement placement;
  auto interfaces = job.survey.account().ec2.InterfacesHolding(job.context, addresses);
  if (absl::IsPermissionDenied(interfaces.status())) {
    job.Warn(PermissionMissing("ec2:DescribeNetworkInterfaces",
                               "a Pod's security group is taken from its Node's instance"));
  } else {
    HAWSER_ASSIGN_OR_RETURN(placement.interfaces, std::move(interfaces));
  }
  for (const Interface& interface : placement.interfaces) {
    for (const std::string& address : interface.addresses) addresses.erase(address);
  }
  StringSet hosts;
  for (const pb::Endpoint& endpoint : job.service.endpoints().items()) {
    if (addresses.contains(endpoint.address())) hosts.insert(endpoint.node_name());
  }
  if (hosts.empty()) return placement;
  HAWSER_ASSIGN_OR_RETURN(const auto machines, job.survey.NodeMachines(job.only_backends));
  for (const auto& [node, id] : job.survey.candidates()) {
    const auto machine = machines->find(id);
    if (hosts.contains(node->name()) && machine != machines->end()) {
      placement.nodes.emplace(node->name(), machine->second);
    }
  }
  return placement;
}

absl::StatusOr<Backends> ObservePods(const Job& job, const CommonSpec& spec,
                                     const Surroundings& around) {
  if (!job.service.has_endpoints()) {
    return absl::UnavailableError("the host has not sent the Service's endpoints");
  }
  PodPlacement placement;
  if (spec.edit_node_groups) {
    HAWSER_ASSIGN_OR_RETURN(placement, PlacePods(job));
  }
  return SelectPods(job.service.endpoints(), *around.subnets, placement, *around.groups);
}

absl::StatusOr<Backends> ObserveInstances(const Job& job, const CommonSpec& spec,
                                          const Surroundings& around) {
  HAWSER_ASSIGN_OR_RETURN(const auto machines, job.survey.NodeMachines(job.only_backends));
  return SelectInstances(job.survey.candidates(), spec.node_labels, *machines, *around.groups);
}

absl::StatusOr<std::vector<std::string>> Discover(const Job& job, bool internal) {
  HAWSER_ASSIGN_OR_RETURN(const auto topology, job.survey.VpcTopology());
  return DiscoverSubnets(*topology, internal);
}

}  // namespace

absl::StatusOr<Surroundings> ObserveSurroundings(const Job& job, const CommonSpec& spec,
                                                 SurroundingsWanted wanted) {
  Surroundings around{.vpc_id = job.survey.account().settings.vpc_id};
  HAWSER_ASSIGN_OR_RETURN(around.subnets, job.survey.Subnets());
  if (wanted.subnets && spec.subnets.empty()) {
    around.chosen_subnets = Discover(job, spec.internal);
  } else if (wanted.subnets) {
    around.chosen_subnets = ResolveSubnets(*around.subnets, spec.subnets);
    HAWSER_RETURN_IF_ERROR(
        Annotate(around.chosen_subnets.status(),
                 "annotation service.beta.kubernetes.io/aws-load-balancer-subnets"));
  }
  HAWSER_ASSIGN_OR_RETURN(around.groups, job.survey.Groups());
  HAWSER_ASSIGN_OR_RETURN(around.backends, wanted.ip_targets ? ObservePods(job, spec, around)
                                                             : ObserveInstances(job, spec, around));
  if (!spec.edit_node_groups) {
    std::erase_if(around.backends.notices,
                  [](const Notice& notice) { return notice.reason == kAmbiguousSecurityGroup; });
  }
  return around;
}

absl::Status ObserveFormerGroup(const Job& job, const CommonSpec& spec, const std::string& name,
                                Surroundings& around) {
  if (const SecurityGroup* group = DisposableGroup(spec, *around.groups, name)) {
    HAWSER_ASSIGN_OR_RETURN(around.managed_group_borrowed,
                            IsGroupUsedElsewhere(job, group->id, spec.names.balancer));
  }
  return absl::OkStatus();
}

absl::StatusOr<bool> IsGroupUsedElsewhere(const Job& job, const std::string& group_id,
                                          const std::string& balancer) {
  const Account& account = job.survey.account();
  const auto uses = [&](const auto& other) {
    return other.name != balancer && other.groups.contains(group_id);
  };
  HAWSER_ASSIGN_OR_RETURN(const auto classics, account.classic.List(job.context));
  if (absl::c_any_of(classics, uses)) return true;
  HAWSER_ASSIGN_OR_RETURN(const auto others, account.v2.List(job.context));
  if (absl::c_any_of(others, uses)) return true;
  return account.ec2.AnyInstanceHas(job.context, group_id);
}

absl::Status KindCannotChange(const CommonSpec& spec, absl::string_view present) {
  return absl::InvalidArgumentError(absl::StrCat(
      "load balancer ", spec.names.balancer, " is of type ", present, ", and cannot become ",
      TypeName(spec.kind),
      "; restore the annotation service.beta.kubernetes.io/aws-load-balancer-type, or recreate the "
      "Service"));
}

}  // namespace hawser::aws::lb
