#pragma once

#include <filesystem>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

#include "host/kube/config/config.h"

namespace hawser::kube {

// Reads the current context of a kubeconfig, and the files that it names. Relative paths start at
// `folder`. `master`, unless empty, replaces the server.
absl::StatusOr<Config> ParseKubeconfig(absl::string_view text, const std::filesystem::path& folder,
                                       const std::string& master);

// Checks a server's address and gives it its normal form. With no scheme it is https if `secure`.
absl::StatusOr<std::string> ParseServer(absl::string_view text, bool secure);

}  // namespace hawser::kube
