// A plugin's config in INI, YAML or JSON, with the variables and credential files that go with it.
// The first part is named for the cloud, or is "local" or "local-state".

#include "hawser/base/files.h"
#include "hawser/base/status.h"
#include "plugins/local/inventory.h"
#include "plugins/local/state.h"
#include "test/fuzz/targets/offline.h"
#include "test/fuzz/targets/plugins.h"
#include "test/fuzz/targets/require.h"
#include "test/fuzz/targets/targets.h"

namespace hawser::fuzz {
namespace {

absl::Status ReadInventory(absl::string_view bytes) {
  HAWSER_ASSIGN_OR_RETURN(const std::string text, NormalizeText(bytes));
  const absl::StatusOr<local::Inventory> inventory = local::ParseInventory(text);
  RequireOneLine(inventory.status());
  if (!inventory.ok()) return inventory.status();
  const std::string written = local::FormatInventory(*inventory);
  const absl::StatusOr<local::Inventory> again = local::ParseInventory(written);
  Require(again.ok() && local::FormatInventory(*again) == written,
          "an inventory reads back the same", written);
  return absl::OkStatus();
}

}  // namespace

absl::Status FuzzCloudConfig(absl::string_view input) {
  const Parts parts = SplitParts(input);
  const Offline offline(parts);
  const Part& config = parts.front();
  if (config.name == "local") return ReadInventory(config.text);
  if (config.name == "local-state") return local::DecodeState(config.text).status();

  const auto plugin = CreatePlugin(config.name);
  if (!plugin.ok()) return plugin.status();
  pb::DescribeResponse description;
  Require((*plugin)->Describe({}, description).ok(), "a plugin that starts describes itself");
  static_cast<void>((*plugin)->EffectiveSettings());
  return absl::OkStatus();
}

}  // namespace hawser::fuzz
