#include "hawser/http/client.h"

#include <curl/curl.h>
#include <pthread.h>

#include <algorithm>
#include <csignal>
#include <functional>
#include <list>
#include <optional>
#include <thread>
#include <utility>

#include "absl/synchronization/mutex.h"
#include "absl/time/clock.h"

#include "hawser/base/event_loop.h"
#include "hawser/base/status.h"
#include "hawser/http/internal/pacing.h"
#include "hawser/http/internal/pool.h"
#include "hawser/http/internal/receiver.h"
#include "hawser/http/internal/transfer.h"
#include "hawser/http/proxy.h"
#include "hawser/http/url.h"

namespace hawser::http {
namespace {

using internal::Pool;
using internal::Receiver;
using internal::Transfer;

// Shared with each Call, so that one may wake the thread even while the client is destroyed.
using Multi = std::shared_ptr<CURLM>;

class CurlCall final : public Call {
 public:
  CurlCall(std::shared_ptr<Receiver> receiver, Multi multi)
      : receiver_(std::move(receiver)), multi_(std::move(multi)) {}
  CurlCall(const CurlCall&) = delete;
  CurlCall& operator=(const CurlCall&) = delete;
  ~CurlCall() override {
    if (receiver_->End()) curl_multi_wakeup(multi_.get());
  }

  void Resume() override {
    receiver_->AskToResume();
    curl_multi_wakeup(multi_.get());
  }

 private:
  std::shared_ptr<Receiver> receiver_;
  Multi multi_;
};

class CurlClient final : public Client {
 public:
  CurlClient(ClientOptions options, ProxyRules proxies, Multi multi)
      : options_(std::move(options)),
        proxies_(std::move(proxies)),
        multi_(std::move(multi)),
        pool_(std::make_shared<Pool>(options_.tls)) {
    // The thread inherits the mask: signals are for the program's own threads.
    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &before);
    thread_ = std::thread([this] { Run(); });
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
  }
  CurlClient(const CurlClient&) = delete;
  CurlClient& operator=(const CurlClient&) = delete;

  ~CurlClient() override {
    Tell([](Inbox& inbox) { inbox.stop = true; });
    thread_.join();
  }

  std::unique_ptr<Call> Start(Request request, Callback done) override {
    auto receiver =
        std::make_shared<Receiver>(std::exchange(request.on_data, nullptr), std::move(done));
    Tell([&](Inbox& inbox) { inbox.transfers.emplace_back(std::move(request), receiver); });
    return std::make_unique<CurlCall>(std::move(receiver), multi_);
  }

  void CloseConnections() override {
    Tell([](Inbox& inbox) { inbox.close_connections = true; });
  }

  void SetTls(TlsOptions tls) override {
    Tell([&](Inbox& inbox) { inbox.tls = std::move(tls); });
  }

 private:
  struct Inbox {
    std::list<Transfer> transfers;
    std::optional<TlsOptions> tls;
    bool close_connections = false;
    bool stop = false;

    [[nodiscard]] bool HasWork() const { return stop || !transfers.empty(); }
  };

  template <typename Change>
  void Tell(Change change) {
    const absl::MutexLock lock(&mutex_);
    change(inbox_);
    curl_multi_wakeup(multi_.get());
  }

  void Run() {
    while (ReadInbox()) {
      const absl::Time now = MonotonicNow();
      const absl::Time wake = std::min(Tend(active_, now), Tend(waiting_, now));
      if (Admit()) {
        pacing_.Began(now);
      } else {
        Wait(now, std::clamp(wake - now, absl::ZeroDuration(), absl::Minutes(1)));
      }
      int running = 0;
      curl_multi_perform(multi_.get(), &running);
      for (Transfer& transfer : active_) transfer.Deliver();
      Reap();
    }
    // A callback may start another request as it learns of this.
    for (; !active_.empty() || !waiting_.empty(); ReadInbox()) {
      active_.splice(active_.end(), waiting_);
      for (Transfer& transfer : active_) transfer.Fail(absl::CancelledError("shutting down"));
      active_.clear();
    }
  }

  // Returns when a socket is ready, there is news from another thread, or `limit` has passed. It
  // may return sooner.
  void Wait(absl::Time now, absl::Duration limit) {
    const size_t requests = Requests();
    const bool paused = std::any_of(active_.begin(), active_.end(), std::mem_fn(&Transfer::paused));
    const absl::Duration crowd = std::min(limit, pacing_.RestInCrowd(requests));
    const absl::Duration rest =
        std::min(limit, std::max(crowd, pacing_.RestBetweenPieces(now, requests)));
    if (rest == absl::ZeroDuration() || paused || !heard_) {
      heard_ = Poll(limit);
      return;
    }
    // It rests only with all that has come read, so a rest does not bound the rate.
    if (Poll(absl::ZeroDuration())) return;
    if (crowd > absl::ZeroDuration()) {
      absl::SleepFor(rest);
    } else {
      const absl::MutexLock lock(&mutex_);
      mutex_.AwaitWithTimeout(absl::Condition(&inbox_, &Inbox::HasWork), rest);
    }
    heard_ = Poll(absl::ZeroDuration());
  }

  // True if a socket is ready.
  bool Poll(absl::Duration limit) {
    const auto milliseconds = absl::ToInt64Milliseconds(absl::Ceil(limit, absl::Milliseconds(1)));
    int ready = 0;
    curl_multi_poll(multi_.get(), nullptr, 0, static_cast<int>(milliseconds), &ready);
    return ready > 0;
  }

  // Those under way that are not streamed.
  size_t Requests() const {
    return std::count_if(active_.begin(), active_.end(),
                         [](const Transfer& other) { return !other.receiver().streams(); });
  }

  // False once the client is being destroyed.
  bool ReadInbox() {
    Inbox inbox;
    {
      const absl::MutexLock lock(&mutex_);
      std::swap(inbox, inbox_);
    }
    waiting_.splice(waiting_.end(), inbox.transfers);
    if (inbox.tls || inbox.close_connections) {
      pool_ = std::make_shared<Pool>(inbox.tls.value_or(pool_->tls()));
    }
    return !inbox.stop;
  }

  // Ends the transfers that are cancelled or late, and returns the next deadline.
  static absl::Time Tend(std::list<Transfer>& transfers, absl::Time now) {
    absl::Time next = absl::InfiniteFuture();
    for (auto it = transfers.begin(); it != transfers.end();) {
      if (const absl::Status status = it->Tend(now); !status.ok()) {
        it->Fail(status);
        it = transfers.erase(it);
      } else {
        next = std::min(next, (it++)->deadline());
      }
    }
    return next;
  }

  // Begins the transfers that there is room for. True if there were any.
  bool Admit() {
    auto busy = static_cast<int>(Requests());
    const size_t before = active_.size();
    for (auto next = waiting_.begin(); next != waiting_.end();) {
      const auto it = next++;
      const bool streams = it->receiver().streams();
      if (!streams && busy >= options_.max_connections) continue;
      const absl::Status begun = it->Begin(multi_.get(), pool_, proxies_, options_.connect_timeout);
      if (begun.ok()) {
        active_.splice(active_.end(), waiting_, it);
        busy += streams ? 0 : 1;
      } else {
        it->Fail(begun);
        waiting_.erase(it);
      }
    }
    return active_.size() > before;
  }

  void Reap() {
    int left = 0;
    while (const CURLMsg* message = curl_multi_info_read(multi_.get(), &left)) {
      const auto it = std::find_if(active_.begin(), active_.end(), [&](const Transfer& transfer) {
        return transfer.handle() == message->easy_handle;
      });
      if (!it->receiver().streams()) {
        const absl::Time now = MonotonicNow();
        pacing_.Replied(now, now - it->began());
      }
      it->Complete(message->data.result);  // NOLINT(*-union-access)
      active_.erase(it);
    }
  }

  const ClientOptions options_;
  const ProxyRules proxies_;
  const Multi multi_;
  absl::Mutex mutex_;
  Inbox inbox_ ABSL_GUARDED_BY(mutex_);
  // For the thread alone.
  std::shared_ptr<const Pool> pool_;
  std::list<Transfer> waiting_;
  std::list<Transfer> active_;
  internal::Pacing pacing_;
  bool heard_ = false;  // A socket was ready since the last rest.
  std::thread thread_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Client>> Client::Create(ClientOptions options) {
  HAWSER_ASSIGN_OR_RETURN(ProxyRules proxies, ProxyRules::Create(options.proxy));
  if (!options.tls.server_name.empty() && !IsHost(options.tls.server_name)) {
    return absl::InvalidArgumentError("the TLS server name is not a host's name");
  }
  options.max_connections = std::max(options.max_connections, 1);
  static const CURLcode initialised = curl_global_init(CURL_GLOBAL_DEFAULT);
  Multi multi(initialised == CURLE_OK ? curl_multi_init() : nullptr, curl_multi_cleanup);
  if (multi == nullptr) return absl::InternalError("libcurl failed to start");
  constexpr long kRoomForStreams = 8;
  curl_multi_setopt(multi.get(), CURLMOPT_MAXCONNECTS, options.max_connections + kRoomForStreams);
  return std::make_unique<CurlClient>(std::move(options), std::move(proxies), std::move(multi));
}

}  // namespace hawser::http
