#include "host/election/elector.h"

#include <unistd.h>

#include <array>
#include <future>
#include <utility>

#include "absl/random/random.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/str_format.h"
#include "absl/synchronization/mutex.h"

#include "hawser/base/event_loop.h"
#include "hawser/base/log.h"
#include "hawser/base/status.h"
#include "host/election/candidate.h"
#include "host/election/rest_lease_lock.h"
#include "host/kube/client/connection.h"
#include "host/kube/client/loop_thread.h"
#include "host/kube/client/rest_client.h"
#include "host/kube/events/event_sink.h"

namespace hawser::election {
namespace {

constexpr absl::Duration kHealthTolerance = absl::Seconds(20);

std::string NewIdentity() {
  std::array<char, 256> host{};
  gethostname(host.data(), host.size() - 1);
  absl::BitGen random;
  const auto bits = [&random](int count) { return random() >> (64 - count); };
  return absl::StrFormat("%s_%08x-%04x-4%03x-%04x-%012x", host.data(), bits(32), bits(16), bits(12),
                         0x8000 | bits(14), bits(48));
}

class ThreadedElector final : public Elector {
 public:
  ThreadedElector(std::unique_ptr<kube::LoopThread> loop,
                  std::unique_ptr<kube::Connection> connection, Settings settings,
                  Callbacks callbacks)
      : settings_(std::move(settings)),
        callbacks_(std::move(callbacks)),
        loop_(std::move(loop)),
        connection_(std::move(connection)),
        client_(*connection_, {.name = "leader-election"}),
        lock_(client_, settings_),
        events_(loop_->executor()),
        recorder_(events_.AddRecorder(client_, "cloud-controller-manager")),
        candidate_(
            loop_->executor(), lock_, settings_,
            {.renewed = [this](absl::Time until) { OnRenewed(until); },
             .started_leading = [this] { OnStarted(); },
             .lost = [this] { OnLost(); },
             .outdone = callbacks_.outdone},
            [this](const std::string& holder) { OnHolder(holder); }, absl::BitGen()()) {}
  ThreadedElector(const ThreadedElector&) = delete;
  ThreadedElector& operator=(const ThreadedElector&) = delete;
  ~ThreadedElector() override { loop_->Stop(); }

  void Start() override {
    loop_->executor().Post([this] { candidate_.Start(); });
  }

  void SetFitness(Fitness fitness) override {
    loop_->executor().Post(
        [this, fitness = std::move(fitness)] { candidate_.SetFitness(fitness); });
  }

  void Release() override {
    const auto done = std::make_shared<std::promise<absl::Status>>();
    std::future<absl::Status> outcome = done->get_future();
    loop_->executor().Post([this, done] {
      SetValidUntil(absl::InfinitePast());
      tasks_.Start(candidate_.Release()).Then([done](const absl::Status& status) {
        done->set_value(status);
      });
    });
    const bool ended = outcome.wait_for(absl::ToChronoMilliseconds(settings_.request_timeout())) ==
                       std::future_status::ready;
    const absl::Status status = ended ? outcome.get() : absl::DeadlineExceededError("timed out");
    if (!status.ok()) {
      LogWarning("Could not release the Lease; it will expire", {{"err", status.message()}});
    }
  }

  const std::string& identity() const override { return settings_.identity; }

  std::string holder() const override {
    const absl::MutexLock lock(&mutex_);
    return holder_;
  }

  absl::Time valid_until() const override {
    const absl::MutexLock lock(&mutex_);
    return valid_until_;
  }

  absl::Status Check() const override {
    const absl::Time until = valid_until();
    if (until == absl::InfinitePast()) return absl::OkStatus();
    const absl::Duration age = MonotonicNow() - (until - settings_.renew_deadline);
    if (age <= settings_.lease_duration + kHealthTolerance) return absl::OkStatus();
    return absl::InternalError(
        absl::StrCat("the Lease was last renewed ", absl::ToInt64Seconds(age), " s ago"));
  }

 private:
  void OnRenewed(absl::Time until) {
    SetValidUntil(until);
    if (callbacks_.renewed) callbacks_.renewed(until);
  }

  void OnStarted() {
    if (callbacks_.started_leading) callbacks_.started_leading();
    const kube::ObjectRef lease{kube::Kind::kLease, settings_.ns, settings_.name,
                                candidate_.lease().value_or(Lease()).uid};
    recorder_.Record(lease, kube::EventType::kNormal, "LeaderElection",
                     absl::StrCat(settings_.identity, " became leader"));
  }

  void OnLost() {
    SetValidUntil(absl::InfinitePast());
    if (callbacks_.lost) callbacks_.lost();
  }

  void OnHolder(const std::string& holder) {
    const absl::MutexLock lock(&mutex_);
    holder_ = holder;
  }

  void SetValidUntil(absl::Time until) {
    const absl::MutexLock lock(&mutex_);
    valid_until_ = until;
  }

  const Settings settings_;
  const Callbacks callbacks_;
  mutable absl::Mutex mutex_;
  std::string holder_ ABSL_GUARDED_BY(mutex_);
  absl::Time valid_until_ ABSL_GUARDED_BY(mutex_) = absl::InfinitePast();

  std::unique_ptr<kube::LoopThread> loop_;
  // For the loop's thread.
  std::unique_ptr<kube::Connection> connection_;
  kube::RestClient client_;
  RestLeaseLock lock_;
  kube::EventSink events_;
  kube::EventRecorder& recorder_;
  Candidate candidate_;
  TaskGroup tasks_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Elector>> Elector::Create(const kube::Config& config,
                                                         Settings settings, Callbacks callbacks) {
  if (settings.identity.empty()) settings.identity = NewIdentity();
  auto loop = std::make_unique<kube::LoopThread>();
  HAWSER_ASSIGN_OR_RETURN(auto connection, kube::Connection::Open(config, loop->executor()));
  return std::make_unique<ThreadedElector>(std::move(loop), std::move(connection),
                                           std::move(settings), std::move(callbacks));
}

}  // namespace hawser::election
