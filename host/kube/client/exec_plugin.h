// Credential plugins: programs that a kubeconfig names under "exec".
#pragma once

#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"

#include "hawser/base/executor.h"
#include "hawser/base/task.h"
#include "host/kube/config/config.h"

namespace hawser::kube {

// It has a token, a certificate with its key, or both.
struct ExecCredential {
  std::string token;
  std::string certificate_pem;
  std::string key_pem;
  absl::Time expires = absl::InfiniteFuture();  // By the calendar.
};

// Runs the plugin without blocking the executor. It is killed, with what it has started, when its
// time is up or the task is destroyed. No error quotes its output.
Task<absl::StatusOr<ExecCredential>> RunExecPlugin(Executor& executor, ExecConfig config);

}  // namespace hawser::kube
