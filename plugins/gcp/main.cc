#include "hawser/cloud/environment.h"
#include "hawser/server/plugin_main.h"
#include "plugins/gcp/plugin.h"

int main(int argc, char** argv) {
  hawser::gcp::Flags flags;
  return hawser::sdk::PluginMain(argc, argv,
                                 {.name = "gcp",
                                  .summary = "Hawser's plugin for Google Cloud.",
                                  .add_flags = [&](hawser::FlagSet& set) { flags.AddTo(set); },
                                  .create =
                                      [&](const hawser::sdk::PluginOptions& options) {
                                        return hawser::gcp::CreatePlugin(
                                            options, flags,
                                            hawser::cloud::Environment::OfProcess());
                                      }});
}
