// Where the API server is, and who we are to it.
#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"

#include "hawser/http/client.h"

namespace hawser::kube {

// A program that prints credentials.
struct ExecConfig {
  std::string api_version;
  std::string command;
  std::vector<std::string> args;
  std::vector<std::pair<std::string, std::string>> env;
  std::string install_hint;
  std::string info;  // The value of KUBERNETES_EXEC_INFO.
  absl::Duration timeout = absl::Seconds(30);
};

struct Config {
  std::string server;  // A URL, perhaps with a path, with no slash at its end.
  // The server's authority and our certificate. A file is followed as it changes.
  http::TlsOptions tls;
  http::ProxyOptions proxy;

  std::string token;
  std::string token_file;  // Wins over `token` once it has been read.
  std::string username;
  std::string password;
  std::optional<ExecConfig> exec;
  http::Headers impersonation;

  // A watch is renewed this often, and is dead once it has been silent for `watch_grace` longer.
  absl::Duration watch_period = absl::Seconds(30);
  absl::Duration watch_grace = absl::Seconds(15);

  // The same server, with nothing that says who we are.
  [[nodiscard]] Config Anonymous() const;
};

// Reads the settings that --kubeconfig and --master name; with neither, those of the Pod. An error
// is one line that names the file or flag. Nothing is sent and no program is run.
absl::StatusOr<Config> LoadConfig(const std::string& kubeconfig, const std::string& master = "");

inline constexpr const char* kServiceAccountFolder =
    "/var/run/secrets/kubernetes.io/serviceaccount";

// The Pod's settings. NotFound means that this process does not run in a Pod.
absl::StatusOr<Config> InClusterConfig(const std::string& folder = kServiceAccountFolder);

}  // namespace hawser::kube
