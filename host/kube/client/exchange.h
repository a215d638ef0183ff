#pragma once

#include <cstddef>
#include <memory>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"

#include "hawser/base/executor.h"
#include "hawser/base/future.h"
#include "hawser/http/transport.h"

namespace hawser::kube {

// Carries one HTTP request's news from the transport's thread to the executor. Reading pauses while
// kWindow bytes wait, so a busy executor slows the server and memory does not grow. For the
// executor's thread only; destroying it cancels the request.
class Exchange {
 public:
  static constexpr size_t kWindow = size_t{128} << 10;

  struct News {
    std::optional<http::Response> head;  // Of a streamed reply, once it has come.
    std::string bytes;                   // Streamed since the last news.
    std::optional<absl::StatusOr<http::Response>> outcome;
  };

  Exchange(Executor& executor, http::Transport& transport, http::Request request, bool streamed);

  // Ready when there is news, and never at once: other work has its turn between two pieces.
  Future<Done> Wait();
  // The reference is good until the next call.
  News& Take();

 private:
  void Announce() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_);

  Executor& executor_;
  News taken_;
  absl::Mutex mutex_;
  News pending_ ABSL_GUARDED_BY(mutex_);
  bool has_news_ ABSL_GUARDED_BY(mutex_) = false;
  bool has_head_ ABSL_GUARDED_BY(mutex_) = false;
  std::optional<Promise<Done>> waiter_ ABSL_GUARDED_BY(mutex_);
  std::unique_ptr<http::Call> call_;  // Last, so that its callbacks end before the rest goes.
};

}  // namespace hawser::kube
