#include "host/kube/client/credentials.h"

#include <algorithm>
#include <utility>

#include "absl/strings/escaping.h"
#include "absl/strings/str_cat.h"

#include "hawser/base/backoff.h"
#include "hawser/base/log.h"
#include "host/kube/config/secrets.h"

namespace hawser::kube {
namespace {

using HeaderOrError = absl::StatusOr<std::string>;

constexpr absl::Duration kTokenFilePeriod = absl::Seconds(50);
// A server that rejects everything must not make us fetch for every request.
constexpr absl::Duration kLeastFetchGap = absl::Seconds(1);
constexpr Backoff kFetchBackoff{kLeastFetchGap, absl::Seconds(8)};

class Written final : public Credentials {
 public:
  Written(const Config& config, Executor& executor)
      : executor_(executor), token_file_(config.token_file) {
    if (!config.token.empty()) {
      header_ = "Bearer " + config.token;
    } else if (!config.username.empty()) {
      header_ = "Basic " + absl::Base64Escape(absl::StrCat(config.username, ":", config.password));
    }
  }

  Future<HeaderOrError> Authorization() override {
    if (!token_file_.empty() && executor_.Now() >= read_at_) ReadAgain();
    return Future<HeaderOrError>(header_);
  }

  void Rejected(const std::string& /*authorization*/) override { read_at_ = absl::InfinitePast(); }

 private:
  void ReadAgain() {
    read_at_ = executor_.Now() + kTokenFilePeriod;
    const absl::StatusOr<std::string> token = ReadTokenFile(token_file_);
    if (token.ok()) header_ = "Bearer " + *token;
    if (std::exchange(readable_, token.ok()) && !token.ok()) {
      LogWarning("Keeping the last Kubernetes token", {{"err", token.status().message()}});
    }
  }

  Executor& executor_;
  std::string token_file_;
  std::string header_;
  absl::Time read_at_ = absl::InfinitePast();
  bool readable_ = true;
};

}  // namespace

std::unique_ptr<Credentials> WrittenCredentials(const Config& config, Executor& executor) {
  return std::make_unique<Written>(config, executor);
}

IssuedCredentials::IssuedCredentials(Executor& executor, Fetch fetch)
    : executor_(executor), fetch_(std::move(fetch)) {}

Future<HeaderOrError> IssuedCredentials::Authorization() {
  if (executor_.Now() >= renew_at_ && !renewing_) tasks_.Spawn(Renew());
  if (executor_.Now() < expires_) return Future<HeaderOrError>(current_);
  return waiters_.emplace_back().future();
}

void IssuedCredentials::Rejected(const std::string& authorization) {
  if (current_.ok() && *current_ == authorization && executor_.Now() >= fetched_ + kLeastFetchGap) {
    renew_at_ = expires_ = absl::InfinitePast();
  }
}

Task<> IssuedCredentials::Renew() {
  renewing_ = true;
  const absl::StatusOr<Issue> issue = co_await fetch_();
  renewing_ = false;
  const absl::Time now = executor_.Now();
  if (issue.ok()) {
    failures_ = 0;
    current_ = issue->authorization;
    fetched_ = now;
    expires_ = now + std::max(issue->life, kLeastFetchGap);
    renew_at_ = now + std::max(issue->life * 0.8, kLeastFetchGap);
  } else if (const absl::Time retry = now + kFetchBackoff.After(++failures_);
             now < expires_ && current_.ok()) {
    LogWarning("Could not renew Kubernetes credentials; keeping those that are still valid",
               {{"err", issue.status().message()}});
    renew_at_ = std::min(retry, expires_);
  } else {
    // Not the fetch's own code: its NotFound would read as the caller's object being gone.
    current_ = absl::UnauthenticatedError(issue.status().message());
    renew_at_ = expires_ = retry;
  }
  for (const auto& waiter : std::exchange(waiters_, {})) waiter.Set(current_);
}

}  // namespace hawser::kube
