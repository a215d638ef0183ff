#include "hawser/server/server.h"

#include <algorithm>
#include <optional>
#include <set>
#include <utility>

#include "absl/base/thread_annotations.h"
#include "absl/strings/str_cat.h"
#include "absl/strings/strip.h"
#include "absl/synchronization/mutex.h"
#include "absl/time/clock.h"
#include "google/protobuf/wrappers.pb.h"

#include "hawser/base/duration.h"
#include "hawser/base/log.h"
#include "hawser/base/status.h"
#include "hawser/base/text.h"
#include "hawser/cloudprovider/v1/cloud_provider.pb.h"
#include "hawser/server/internal/guard.h"
#include "hawser/server/internal/leadership.h"
#include "hawser/server/internal/methods.h"
#include "hawser/server/internal/socket_file.h"
#include "hawser/server/internal/thread_pool.h"
#include "hawser/server/internal/transport.h"

namespace hawser::sdk {
namespace {

using RpcPtr = std::shared_ptr<internal::Rpc>;

constexpr absl::string_view kServicePrefix = "/hawser.cloudprovider.v1.CloudProvider/";
constexpr absl::string_view kHealthCheck = "/grpc.health.v1.Health/Check";
// Well above what a host has in flight, so that hung load balancers cannot starve a lookup.
constexpr size_t kMaxCallThreads = 1024;
// How long cancelled calls get to wind down.
constexpr absl::Duration kWindDownLimit = absl::Seconds(2);

absl::Status Exiting() { return absl::UnavailableError("the plugin is exiting"); }

absl::StatusOr<absl::Duration> LeadershipLeft(const std::string& bytes) {
  pb::HoldLeadershipRequest request;
  if (!request.ParseFromString(bytes) || !request.has_time_left()) {
    return absl::InvalidArgumentError("time_left is missing");
  }
  const absl::Duration age =
      request.has_sent_at() ? absl::Now() - TimeFromProto(request.sent_at()) : absl::ZeroDuration();
  return DurationFromProto(request.time_left()) - std::max(age, absl::ZeroDuration());
}

// Health and leadership are served on the transport's thread, so no plugin code can delay them.
class PluginServer final : public Server {
 public:
  PluginServer(Plugin& plugin, std::unique_ptr<internal::SocketFile> socket)
      : methods_(plugin, leadership_), socket_(std::move(socket)) {}

  ~PluginServer() override {
    CancelCalls();
    WaitForCalls(absl::InfiniteDuration());
    Close();
  }

  absl::Status Open() {
    HAWSER_ASSIGN_OR_RETURN(transport_,
                            internal::Transport::Start([this](const RpcPtr& rpc) { Route(rpc); }));
    socket_->StartAccepting([this](int fd) { transport_->Adopt(fd); });
    return absl::OkStatus();
  }

  bool Drain(absl::Duration limit) override {
    {
      const absl::MutexLock lock(&mutex_);
      draining_ = true;
    }
    if (!WaitForCalls(limit)) {
      LogWarning("Cancelling the calls that are still running");
      CancelCalls();
      if (!WaitForCalls(kWindDownLimit)) {
        socket_.reset();
        return false;
      }
    }
    Close();
    return true;
  }

 private:
  void Route(const RpcPtr& rpc) {
    absl::string_view name = rpc->method();
    if (name == kHealthCheck) {
      ServeHealth(rpc);
    } else if (!absl::ConsumePrefix(&name, kServicePrefix)) {
      rpc->Finish(absl::UnimplementedError(absl::StrCat("unknown method ", QuotedExcerpt(name))));
    } else if (name == "HoldLeadership") {
      if (Admit(rpc, streams_)) ReadLeadership(rpc);
    } else if (Admit(rpc, calls_)) {
      rpc->Read([this, rpc, name](std::optional<std::string> request) {
        Serve(rpc, name, std::move(request));
      });
    }
  }

  bool Admit(const RpcPtr& rpc, std::set<RpcPtr>& open) {
    const absl::MutexLock lock(&mutex_);
    if (draining_) {
      rpc->Finish(Exiting());
    } else {
      open.insert(rpc);
    }
    return !draining_;
  }

  void End(const RpcPtr& rpc, const absl::Status& status) {
    rpc->Finish(status);
    const absl::MutexLock lock(&mutex_);
    calls_.erase(rpc);
    streams_.erase(rpc);
  }

  void Serve(const RpcPtr& rpc, absl::string_view name, std::optional<std::string> request) {
    static auto* const pool = new internal::ThreadPool(kMaxCallThreads);
    if (!request.has_value()) {
      End(rpc, absl::InvalidArgumentError("the call has no request"));
      return;
    }
    pool->Run([this, rpc, name, bytes = *std::move(request)]() mutable {
      End(rpc, methods_.Serve(name, *rpc, std::move(bytes)));
    });
  }

  // The messages of grpc.health.v1 have the wire form of these wrappers. Generated code for them
  // would clash with any other copy in the program.
  void ServeHealth(const RpcPtr& rpc) {
    rpc->Read([this, rpc](const std::optional<std::string>& bytes) {
      constexpr int kServing = 1;
      constexpr int kNotServing = 2;
      google::protobuf::BytesValue service;
      if (!bytes.has_value() || !service.ParseFromString(*bytes)) {
        rpc->Finish(absl::InvalidArgumentError("the request is no HealthCheckRequest"));
      } else if (!service.value().empty() &&
                 absl::StrCat("/", service.value(), "/") != kServicePrefix) {
        rpc->Finish(absl::NotFoundError("unknown service"));
      } else {
        google::protobuf::Int32Value status;
        const absl::MutexLock lock(&mutex_);
        status.set_value(draining_ ? kNotServing : kServing);
        rpc->Write(status.SerializeAsString());
        rpc->Finish(absl::OkStatus());
      }
    });
  }

  void ReadLeadership(const RpcPtr& rpc) {
    rpc->Read([this, rpc](const std::optional<std::string>& bytes) {
      absl::Status status;
      if (bytes.has_value()) {
        const absl::StatusOr<absl::Duration> left = LeadershipLeft(*bytes);
        if (left.ok()) {
          leadership_.Grant(rpc.get(), *left);
          rpc->Write(pb::HoldLeadershipResponse().SerializeAsString());
          ReadLeadership(rpc);
          return;
        }
        status = left.status();
      }
      leadership_.Release(rpc.get());
      End(rpc, status);
    });
  }

  void CancelCalls() {
    std::set<RpcPtr> calls;
    {
      const absl::MutexLock lock(&mutex_);
      draining_ = true;
      calls = calls_;
    }
    for (const RpcPtr& rpc : calls) {
      // First, so that the host hears why, and not the plugin's report of being cancelled.
      rpc->Finish(Exiting());
      rpc->cancellation().request_stop();
    }
  }

  bool WaitForCalls(absl::Duration limit) {
    const absl::MutexLock lock(&mutex_);
    return mutex_.AwaitWithTimeout(
        absl::Condition(+[](std::set<RpcPtr>* calls) { return calls->empty(); }, &calls_), limit);
  }

  void Close() {
    socket_.reset();
    {
      const absl::MutexLock lock(&mutex_);
      for (const RpcPtr& rpc : streams_) rpc->Finish(Exiting());
    }
    transport_.reset();
  }

  internal::Leadership leadership_;
  internal::Methods methods_;
  absl::Mutex mutex_;
  bool draining_ ABSL_GUARDED_BY(mutex_) = false;
  std::set<RpcPtr> calls_;    // Guarded by mutex_.
  std::set<RpcPtr> streams_;  // Guarded by mutex_.
  std::unique_ptr<internal::Transport> transport_;
  std::unique_ptr<internal::SocketFile> socket_;
};

}  // namespace

absl::StatusOr<std::unique_ptr<Server>> Server::Start(const std::string& socket_path,
                                                      Plugin& plugin) {
  auto socket = internal::SocketFile::Listen(socket_path);
  HAWSER_RETURN_IF_ERROR(Annotate(socket.status(), absl::StrCat("socket ", socket_path)));
  HAWSER_RETURN_IF_ERROR(internal::Guarded([&] { return plugin.Start(); }));
  auto server = std::make_unique<PluginServer>(plugin, *std::move(socket));
  HAWSER_RETURN_IF_ERROR(server->Open());
  return server;
}

}  // namespace hawser::sdk
