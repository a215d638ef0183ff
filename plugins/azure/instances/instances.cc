#include "plugins/azure/instances/instances.h"

#include <utility>

#include "absl/strings/str_cat.h"

#include "hawser/cloud/compare.h"
#include "hawser/cloud/node.h"
#include "hawser/server/parallel.h"

namespace hawser::azure {
namespace {

constexpr size_t kConcurrentLookups = 16;

absl::Status FillAddresses(Finder& finder, JsonView machine, pb::Instance& instance) {
  HAWSER_ASSIGN_OR_RETURN(const Json interface, finder.Interface(machine));
  const std::array configurations = {IpConfiguration(JsonView(interface), false),
                                     IpConfiguration(JsonView(interface), true)};
  for (const JsonView each : configurations) {
    cloud::AddAddress(instance, pb::NODE_ADDRESS_TYPE_INTERNAL_IP,
                      Property(each, "privateIPAddress").Text());
  }
  if (instance.addresses().empty()) {
    return absl::UnavailableError("the VM's primary network interface has no address yet");
  }
  cloud::AddAddress(instance, pb::NODE_ADDRESS_TYPE_HOSTNAME, instance.node_name());
  for (const JsonView each : configurations) {
    HAWSER_ASSIGN_OR_RETURN(const std::string address, finder.PublicAddress(each));
    cloud::AddAddress(instance, pb::NODE_ADDRESS_TYPE_EXTERNAL_IP, address);
  }
  return absl::OkStatus();
}

std::string ZoneOf(JsonView machine, const pb::Node& node, const std::string& region) {
  if (const std::vector<std::string> zones = machine["zones"].Texts(); !zones.empty()) {
    return absl::StrCat(region, "-", zones.front());
  }
  // cloud-provider-azure gave plain VMs "0" whatever their fault domain, and volumes may name that.
  std::string label = cloud::ValueOf(node.labels(), "topology.kubernetes.io/zone");
  if (!label.empty()) return label;
  return absl::StrCat(
      Property(machine, "instanceView")["platformFaultDomain"].Integer().value_or(0));
}

// The Finder does not look in another subscription, and finds nothing. That leaves the Node to a
// second copy of the plugin, but could have it deleted once its kubelet is silent.
absl::Status CheckSubscription(const Config& config, const pb::Node& node) {
  const std::optional<MachineId> id = MachineId::FromProviderId(node.provider_id());
  if (!id.has_value() || Same(id->subscription, config.subscription) ||
      cloud::KubeletReports(node)) {
    return absl::OkStatus();
  }
  return absl::InvalidArgumentError(absl::StrCat(
      "the providerID names the subscription ", id->subscription, ", not ", config.subscription,
      "; check subscriptionId, or label the Node with the hawser/provider that serves it"));
}

absl::Status Answer(const Config& config, Finder& finder, const pb::Node& node, bool only_state,
                    pb::Instance& instance) {
  const std::string& provider_id = node.provider_id();
  if (IsUnmanaged(node) ||
      (!provider_id.empty() && !absl::StartsWith(provider_id, kProviderIdPrefix))) {
    instance.set_state(pb::INSTANCE_STATE_NOT_MANAGED);
    return absl::OkStatus();
  }
  HAWSER_RETURN_IF_ERROR(CheckSubscription(config, node));
  HAWSER_ASSIGN_OR_RETURN(const Json found, finder.Machine(node));
  const JsonView machine(found);
  if (found.is_null() || InState(machine, "Deleting")) {
    const absl::Duration wait =
        absl::FromUnixSeconds(node.created_at().seconds()) + config.not_found_grace - absl::Now();
    if (config.not_found_grace > absl::ZeroDuration() && wait > absl::ZeroDuration()) {
      return sdk::Pending("the VM, within nodeInstanceNotFoundGracePeriodInSeconds",
                          std::min(wait, absl::Seconds(5)));
    }
    instance.set_state(pb::INSTANCE_STATE_NOT_FOUND);
    return absl::OkStatus();
  }
  const std::string power = PowerState(machine);
  const bool stopped = InState(machine, "Succeeded") &&
                       (power == "stopped" || power == "deallocated" || power == "deallocating");
  instance.set_state(stopped ? pb::INSTANCE_STATE_STOPPED : pb::INSTANCE_STATE_RUNNING);
  if (only_state) return absl::OkStatus();

  const std::optional<MachineId> id = MachineId::FromResourceId(IdOf(machine));
  if (!id.has_value()) return absl::UnavailableError("Azure gave the VM an id of an unknown form");
  instance.set_provider_id(provider_id.empty() ? absl::StrCat(kProviderIdPrefix, id->ToString())
                                               : provider_id);
  instance.set_instance_type(id->scale_set.empty()
                                 ? Property(machine, "hardwareProfile")["vmSize"].Text()
                                 : NameOf(machine["sku"]));
  instance.set_region(RegionName(machine["location"].Text()));
  instance.set_zone(ZoneOf(machine, node, instance.region()));
  return FillAddresses(finder, machine, instance);
}

}  // namespace

void GetInstances(Listings& listings, const sdk::CallContext& context,
                  const pb::GetInstancesRequest& request, pb::GetInstancesResponse& response) {
  const bool check = request.purpose() == pb::PURPOSE_CHECK;
  Finder finder(listings, context, request.nodes_size(), /*current=*/check);
  std::vector<pb::Instance> instances(request.nodes_size());
  sdk::ParallelFor(instances.size(), kConcurrentLookups, [&](size_t index) {
    const pb::Node& node = request.nodes(static_cast<int>(index));
    pb::Instance answer;
    answer.set_node_name(node.name());
    const pb::Result result = context.RunItem({"node", node.name()}, [&](sdk::CallContext&) {
      return Answer(listings.arm().config(), finder, node, check, answer);
    });
    if (result.outcome() == pb::OUTCOME_DONE) instances[index] = std::move(answer);
    instances[index].set_node_name(node.name());
    *instances[index].mutable_result() = result;
  });
  for (pb::Instance& instance : instances) *response.add_instances() = std::move(instance);
}

}  // namespace hawser::azure
