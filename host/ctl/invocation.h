// hawserctl's command line: a command, its own flags, and the host's. Nothing here opens a file.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"

#include "host/ctl/console.h"
#include "host/options/options.h"

namespace hawser::host::ctl {

struct CommandHelp {
  absl::string_view name;
  absl::string_view arguments;
  size_t most_arguments;
  absl::string_view summary;
};

inline constexpr std::array<CommandHelp, 6> kCommands = {{
    {"plan", "[-f FILE]", 0, "Show what Hawser would change, and change nothing"},
    {"status", "[--watch]", 0, "Show the leader, the plugins, and what is waiting or failing"},
    {"doctor", "", 0, "Look for mistakes in the set-up, and say how to fix them"},
    {"explain", "[PLUGIN] [WORD]", 2, "List the Service annotations that the plugins read"},
    {"bundle", "[FILE]", 1, "Save status, metrics, Events and settings, without secrets"},
    {"completion", "bash|zsh|fish", 1, "Print a shell completion script"},
}};

// What one hawserctl runs in the host's container to read a path of the host's HTTPS endpoint.
inline constexpr absl::string_view kFetchCommand = "__fetch";

struct Invocation {
  // Set by --help and --version. The rest is then unchecked.
  std::optional<std::string> print_and_exit;

  std::string command;
  std::vector<std::string> arguments;

  bool json = false;
  Colour colour = Colour::kAuto;
  absl::Duration timeout = absl::Minutes(10);
  absl::Duration plugin_wait = absl::Seconds(10);
  std::vector<std::string> files;
  bool exit_zero = false;
  bool watch = false;
  std::string host_user;

  std::string context;
  std::string ns;  // Of the host's Pod.
  std::string pod;
  std::string host_pid;
  std::string host_url;
  std::string host_ca_file;

  Options host;

  [[nodiscard]] bool names_plugins() const {
    return !host.providers.cloud_provider.empty() || !host.providers.plugins.empty();
  }
};

// Neither list has the program's name. `host_args` are those of a running host, which `args` add
// to or override.
absl::StatusOr<Invocation> ParseInvocation(const std::vector<std::string>& args,
                                           const std::vector<std::string>& host_args = {});

// `args`, less the flags that mean something only on this machine.
std::vector<std::string> PortableArguments(const std::vector<std::string>& args);

// Such as "--watch": hawserctl's own, then the host's.
std::vector<std::string> FlagNames();

}  // namespace hawser::host::ctl
