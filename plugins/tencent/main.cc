#include "hawser/cloud/environment.h"
#include "hawser/server/plugin_main.h"
#include "plugins/tencent/plugin.h"

int main(int argc, char** argv) {
  return hawser::sdk::PluginMain(argc, argv,
                                 {.name = "tencent",
                                  .summary = "Hawser's plugin for Tencent Cloud.",
                                  .create = [](const hawser::sdk::PluginOptions& options) {
                                    return hawser::tencent::CreatePlugin(
                                        options, hawser::cloud::Environment::OfProcess());
                                  }});
}
