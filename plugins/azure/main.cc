#include "hawser/base/flags.h"
#include "hawser/server/plugin_main.h"
#include "plugins/azure/plugin.h"

namespace {

// cloud-provider-azure's own flags.
void AddPredecessorFlags(hawser::FlagSet& flags) {
  flags.AddIgnored<bool>("enable-dynamic-reloading", "the config is always reloaded");
  const auto refuse = [](absl::string_view /*value*/) {
    return absl::InvalidArgumentError(
        "a plugin reads no Secret itself; mount it, and name the file in --cloud-config");
  };
  for (const char* name :
       {"cloud-config-secret-name", "cloud-config-secret-namespace", "cloud-config-key"}) {
    flags.AddCustom(name, refuse, "Refused: mount the Secret, and use --cloud-config.");
  }
}

}  // namespace

int main(int argc, char** argv) {
  return hawser::sdk::PluginMain(argc, argv,
                                 {.name = "azure",
                                  .summary = "Hawser's plugin for Microsoft Azure.",
                                  .add_flags = AddPredecessorFlags,
                                  .create = hawser::azure::CreatePlugin});
}
