#include "plugins/local/inventory.h"

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"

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
}

std::string FormatInventory(const Inventory& inventory) {
  std::string out = absl::StrCat("providerIDPrefix: ", Quoted(inventory.provider_id_prefix),
                                 "\nlatency: ", absl::FormatDuration(inventory.latency),
                                 "\nstateFile: ", Quoted(inventory.state_file), "\n");
  if (inventory.address_pool.has_value()) {
    absl::StrAppend(&out, "loadBalancer:\n  addressPool: ", inventory.address_pool->ToString(),
                    "\n");
  }
  absl::StrAppend(&out, "routes: ", inventory.routes ? "true" : "false",
                  "\ninstances:", inventory.machines.empty() ? " []\n" : "\n");
  for (const Machine& machine : inventory.machines) AppendMachine(machine, out);
  return out;
}

}  // namespace hawser::local
