#include "hawser/server/internal/transport.h"

#include <grpc/support/log.h>
#include <grpcpp/generic/async_generic_service.h>
#include <grpcpp/security/server_credentials.h>
#include <grpcpp/server.h>
#include <grpcpp/server_builder.h>
#include <grpcpp/server_posix.h>

#include <chrono>
#include <deque>
#include <thread>
#include <utility>
#include <vector>

#include "absl/base/thread_annotations.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/clock.h"

#include "hawser/base/event_loop.h"
#include "hawser/base/log.h"
#include "hawser/server/internal/outgoing.h"

namespace hawser::sdk::internal {
namespace {

constexpr int kMaxMessageBytes = 128 << 20;
// A status travels in a header, percent-encoded, and clients refuse headers beyond 8 KiB.
constexpr size_t kMaxStatusBytes = 2000;

// What to do when an operation ends. The queue's thread runs and deletes it.
using Completion = std::function<void(bool ok)>;

void RouteGrpcLogs() {
  gpr_set_log_function([](gpr_log_func_args* args) {
    const LogSite site(args->file, args->line);
    if (args->severity == GPR_LOG_SEVERITY_ERROR) {
      LogWarning(args->message, {{"logger", "grpc"}}, site);
    } else {
      LogInfo(args->message, {{"logger", "grpc"}}, site);
    }
  });
}

std::optional<std::string> TakeBytes(grpc::ByteBuffer& buffer) {
  std::vector<grpc::Slice> slices;
  if (!buffer.Dump(&slices).ok()) return std::nullopt;
  std::string bytes;
  bytes.reserve(buffer.Length());
  for (const grpc::Slice& slice : slices) {
    bytes.append(reinterpret_cast<const char*>(slice.begin()), slice.size());
  }
  buffer.Clear();
  return bytes;
}

// Each operation in flight holds a reference.
class GrpcRpc final : public Rpc, public std::enable_shared_from_this<GrpcRpc> {
 public:
  // Calls `arrived` with this object once it stands for a call, or with null at shutdown.
  void Await(grpc::AsyncGenericService& service, grpc::ServerCompletionQueue& queue,
             std::function<void(std::shared_ptr<Rpc>)> arrived) {
    auto* const ended = new Completion([self = shared_from_this()](bool) {
      if (self->context_.IsCancelled()) self->cancellation_.request_stop();
    });
    context_.AsyncNotifyWhenDone(ended);
    service.RequestCall(
        &context_, &stream_, &queue, &queue,
        new Completion([self = shared_from_this(), ended, arrived = std::move(arrived)](bool ok) {
          // gRPC never reports the end of a call that did not begin.
          if (!ok) delete ended;
          arrived(ok ? self : nullptr);
        }));
  }

  const std::string& method() const override { return context_.method(); }

  std::string Metadata(absl::string_view key) const override {
    const auto& all = context_.client_metadata();
    const auto found = all.find(grpc::string_ref(key.data(), key.size()));
    return found == all.end() ? "" : std::string(found->second.data(), found->second.size());
  }

  absl::Time deadline() const override {
    const auto deadline = context_.deadline();
    if (deadline == std::chrono::system_clock::time_point::max()) return absl::InfiniteFuture();
    return MonotonicNow() + (absl::FromChrono(deadline) - absl::Now());
  }

  std::stop_source& cancellation() override { return cancellation_; }

  void Read(std::function<void(std::optional<std::string>)> receive) override {
    const absl::MutexLock lock(&mutex_);
    stream_.Read(&incoming_,
                 new Completion([self = shared_from_this(), receive = std::move(receive)](bool ok) {
                   receive(ok ? TakeBytes(self->incoming_) : std::nullopt);
                 }));
  }

  void Write(std::string message) override {
    const absl::MutexLock lock(&mutex_);
    if (status_.has_value()) return;
    outgoing_.push_back(std::move(message));
    SendNext();
  }

  void Finish(const absl::Status& status) override {
    const absl::MutexLock lock(&mutex_);
    if (status_.has_value()) return;
    status_.emplace(static_cast<grpc::StatusCode>(status.code()),
                    OutgoingText(status.message(), kMaxStatusBytes));
    SendNext();
  }

 private:
  // gRPC allows one write in flight.
  void SendNext() ABSL_EXCLUSIVE_LOCKS_REQUIRED(mutex_) {
    if (sending_) return;
    if (!outgoing_.empty()) {
      sending_ = true;
      const grpc::Slice slice(outgoing_.front());
      outgoing_.pop_front();
      stream_.Write(grpc::ByteBuffer(&slice, 1),
                    new Completion([self = shared_from_this()](bool ok) { self->Sent(ok); }));
    } else if (status_.has_value()) {
      sending_ = true;  // For good.
      stream_.Finish(*status_, new Completion([self = shared_from_this()](bool) {}));
    }
  }

  void Sent(bool ok) {
    const absl::MutexLock lock(&mutex_);
    sending_ = false;
    if (!ok) outgoing_.clear();
    SendNext();
  }

  grpc::GenericServerContext context_;
  grpc::GenericServerAsyncReaderWriter stream_{&context_};
  grpc::ByteBuffer incoming_;
  std::stop_source cancellation_;
  absl::Mutex mutex_;
  std::deque<std::string> outgoing_ ABSL_GUARDED_BY(mutex_);
  std::optional<grpc::Status> status_ ABSL_GUARDED_BY(mutex_);
  bool sending_ ABSL_GUARDED_BY(mutex_) = false;
};

// The completion queue API, because the synchronous one can only poll for a cancellation, and the
// callback one starts threads by the machine's cores.
class GrpcTransport final : public Transport {
 public:
  explicit GrpcTransport(std::function<void(std::shared_ptr<Rpc>)> serve)
      : serve_(std::move(serve)) {
    grpc::ServerBuilder builder;
    builder.SetMaxReceiveMessageSize(kMaxMessageBytes);
    builder.SetMaxSendMessageSize(kMaxMessageBytes);
    // The peer is the host, which may check the connection as often as it likes.
    builder.AddChannelArgument(GRPC_ARG_HTTP2_MAX_PING_STRIKES, 0);
    builder.AddChannelArgument(GRPC_ARG_ENABLE_CHANNELZ, 0);
    builder.RegisterAsyncGenericService(&service_);
    queue_ = builder.AddCompletionQueue();
    server_ = builder.BuildAndStart();
    if (server_ != nullptr) AwaitCall();
    thread_ = std::thread([this] { RunCompletions(); });
  }

  ~GrpcTransport() override {
    if (server_ != nullptr) {
      server_->Shutdown(std::chrono::system_clock::now() + std::chrono::milliseconds(500));
    }
    {
      const absl::MutexLock lock(&mutex_);
      closed_ = true;
      queue_->Shutdown();
    }
    thread_.join();
  }

  [[nodiscard]] bool started() const { return server_ != nullptr; }

  void Adopt(int fd) override { grpc::AddInsecureChannelFromFd(server_.get(), fd); }

 private:
  void AwaitCall() {
    const absl::MutexLock lock(&mutex_);
    if (closed_) return;
    std::make_shared<GrpcRpc>()->Await(service_, *queue_, [this](std::shared_ptr<Rpc> rpc) {
      if (rpc == nullptr) return;
      AwaitCall();
      serve_(std::move(rpc));
    });
  }

  void RunCompletions() {
    void* tag = nullptr;
    bool ok = false;
    while (queue_->Next(&tag, &ok)) {
      const std::unique_ptr<Completion> completion(static_cast<Completion*>(tag));
      (*completion)(ok);
    }
  }

  const std::function<void(std::shared_ptr<Rpc>)> serve_;
  grpc::AsyncGenericService service_;
  std::unique_ptr<grpc::ServerCompletionQueue> queue_;
  std::unique_ptr<grpc::Server> server_;
  absl::Mutex mutex_;
  bool closed_ ABSL_GUARDED_BY(mutex_) = false;
  std::thread thread_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Transport>> Transport::Start(
    std::function<void(std::shared_ptr<Rpc>)> serve) {
  [[maybe_unused]] static const bool routed = (RouteGrpcLogs(), true);
  auto transport = std::make_unique<GrpcTransport>(std::move(serve));
  if (!transport->started()) return absl::InternalError("the gRPC server did not start");
  return transport;
}

}  // namespace hawser::sdk::internal
