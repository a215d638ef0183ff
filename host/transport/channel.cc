#include "host/transport/channel.h"

#include <grpc/support/log.h>
#include <grpcpp/create_channel_posix.h>
#include <grpcpp/generic/generic_stub.h>
#include <grpcpp/grpcpp.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <cerrno>
#include <set>
#include <thread>

#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"

#include "hawser/base/log.h"

namespace hawser::host {

struct Channel::Core {
  Core(Executor& owner, std::shared_ptr<grpc::Channel> channel)
      : executor(owner), stub(std::move(channel)) {}

  Executor& executor;
  grpc::GenericStub stub;
  grpc::CompletionQueue queue;
  std::thread poller;
  std::set<grpc::ClientContext*> calls;
  bool closed = false;
};

struct Stream::State {
  std::shared_ptr<Channel::Core> core;
  grpc::ClientContext context;
  std::unique_ptr<grpc::GenericClientAsyncReaderWriter> call;
  grpc::ByteBuffer incoming;
  grpc::Status status;
  bool started = false;
};

namespace {

constexpr int kMaxMessageBytes = 128 << 20;

// It keeps the call's buffers alive until gRPC is done with them, whatever becomes of the Stream.
struct Operation {
  std::shared_ptr<Stream::State> state;
  Promise<bool> done;
};

template <typename Start>
Future<bool> Perform(const std::shared_ptr<Stream::State>& state, Start start) {
  if (state->core->closed) return Future<bool>(false);
  auto operation = std::make_unique<Operation>(Operation{.state = state});
  Future<bool> done = operation->done.future();
  start(operation.release());
  return done;
}

void Poll(grpc::CompletionQueue& queue, Executor& executor) {
  void* tag = nullptr;
  bool ok = false;
  while (queue.Next(&tag, &ok)) {
    executor.Post([operation = std::unique_ptr<Operation>(static_cast<Operation*>(tag)), ok] {
      operation->done.Set(ok);
    });
  }
}

absl::StatusOr<int> ConnectSocket(const std::string& path) {
  sockaddr_un address{.sun_family = AF_UNIX};
  if (path.size() >= sizeof(address.sun_path)) {
    return absl::InvalidArgumentError(absl::StrCat("the socket path ", path, " is too long"));
  }
  path.copy(address.sun_path, path.size());
  const int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
  if (fd >= 0 && connect(fd, reinterpret_cast<const sockaddr*>(&address), sizeof(address)) == 0) {
    return fd;
  }
  const absl::Status error = absl::ErrnoToStatus(errno, absl::StrCat("cannot connect to ", path));
  if (fd >= 0) close(fd);
  return error;
}

// Holds the library up between connections, and keeps its messages in the log's format.
void InitializeGrpc() {
  [[maybe_unused]] static const bool done = [] {
    gpr_set_log_function([](gpr_log_func_args* line) { LogVerbose(4, line->message); });
    grpc_init();
    return true;
  }();
}

}  // namespace

Stream::~Stream() {
  state_->core->calls.erase(&state_->context);
  state_->context.TryCancel();
}

Task<> Stream::Write(std::string message, bool last) {
  State& state = *state_;
  if (!std::exchange(state.started, true) &&
      !co_await Perform(state_, [&](void* tag) { state.call->StartCall(tag); })) {
    co_return;
  }
  co_await Perform(state_, [&](void* tag) {
    const grpc::Slice slice(std::exchange(message, {}));
    const grpc::ByteBuffer buffer(&slice, 1);
    if (last) return state.call->WriteLast(buffer, {}, tag);
    state.call->Write(buffer, tag);
  });
}

Task<std::optional<std::string>> Stream::Read() {
  State& state = *state_;
  std::vector<grpc::Slice> slices;
  if (!co_await Perform(state_, [&](void* tag) { state.call->Read(&state.incoming, tag); }) ||
      !state.incoming.Dump(&slices).ok()) {
    co_return std::nullopt;
  }
  std::string message;
  message.reserve(state.incoming.Length());
  for (const grpc::Slice& slice : slices) message.append(slice.begin(), slice.end());
  state.incoming.Clear();
  co_return message;
}

Task<absl::Status> Stream::Finish() {
  State& state = *state_;
  co_await Perform(state_, [&](void* tag) { state.call->Finish(&state.status, tag); });
  if (state.core->closed) co_return absl::UnavailableError("the connection was closed");
  co_return absl::Status(static_cast<absl::StatusCode>(state.status.error_code()),
                         state.status.error_message());
}

absl::StatusOr<std::unique_ptr<Channel>> Channel::Connect(const std::string& socket_path,
                                                          Executor& executor) {
  const absl::StatusOr<int> fd = ConnectSocket(socket_path);
  if (!fd.ok()) return fd.status();
  InitializeGrpc();
  grpc::ChannelArguments arguments;
  arguments.SetString(GRPC_ARG_DEFAULT_AUTHORITY, "localhost");
  arguments.SetMaxReceiveMessageSize(kMaxMessageBytes);
  arguments.SetMaxSendMessageSize(kMaxMessageBytes);
  arguments.SetInt(GRPC_ARG_ENABLE_CHANNELZ, 0);
  auto core = std::make_shared<Core>(
      executor, grpc::CreateCustomInsecureChannelFromFd("plugin", *fd, arguments));
  core->poller = std::thread(Poll, std::ref(core->queue), std::ref(executor));
  return std::make_unique<Channel>(std::move(core));
}

Channel::~Channel() {
  core_->closed = true;
  for (grpc::ClientContext* call : core_->calls) call->TryCancel();
  core_->queue.Shutdown();
  core_->poller.join();
}

std::unique_ptr<Stream> Channel::Open(const std::string& method, absl::Duration timeout,
                                      const Metadata& metadata) {
  auto state = std::make_shared<Stream::State>();
  state->core = core_;
  if (timeout != absl::InfiniteDuration()) {
    state->context.set_deadline(absl::ToChronoTime(absl::Now() + timeout));
  }
  for (const auto& [key, value] : metadata) state->context.AddMetadata(key, value);
  state->call = core_->stub.PrepareCall(&state->context, method, &core_->queue);
  core_->calls.insert(&state->context);
  return std::make_unique<Stream>(std::move(state));
}

}  // namespace hawser::host
