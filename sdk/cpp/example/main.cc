// A plugin that initialises Nodes from a list of machines, such as machines.yaml.

#include <map>
#include <memory>
#include <string>
#include <utility>

#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"

#include "hawser/base/files.h"
#include "hawser/base/ip.h"
#include "hawser/base/status.h"
#include "hawser/base/yaml.h"
#include "hawser/server/plugin_main.h"

namespace {

namespace pb = hawser::pb;
namespace sdk = hawser::sdk;

constexpr absl::string_view kPrefix = "example://";

struct Machine {
  std::string address;
  std::string zone;
};
using Machines = std::map<std::string, Machine>;

class Example final : public sdk::Plugin {
 public:
  explicit Example(Machines machines) : machines_(std::move(machines)) {}

  std::string EffectiveSettings() const override {
    return absl::StrCat("machines: ", machines_.size());
  }

  absl::Status Describe(const pb::DescribeRequest& /*request*/,
                        pb::DescribeResponse& response) override {
    response.set_name("example");
    response.add_provider_id_prefixes(std::string(kPrefix));
    response.mutable_capabilities()->set_instances(true);
    return absl::OkStatus();
  }

  absl::Status GetInstance(sdk::CallContext& /*context*/,
                           const pb::GetInstancesRequest& /*request*/, const pb::Node& node,
                           pb::Instance& instance) override {
    absl::string_view name = node.provider_id();
    if (name.empty()) {
      name = node.name();
    } else if (!absl::ConsumePrefix(&name, kPrefix)) {
      instance.set_state(pb::INSTANCE_STATE_NOT_MANAGED);
      return absl::OkStatus();
    }
    const auto found = machines_.find(std::string(name));
    if (found == machines_.end()) {
      // The host may delete the Node on this answer. If a query fails, return its error instead.
      instance.set_state(pb::INSTANCE_STATE_NOT_FOUND);
      return absl::OkStatus();
    }
    instance.set_state(pb::INSTANCE_STATE_RUNNING);
    instance.set_provider_id(absl::StrCat(kPrefix, name));
    instance.set_zone(found->second.zone);
    pb::NodeAddress& address = *instance.add_addresses();
    address.set_type(pb::NODE_ADDRESS_TYPE_INTERNAL_IP);
    address.set_address(found->second.address);
    return absl::OkStatus();
  }

 private:
  const Machines machines_;
};

absl::StatusOr<Machine> ParseMachine(const hawser::YamlNode& entry) {
  const hawser::YamlNode* const address = entry.Find("address");
  const hawser::YamlNode* const zone = entry.Find("zone");
  if (address == nullptr || zone == nullptr) {
    return absl::InvalidArgumentError("it needs an address and a zone");
  }
  Machine machine;
  HAWSER_ASSIGN_OR_RETURN(machine.zone, zone->AsString());
  HAWSER_ASSIGN_OR_RETURN(machine.address, address->AsString());
  HAWSER_RETURN_IF_ERROR(hawser::IpAddress::Parse(machine.address).status());
  return machine;
}

absl::StatusOr<Machines> ParseMachines(const std::string& text) {
  HAWSER_ASSIGN_OR_RETURN(const hawser::YamlNode root, hawser::ParseYaml(text));
  const hawser::YamlNode* const entries = root.Find("machines");
  // A file that was cut short must not read as "every machine is gone".
  if (entries == nullptr || entries->kind != hawser::YamlNode::Kind::kMap) {
    return absl::InvalidArgumentError("machines must be a map, by Node name");
  }
  Machines machines;
  for (const hawser::YamlNode& entry : entries->items) {
    absl::StatusOr<Machine> machine = ParseMachine(entry);
    HAWSER_RETURN_IF_ERROR(hawser::Annotate(machine.status(), absl::StrCat("machine ", entry.key)));
    machines.emplace(entry.key, *std::move(machine));
  }
  return machines;
}

absl::StatusOr<std::unique_ptr<sdk::Plugin>> Create(const sdk::PluginOptions& options) {
  if (options.cloud_config.empty()) return absl::InvalidArgumentError("--cloud-config is required");
  HAWSER_ASSIGN_OR_RETURN(const std::string text, hawser::ReadConfigFile(options.cloud_config));
  absl::StatusOr<Machines> machines = ParseMachines(text);
  HAWSER_RETURN_IF_ERROR(hawser::Annotate(machines.status(), options.cloud_config));
  return std::make_unique<Example>(*std::move(machines));
}

}  // namespace

int main(int argc, char** argv) {
  return sdk::PluginMain(
      argc, argv, {.name = "example", .summary = "An example Hawser plugin.", .create = &Create});
}
