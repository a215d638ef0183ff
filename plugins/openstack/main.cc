#include <string>
#include <vector>

#include "hawser/base/flags.h"
#include "hawser/server/plugin_main.h"
#include "plugins/openstack/plugin.h"

int main(int argc, char** argv) {
  std::vector<std::string> user_agents;
  const auto add_flags = [&](hawser::FlagSet& flags) {
    flags.AddArray("user-agent", &user_agents, "More text for the User-Agent header. Repeatable.");
  };
  const auto create = [&](const hawser::sdk::PluginOptions& options) {
    return hawser::openstack::CreatePlugin(options.cloud_config, user_agents);
  };
  return hawser::sdk::PluginMain(argc, argv,
                                 {.name = "openstack",
                                  .summary = "Hawser's plugin for OpenStack.",
                                  .add_flags = add_flags,
                                  .create = create});
}
