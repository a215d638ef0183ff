#include "host/controllers/node/plan.h"

#include <algorithm>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

#include "hawser/base/status.h"
#include "host/controllers/node/addresses.h"
#include "host/kube/model/names.h"
#include "host/kube/model/syntax.h"
#include "host/providers/convert.h"
#include "host/providers/description.h"

namespace hawser::host {
namespace {

struct TopologyLabel {
  absl::string_view what;
  absl::string_view beta;
  absl::string_view stable;
  const std::string& (pb::Instance::*value)() const;
};

constexpr TopologyLabel kTopologyLabels[] = {
    {"instance type", "beta.kubernetes.io/instance-type", "node.kubernetes.io/instance-type",
     &pb::Instance::instance_type},
    {"zone", kube::kBetaZoneLabel, kube::kZoneLabel, &pb::Instance::zone},
    {"region", kube::kBetaRegionLabel, kube::kRegionLabel, &pb::Instance::region},
};

constexpr size_t kMaxExtraLabels = 200;

// Kubernetes' own namespaces, and ours.
bool IsReserved(absl::string_view key) {
  const std::string dotted = absl::StrCat(".", key);
  return absl::StrContains(dotted, ".kubernetes.io/") || absl::StrContains(dotted, ".k8s.io/") ||
         absl::StartsWith(key, kube::kHawserPrefix);
}

// A providerID can never be changed, so a wrong one could be cured only by deleting the Node.
absl::Status CheckProviderId(const std::string& id, const pb::DescribeResponse& description) {
  if (id.empty()) return absl::InvalidArgumentError("neither the Node nor it has a providerID");
  if (id.size() > 1024 || std::any_of(id.begin(), id.end(), absl::ascii_iscntrl) ||
      !MatchesProviderId(description, id)) {
    return absl::InvalidArgumentError(absl::StrCat("the providerID \"", id.substr(0, 200),
                                                   "\" is not of a form that it declares"));
  }
  return absl::OkStatus();
}

absl::Status ReadLabels(const pb::Instance& answer, const kube::Node& node, bool omit_beta_labels,
                        Instance& instance) {
  for (const TopologyLabel& label : kTopologyLabels) {
    const std::string& value = (answer.*label.value)();
    if (value.empty()) continue;
    if (!kube::IsLabelValue(value)) {
      return absl::InvalidArgumentError(absl::StrCat(
          "the ", label.what, " \"", value.substr(0, 200), "\" is not a valid label value"));
    }
    instance.topology_labels.emplace(label.stable, value);
    // A beta label that is there is kept current, or it would be copied back over the other.
    if (!omit_beta_labels || node.labels.Find(label.beta).has_value()) {
      instance.topology_labels.emplace(label.beta, value);
    }
  }
  if (answer.labels().size() > kMaxExtraLabels) {
    return absl::InvalidArgumentError(absl::StrCat("more than ", kMaxExtraLabels, " labels"));
  }
  for (const auto& entry : answer.labels()) {
    if (IsReserved(entry.first)) continue;
    if (kube::IsQualifiedName(entry.first) && kube::IsLabelValue(entry.second)) {
      instance.extra_labels.emplace(entry.first, entry.second);
    } else {
      instance.invalid_labels.push_back(entry.first.substr(0, 300));
    }
  }
  std::sort(instance.invalid_labels.begin(), instance.invalid_labels.end());
  return absl::OkStatus();
}

void SetOwnerLabel(const kube::Node& node, const std::string& owner_label, Patch& patch) {
  if (!owner_label.empty() && node.labels.Get(kube::kProviderKey).empty()) {
    patch.SetLabel(node.labels, kube::kProviderKey, owner_label);
  }
}

}  // namespace

absl::StatusOr<Instance> ReadInstance(const pb::Instance& answer,
                                      const pb::DescribeResponse& description,
                                      const kube::Node& node, bool omit_beta_labels) {
  Instance instance{.provider_id = answer.provider_id()};
  if (node.provider_id.empty() && (kube::IsUninitialized(node) || !answer.provider_id().empty())) {
    HAWSER_RETURN_IF_ERROR(CheckProviderId(answer.provider_id(), description));
  }
  HAWSER_ASSIGN_OR_RETURN(instance.addresses, AddressesFromProto(answer));
  HAWSER_RETURN_IF_ERROR(ReadLabels(answer, node, omit_beta_labels, instance));
  return instance;
}

absl::StatusOr<Patch> PlanAddresses(const kube::Node& node, const Instance& instance) {
  HAWSER_ASSIGN_OR_RETURN(const auto addresses, WantedAddresses(node, instance.addresses));
  Patch patch(kube::Subresource::kStatus);
  patch.SetAddresses(node, addresses);
  return patch;
}

absl::StatusOr<Patch> PlanInitialization(const kube::Node& node, const Instance& instance,
                                         const std::string& owner_label) {
  HAWSER_ASSIGN_OR_RETURN(const Patch addresses, PlanAddresses(node, instance));
  if (!addresses.empty()) {
    return absl::AbortedError("the Node's addresses changed before its taint could be lifted");
  }
  Patch patch = PlanRelease(node);
  if (node.provider_id.empty()) {
    if (instance.provider_id.empty()) {
      return absl::InvalidArgumentError("neither the Node nor the plugin has a providerID");
    }
    patch.SetProviderId(instance.provider_id);
  }
  for (const auto& [key, value] : instance.topology_labels) patch.SetLabel(node.labels, key, value);
  for (const auto& [key, value] : instance.extra_labels) {
    if (!node.labels.Find(key).has_value()) patch.SetLabel(node.labels, key, value);
  }
  SetOwnerLabel(node, owner_label, patch);
  return patch;
}

Patch PlanLabelRefresh(const kube::Node& node, const Instance& instance) {
  Patch patch(kube::Subresource::kNone);
  for (const auto* labels : {&instance.topology_labels, &instance.extra_labels}) {
    for (const auto& [key, value] : *labels) patch.SetLabel(node.labels, key, value);
  }
  return patch;
}

Patch PlanLabelUpkeep(const kube::Node& node, const std::string& owner_label) {
  Patch patch(kube::Subresource::kNone);
  for (const TopologyLabel& label : kTopologyLabels) {
    if (const auto value = node.labels.Find(label.beta)) {
      patch.SetLabel(node.labels, label.stable, value);
    }
  }
  SetOwnerLabel(node, owner_label, patch);
  return patch;
}

Patch PlanRelease(const kube::Node& node) {
  std::vector<kube::Taint> taints = node.taints;
  std::erase_if(taints,
                [](const kube::Taint& taint) { return taint.key == kube::kUninitializedTaint; });
  Patch patch(kube::Subresource::kNone);
  patch.SetTaints(node, taints);
  return patch;
}

}  // namespace hawser::host
