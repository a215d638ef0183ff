#pragma once

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"

#include "hawser/base/executor.h"
#include "hawser/base/task.h"
#include "hawser/http/client.h"
#include "host/kube/client/credentials.h"
#include "host/kube/config/config.h"

namespace hawser::kube {

// A pool of connections to the API server under one Config, with that Config's credentials. For
// the executor's thread only.
class Connection {
 public:
  static absl::StatusOr<std::unique_ptr<Connection>> Open(const Config& config, Executor& executor);
  Connection(Config config, Executor& executor, std::unique_ptr<http::Client> client);

  // The pool, which by now follows any change to the certificate files that is 10 s old.
  http::Transport& transport();

  [[nodiscard]] Credentials& credentials() { return *credentials_; }
  [[nodiscard]] Executor& executor() const { return executor_; }
  [[nodiscard]] const Config& config() const { return config_; }
  // The server's host and port.
  [[nodiscard]] const std::string& host() const { return host_; }

 private:
  void FollowFiles();
  void UseTls(const http::TlsOptions& tls);
  Task<absl::StatusOr<IssuedCredentials::Issue>> RunPlugin(ExecConfig exec);

  Config config_;
  Executor& executor_;
  std::string host_;
  std::unique_ptr<http::Client> client_;
  absl::Time read_files_at_;
  absl::Status files_fault_;
  std::unique_ptr<Credentials> credentials_;
};

}  // namespace hawser::kube
