#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"

namespace hawser::host::ctl {

// A host that runs on this machine or in this container.
struct HostProcess {
  std::vector<std::string> args;  // Without the program's name.
  std::string child_socket;       // Of the plugin that it has started, if any.
};

// `pid` is a number, or "any" for the only host that there is. Empty means process 1, and gives no
// error if that is not a host.
absl::StatusOr<std::optional<HostProcess>> FindHostProcess(
    const std::string& pid, const std::filesystem::path& proc = "/proc");

}  // namespace hawser::host::ctl
