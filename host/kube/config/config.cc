#include "host/kube/config/config.h"

#include <cstdlib>
#include <filesystem>
#include <system_error>

#include "absl/strings/match.h"
#include "absl/strings/numbers.h"
#include "absl/strings/str_cat.h"

#include "hawser/base/files.h"
#include "hawser/base/log.h"
#include "hawser/base/status.h"
#include "hawser/base/variable.h"
#include "host/kube/config/kubeconfig.h"
#include "host/kube/config/secrets.h"

namespace hawser::kube {
namespace {

void ReadSeconds(const char* name, absl::Duration& duration) {
  const std::string text = EnvironmentVariable(name);
  if (text.empty()) return;
  if (int seconds = 0; absl::SimpleAtoi(text, &seconds) && seconds > 0) {
    duration = absl::Seconds(seconds);
  } else {
    LogWarning("Ignoring a variable that is not a positive number", {{"variable", name}});
  }
}

// client-go takes these for its HTTP/2 pings, which serve the same end.
Config WithWatchTimes(Config config) {
  ReadSeconds("HTTP2_READ_IDLE_TIMEOUT_SECONDS", config.watch_period);
  ReadSeconds("HTTP2_PING_TIMEOUT_SECONDS", config.watch_grace);
  return config;
}

absl::StatusOr<Config> ReadKubeconfig(const std::string& given, const std::string& master) {
  HAWSER_ASSIGN_OR_RETURN(const std::string path, ResolveConfigPath(given));
  HAWSER_ASSIGN_OR_RETURN(const std::string text, ReadConfigFile(path));
  std::error_code ignored;
  const absl::StatusOr<Config> config =
      ParseKubeconfig(text, std::filesystem::absolute(path, ignored).parent_path(), master);
  if (!config.ok()) return Annotate(config.status(), path);
  return WithWatchTimes(*config);
}

}  // namespace

Config Config::Anonymous() const {
  return {.server = server,
          .tls = {.ca_pem = tls.ca_pem,
                  .ca_file = tls.ca_file,
                  .server_name = tls.server_name,
                  .insecure = tls.insecure},
          .proxy = proxy,
          .watch_period = watch_period,
          .watch_grace = watch_grace};
}

absl::StatusOr<Config> LoadConfig(const std::string& kubeconfig, const std::string& master) {
  if (!master.empty()) {
    const absl::StatusOr<std::string> server = ParseServer(master, false);
    if (!server.ok()) return Annotate(server.status(), "--master");
    if (kubeconfig.empty()) return WithWatchTimes({.server = *server});
  }
  if (kubeconfig.empty()) return InClusterConfig();
  absl::StatusOr<Config> config = ReadKubeconfig(kubeconfig, master);
  if (config.ok()) return config;
  return absl::InvalidArgumentError(absl::StrCat("kubeconfig: ", config.status().message()));
}

absl::StatusOr<Config> InClusterConfig(const std::string& folder) {
  std::string host = EnvironmentVariable("KUBERNETES_SERVICE_HOST");
  const std::string port = EnvironmentVariable("KUBERNETES_SERVICE_PORT");
  if (host.empty() || port.empty()) {
    return absl::NotFoundError(
        "not in a Pod (KUBERNETES_SERVICE_HOST or KUBERNETES_SERVICE_PORT is not set): "
        "give --kubeconfig");
  }
  if (absl::StrContains(host, ':') && !absl::StartsWith(host, "[")) host = "[" + host + "]";
  const absl::StatusOr<std::string> server = ParseServer(absl::StrCat(host, ":", port), true);
  if (!server.ok()) {
    return Annotate(server.status(), "KUBERNETES_SERVICE_HOST and KUBERNETES_SERVICE_PORT");
  }
  Config config{.server = *server, .token_file = folder + "/token"};
  const absl::StatusOr<std::string> token = ReadTokenFile(config.token_file);
  if (!token.ok()) {
    return absl::FailedPreconditionError(
        absl::StrCat("the Pod's service account token: ", token.status().message()));
  }
  config.token = *token;

  const std::string ca_file = folder + "/ca.crt";
  const absl::StatusOr<std::string> ca = ReadSecretFile(ca_file);
  const absl::Status usable = ca.ok() ? Annotate(CheckCertificate(*ca), ca_file) : ca.status();
  if (usable.ok()) {
    config.tls = {.ca_pem = *ca, .ca_file = ca_file};
  } else {
    LogError("Trusting the system's authorities instead of the cluster's",
             {{"err", usable.message()}});
  }
  return WithWatchTimes(std::move(config));
}

}  // namespace hawser::kube
