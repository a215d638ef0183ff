#include "host/kube/client/blocking_client.h"

#include <optional>
#include <string>
#include <utility>

#include "absl/synchronization/mutex.h"

#include "hawser/base/status.h"
#include "hawser/base/task.h"
#include "host/kube/client/connection.h"
#include "host/kube/client/loop_thread.h"
#include "host/kube/client/rest_client.h"

namespace hawser::kube {
namespace {

class ThreadedClient final : public BlockingClient {
 public:
  ThreadedClient(std::unique_ptr<LoopThread> loop, std::unique_ptr<Connection> connection,
                 absl::string_view name)
      : loop_(std::move(loop)),
        connection_(std::move(connection)),
        client_(*connection_, {.name = std::string(name)}) {}
  ThreadedClient(const ThreadedClient&) = delete;
  ThreadedClient& operator=(const ThreadedClient&) = delete;
  ~ThreadedClient() override { loop_->Stop(); }

  absl::StatusOr<nlohmann::json> Do(Request request) override {
    const auto slot = std::make_shared<Slot>();
    const auto settled = [&]() ABSL_SHARED_LOCKS_REQUIRED(mutex_) {
      return shut_down_ || slot->has_value();
    };
    const absl::MutexLock lock(&mutex_);
    if (!shut_down_) {
      loop_->executor().Post([this, slot, request = std::move(request)]() mutable {
        tasks_.Spawn(Answer(std::move(request), slot));
      });
    }
    mutex_.Await(absl::Condition(&settled));
    return std::move(*slot).value_or(absl::CancelledError("shutting down"));
  }

  void Shutdown() override {
    const absl::MutexLock lock(&mutex_);
    shut_down_ = true;
  }

 private:
  using Slot = std::optional<absl::StatusOr<nlohmann::json>>;  // Guarded by mutex_.

  Task<> Answer(Request request, std::shared_ptr<Slot> slot) {
    absl::StatusOr<nlohmann::json> reply = co_await client_.DoJson(std::move(request));
    const absl::MutexLock lock(&mutex_);
    slot->emplace(std::move(reply));
  }

  absl::Mutex mutex_;
  bool shut_down_ ABSL_GUARDED_BY(mutex_) = false;
  std::unique_ptr<LoopThread> loop_;
  std::unique_ptr<Connection> connection_;
  RestClient client_;
  TaskGroup tasks_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<BlockingClient>> BlockingClient::Create(const Config& config,
                                                                       absl::string_view name) {
  auto loop = std::make_unique<LoopThread>();
  HAWSER_ASSIGN_OR_RETURN(auto connection, Connection::Open(config, loop->executor()));
  return std::make_unique<ThreadedClient>(std::move(loop), std::move(connection), name);
}

}  // namespace hawser::kube
