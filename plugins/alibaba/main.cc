#include "hawser/server/plugin_main.h"
#include "plugins/alibaba/plugin.h"

int main(int argc, char** argv) {
  hawser::alibaba::Flags flags;
  return hawser::sdk::PluginMain(argc, argv,
                                 {.name = "alibaba",
                                  .summary = "Hawser's plugin for Alibaba Cloud.",
                                  .add_flags = [&](hawser::FlagSet& set) { flags.AddTo(set); },
                                  .create =
                                      [&](const hawser::sdk::PluginOptions& options) {
                                        return hawser::alibaba::CreatePlugin(
                                            options.cloud_config, flags,
                                            hawser::cloud::Environment::OfProcess());
                                      }});
}
