// The steps behind ParseOptions(): the table of flags, then the checks across them.
#pragma once

#include <string>
#include <vector>

#include "absl/status/status.h"

#include "hawser/base/flags.h"
#include "host/options/options.h"

namespace hawser::host {

// What the flags write to: the options, and values that need more work before they are options.
struct CommandLine {
  Options options;

  std::vector<std::string> controllers = {"*"};
  std::vector<std::string> feature_gates;  // The names.
  std::string cluster_cidr;
  std::string resource_lock = "leases";
  bool leader_migration = false;
  std::string tls_min_version;
  bool help = false;
  enum class Version : uint8_t { kNo, kShort, kRaw } version = Version::kNo;
};

// Every flag of the host.
void DefineFlags(FlagSet& flags, CommandLine* line);

// Completes `line.options`, warnings included. The error lists every mistake.
absl::Status CheckCommandLine(CommandLine& line);

}  // namespace hawser::host
