#include "plugins/local/inventory.h"

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"

#include "hawser/base/text.h"
#include "plugins/local/inventory_words.h"

namespace hawser::local {
namespace {

template <typename Words, typename Enum>
absl::string_view WordFor(const Words& words, Enum value) {
  for (const auto& word : words) {
    if (word.value == value) return word.text;
  }
  return "";
}

void AppendMachine(const Machine& machine, std::string& out) {
  absl::StrAppend(&out, "  - name: ", Quoted(machine.name), "\n    id: ", Quoted(machine.id),
                  "\n    state: ", WordFor(kStateWords, machine.state), "\n");
  const auto optional = [&](absl::string_view key, const std::string& value) {
    if (!value.empty()) absl::StrAppend(&out, "    ", key, ": ", Quoted(value), "\n");
  };
  optional("type", machine.type);
  optional("region", machine.region);
  optional("zone", machine.zone);
  if (!machine.labels.empty()) out += "    labels:\n";
  for (const auto& [key, value] : machine.labels) {
    absl::StrAppend(&out, "      ", Quoted(key), ": ", Quoted(value), "\n");
  }
  if (!machine.addresses.empty()) out += "    addresses:\n";
  for (const auto& [type, address] : machine.addresses) {
    absl::StrAppend(&out, "      - {type: ", WordFor(kAddressTypeWords, type),
                    ", address: ", Quoted(address), "}\n");
  }
  if (!machine.pod_cidrs.empty()) out += "    podCIDRs:\n";
  for (const Cidr& cidr : machine.pod_cidrs) {
    absl::StrAppend(&out, "      - ", Quoted(cidr.ToString()), "\n");
  }
}

void AppendVolumes(const Inventory& inventory, std::string& out) {
  absl::StrAppend(&out, "volumes:\n  csiDriver: ", Quoted(inventory.csi_driver),
                  "\n  disks:", inventory.disks.empty() ? " []\n" : "\n");
  const auto quoted = [](std::string* text, const std::string& zone) { *text += Quoted(zone); };
  for (const auto& [id, disk] : inventory.disks) {
    absl::StrAppend(&out, "    - {id: ", Quoted(id), ", region: ", Quoted(disk.region),
                    ", zones: [", absl::StrJoin(disk.zones, ", ", quoted), "]}\n");
  }
}

}  // namespace

bool Inventory::Manages(absl::string_view provider_id) const {
  return provider_id.empty() || absl::StartsWith(provider_id, provider_id_prefix);
}

const Machine* Inventory::Find(absl::string_view node_name, absl::string_view provider_id) const {
  if (!Manages(provider_id)) return nullptr;
  const auto& index = provider_id.empty() ? index_by_name : index_by_id;
  const auto found =
      index.find(provider_id.empty() ? node_name : provider_id.substr(provider_id_prefix.size()));
  return found == index.end() ? nullptr : &machines[found->second];
}

void Inventory::Describe(const pb::Node& node, pb::Instance& instance) const {
  instance.set_node_name(node.name());
  const Machine* machine = Find(node.name(), node.provider_id());
  if (machine == nullptr) {
    instance.set_state(Manages(node.provider_id()) ? pb::INSTANCE_STATE_NOT_FOUND
                                                   : pb::INSTANCE_STATE_NOT_MANAGED);
    return;
  }
  instance.set_state(machine->state);
  instance.set_provider_id(provider_id_prefix + machine->id);
  instance.set_instance_type(machine->type);
  instance.set_region(machine->region);
  instance.set_zone(machine->zone);
  for (const auto& [key, value] : machine->labels) (*instance.mutable_labels())[key] = value;
  for (const auto& [type, address] : machine->addresses) {
    pb::NodeAddress& entry = *instance.add_addresses();
    entry.set_type(type);
    entry.set_address(address);
  }
  for (const Cidr& cidr : machine->pod_cidrs) instance.add_pod_cidrs(cidr.ToString());
}

absl::Status Inventory::Locate(const pb::Volume& volume,
                               pb::GetVolumeLabelsResponse& response) const {
  if (csi_driver.empty() || volume.source() != "csi" || volume.csi_driver() != csi_driver) {
    return sdk::ImplementedElsewhere("the volume is not of the inventory's csiDriver");
  }
  if (volume.id().empty()) return absl::InvalidArgumentError("the volume has no handle");
  const auto found = disks.find(volume.id());
  if (found == disks.end()) {
    return absl::NotFoundError(
        absl::StrCat("the inventory has no disk ", QuotedExcerpt(volume.id())));
  }
  response.set_region(found->second.region);
  for (const std::string& zone : found->second.zones) response.add_zones(zone);
  return absl::OkStatus();
}

std::string FormatInventory(const Inventory& inventory) {
  std::string out = absl::StrCat("providerIDPrefix: ", Quoted(inventory.provider_id_prefix),
                                 "\nlatency: ", absl::FormatDuration(inventory.latency),
                                 "\nstateFile: ", Quoted(inventory.state_file), "\n");
  if (inventory.address_pool.has_value()) {
    absl::StrAppend(&out, "loadBalancer:\n  addressPool: ", inventory.address_pool->ToString(),
                    "\n");
  }
  if (!inventory.csi_driver.empty()) AppendVolumes(inventory, out);
  absl::StrAppend(&out, "routes: ", inventory.routes ? "true" : "false",
                  "\ninstances:", inventory.machines.empty() ? " []\n" : "\n");
  for (const Machine& machine : inventory.machines) AppendMachine(machine, out);
  return out;
}

}  // namespace hawser::local
