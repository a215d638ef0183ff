// A Node's providerID, as each cloud reads it, and Google Cloud's links.

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"
#include "absl/strings/strip.h"

#include "plugins/alibaba/api/cluster.h"
#include "plugins/aws/api/instances.h"
#include "plugins/azure/instances/machine.h"
#include "plugins/gcp/instances/lookup.h"
#include "plugins/openstack/api/names.h"
#include "plugins/tencent/api/cluster.h"
#include "test/fuzz/targets/require.h"
#include "test/fuzz/targets/targets.h"

namespace hawser::fuzz {

absl::Status FuzzProviderIds(absl::string_view input) {
  const std::string id = ToValidUtf8(absl::StripSuffix(input, "\n"));
  // The instance that each cloud would be asked about.
  std::vector<std::string> instances = {alibaba::ProviderId::Parse(id).instance,
                                        aws::InstanceIdOf(id).value_or(""), openstack::ServerOf(id),
                                        tencent::InstanceIdOf(id).value_or("")};
  if (const auto machine = azure::MachineId::FromProviderId(id)) {
    const std::string written = machine->ToString();
    const auto again = azure::MachineId::FromResourceId(written);
    Require(again.has_value() && again->ToString() == written, "an id reads back the same", id);
    instances.push_back(machine->name);
  }
  if (const auto link = gcp::ParseProviderId(id); link.ok()) {
    Require(gcp::Link::Parse(link->Reference()) == *link, "a link reads back the same", id);
    instances.push_back(link->name);
  }
  if (const auto link = gcp::Link::Parse(id, "project")) instances.push_back(link->name);

  std::erase(instances, "");
  for (const std::string& instance : instances) {
    Require(absl::StrContains(absl::AsciiStrToLower(id), absl::AsciiStrToLower(instance)) &&
                !absl::StrContains(instance, '/') && instance != "." && instance != "..",
            "an instance is named by one segment of its id", id);
  }
  return instances.empty() ? absl::InvalidArgumentError("no cloud reads it") : absl::OkStatus();
}

}  // namespace hawser::fuzz
