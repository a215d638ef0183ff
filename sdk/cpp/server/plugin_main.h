// A plugin's whole main():
//
//   int main(int argc, char** argv) {
//     return hawser::sdk::PluginMain(argc, argv, {.name = "example", .create = &Example::Create});
//   }
#pragma once

#include <functional>
#include <memory>
#include <string>

#include "absl/status/statusor.h"

#include "hawser/server/plugin.h"

namespace hawser {
class FlagSet;
}  // namespace hawser

namespace hawser::sdk {

struct PluginOptions {
  // --cloud-config as it was given: a file, a directory that holds one, or empty. Hand it to a
  // ConfigWatcher or to ReadConfigFile().
  std::string cloud_config;
};

struct PluginProgram {
  // The program is "hawser-" and this.
  std::string name;
  // One line for --help.
  std::string summary;
  // Optional: declares the plugin's own flags.
  std::function<void(FlagSet&)> add_flags;
  // Reads the config and builds the plugin. It also runs under --check-config, so it must not use
  // the network or write anything; that is for Plugin::Start().
  std::function<absl::StatusOr<std::unique_ptr<Plugin>>(const PluginOptions&)> create;
};

// Handles --socket, --cloud-config, --check-config, --version, --help and the logging flags, then
// serves until SIGTERM or SIGINT, and drains. Returns the exit code. Call it before any thread is
// started, so that all of them leave those signals alone.
int PluginMain(int argc, const char* const* argv, const PluginProgram& program);

}  // namespace hawser::sdk
