// The steps behind ParseOptions(): the table of flags, then the checks across them.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "absl/status/status.h"

#include "hawser/base/flags.h"
#include "host/options/options.h"

namespace hawser::host {

// A mask size of zero is unset, as it is upstream.
struct AllocatorFlags {
  std::optional<bool> allocate;
  std::string type = "RangeAllocator";
  int mask_size = 0;
  int mask_size_ipv4 = 0;
  int mask_size_ipv6 = 0;
  std::string service_range;
};

// What the flags write to: the options, and values that need more work before they are options.
struct CommandLine {
  Options options;

  std::vector<std::string> controllers = {"*"};
  std::vector<std::string> feature_gates;  // The names.
  std::string cluster_cidr;
  AllocatorFlags allocator;
  std::string resource_lock = "leases";
  bool leader_migration = false;
  std::string tls_min_version;
  bool help = false;
  enum class Version : uint8_t { kNo, kShort, kRaw } version = Version::kNo;
};

// Every flag of the host.
void DefineFlags(FlagSet& flags, CommandLine* line);

// Reads none, one CIDR, or one of each family. The error names `flag`.
absl::StatusOr<std::vector<Cidr>> ReadCidrPair(absl::string_view flag, absl::string_view text);

// Fills `options.allocator`, all but `if_predecessor_did`, once the cluster CIDRs are read.
void ReadAllocatorFlags(const AllocatorFlags& flags, ControllerOptions& options);

// Completes `line.options`, warnings included. The error lists every mistake.
absl::Status CheckCommandLine(CommandLine& line);

}  // namespace hawser::host
