#include "hawser/base/flags.h"
#include "hawser/cloud/environment.h"
#include "hawser/server/plugin_main.h"
#include "plugins/aws/plugin.h"

namespace {

// cloud-provider-aws's own flags are all for its tagging controller.
void RefuseTaggingFlags(hawser::FlagSet& flags) {
  const auto refuse = [](absl::string_view /*value*/) {
    return absl::InvalidArgumentError(
        "the tagging controller is not implemented; tag instances in their launch template");
  };
  for (const char* name :
       {"tags", "resources", "tagging-controller-rate-limit", "tagging-controller-burst-limit",
        "tagging-controller-concurrent-node-syncs", "tagging-controller-enable-batching"}) {
    flags.AddCustom(name, refuse, "Refused: there is no tagging controller.").Implicit("set");
  }
}

}  // namespace

int main(int argc, char** argv) {
  return hawser::sdk::PluginMain(argc, argv,
                                 {.name = "aws",
                                  .summary = "Hawser's plugin for Amazon Web Services.",
                                  .add_flags = RefuseTaggingFlags,
                                  .create = [](const hawser::sdk::PluginOptions& options) {
                                    return hawser::aws::CreatePlugin(
                                        options, hawser::cloud::Environment::OfProcess());
                                  }});
}
