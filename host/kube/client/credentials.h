// Where a request's Authorization header comes from. For the executor's thread only.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"

#include "hawser/base/executor.h"
#include "hawser/base/future.h"
#include "hawser/base/task.h"
#include "host/kube/config/config.h"

namespace hawser::kube {

class Credentials {
 public:
  virtual ~Credentials() = default;

  // The header's value; empty if there is none.
  virtual Future<absl::StatusOr<std::string>> Authorization() = 0;
  // The server answered 401 to this value.
  virtual void Rejected(const std::string& authorization) = 0;
};

// The token, token file or password of `config`. A file is read again after 50 s or a rejection;
// while it is unreadable or empty, the last token stays in use.
std::unique_ptr<Credentials> WrittenCredentials(const Config& config, Executor& executor);

// Credentials that are asked for and expire. One fetch runs at a time. Once 80% of their life has
// passed they are renewed in the background, so that no request has to wait.
class IssuedCredentials final : public Credentials {
 public:
  struct Issue {
    std::string authorization;
    absl::Duration life = absl::InfiniteDuration();
  };
  using Fetch = std::function<Task<absl::StatusOr<Issue>>()>;

  IssuedCredentials(Executor& executor, Fetch fetch);

  Future<absl::StatusOr<std::string>> Authorization() override;
  void Rejected(const std::string& authorization) override;

 private:
  Task<> Renew();

  Executor& executor_;
  Fetch fetch_;
  absl::StatusOr<std::string> current_;
  absl::Time fetched_ = absl::InfinitePast();
  absl::Time renew_at_ = absl::InfinitePast();
  absl::Time expires_ = absl::InfinitePast();
  int failures_ = 0;
  bool renewing_ = false;
  std::vector<Promise<absl::StatusOr<std::string>>> waiters_;
  TaskGroup tasks_;
};

}  // namespace hawser::kube
