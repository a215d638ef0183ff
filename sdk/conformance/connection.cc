#include "sdk/conformance/connection.h"

#include <fcntl.h>
#include <grpc/support/log.h>
#include <grpcpp/create_channel_posix.h>
#include <grpcpp/generic/generic_stub.h>
#include <grpcpp/grpcpp.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <cerrno>
#include <utility>
#include <vector>

#include "absl/strings/match.h"
#include "absl/strings/str_cat.h"
#include "absl/time/clock.h"
#include "sdk/conformance/interrupt.h"

#include "hawser/base/status.h"

namespace hawser::conformance {
namespace {

constexpr int kMessageLimit = 128 << 20;
// A stream that never ends must not fill the memory before its deadline.
constexpr size_t kMostResponses = 10'000;
constexpr absl::Duration kWriteLimit = absl::Minutes(1);

}  // namespace

struct Call::State {
  grpc::CompletionQueue queue;
  grpc::ClientContext context;
  std::unique_ptr<grpc::GenericClientAsyncReaderWriter> stream;
  bool interruptible = true;
  bool ended = false;
  bool finished = false;
  Exchange exchange;

  // Waits for the one operation that is under way.
  bool Await(absl::Duration limit) {
    const absl::Time end = absl::Now() + limit;
    void* tag = nullptr;
    bool ok = false;
    while (queue.AsyncNext(&tag, &ok, absl::ToChronoTime(absl::Now() + absl::Milliseconds(50))) !=
           grpc::CompletionQueue::GOT_EVENT) {
      if (absl::Now() > end || (interruptible && Interrupted())) context.TryCancel();
    }
    return ok;
  }
};

struct Connection::Core {
  std::unique_ptr<grpc::GenericStub> stub;
  int socket = -1;  // A copy of the one that gRPC owns.
};

absl::StatusOr<int> ConnectToSocket(const std::string& path) {
  sockaddr_un address{.sun_family = AF_UNIX};
  if (path.copy(address.sun_path, sizeof(address.sun_path) - 1) != path.size()) {
    return absl::InvalidArgumentError(
        absl::StrCat(path, " is longer than the 107 bytes that a socket's path may have"));
  }
  const int fd = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
  if (fd < 0) return absl::ErrnoToStatus(errno, "cannot make a socket");
  if (connect(fd, reinterpret_cast<const sockaddr*>(&address), sizeof(address)) == 0) return fd;
  const int error = errno;
  close(fd);
  if (error == ENOENT) {
    return absl::UnavailableError(
        absl::StrCat("the socket ", path, " does not exist; is the plugin running?"));
  }
  if (error == ECONNREFUSED) {
    return absl::UnavailableError(absl::StrCat("nothing listens on ", path));
  }
  return absl::ErrnoToStatus(error, absl::StrCat("cannot connect to ", path));
}

Call::Call(std::unique_ptr<State> state) : state_(std::move(state)) {}

Call::~Call() {
  if (!state_->finished) {
    Cancel();
    Finish();
  }
  state_->queue.Shutdown();
}

void Call::Write(std::string message, bool last) {
  if (state_->finished) return;
  const grpc::Slice slice(message);
  const grpc::ByteBuffer buffer(&slice, 1);
  state_->exchange.request = std::move(message);
  if (last) {
    state_->stream->WriteLast(buffer, {}, this);
  } else {
    state_->stream->Write(buffer, this);
  }
  state_->Await(kWriteLimit);
}

void Call::CloseWrites() {
  if (state_->finished) return;
  state_->stream->WritesDone(this);
  state_->Await(kWriteLimit);
}

bool Call::Read(absl::Duration limit) {
  if (state_->ended) return false;
  grpc::ByteBuffer buffer;
  std::vector<grpc::Slice> slices;
  state_->stream->Read(&buffer, this);
  state_->ended = !state_->Await(limit) || !buffer.Dump(&slices).ok();
  if (state_->ended) return false;
  std::string& message = state_->exchange.responses.emplace_back();
  for (const grpc::Slice& slice : slices) message.append(slice.begin(), slice.end());
  return true;
}

void Call::Cancel() { state_->context.TryCancel(); }

ExchangePtr Call::Finish(absl::Duration limit) {
  if (!std::exchange(state_->finished, true)) {
    while (Read(limit)) {
      if (state_->exchange.responses.size() > kMostResponses) Cancel();
    }
    grpc::Status status;
    state_->stream->Finish(&status, this);
    state_->Await(limit);
    state_->exchange.status =
        absl::Status(static_cast<absl::StatusCode>(status.error_code()), status.error_message());
  }
  return Snapshot();
}

ExchangePtr Call::Snapshot() const { return std::make_shared<Exchange>(state_->exchange); }

Connection::Connection() : core_(std::make_unique<Core>()) {}

Connection::~Connection() {
  Sever();
  close(core_->socket);
}

absl::StatusOr<std::unique_ptr<Connection>> Connection::Open(const std::string& path) {
  HAWSER_ASSIGN_OR_RETURN(const int fd, ConnectToSocket(path));
  // Holds the library up between connections. Each error that it logs also ends a call.
  [[maybe_unused]] static const bool initialized = [] {
    gpr_set_log_function([](gpr_log_func_args* /*line*/) {});
    grpc_init();
    return true;
  }();
  grpc::ChannelArguments arguments;
  arguments.SetString(GRPC_ARG_DEFAULT_AUTHORITY, "localhost");
  arguments.SetMaxReceiveMessageSize(kMessageLimit);
  std::unique_ptr<Connection> connection(new Connection);
  connection->core_->socket = fcntl(fd, F_DUPFD_CLOEXEC, 0);
  connection->core_->stub = std::make_unique<grpc::GenericStub>(
      grpc::CreateCustomInsecureChannelFromFd("plugin", fd, arguments));
  return connection;
}

std::unique_ptr<Call> Connection::Start(const std::string& method, const Options& options) {
  auto state = std::make_unique<Call::State>();
  state->exchange.method = method;
  state->interruptible = options.interruptible;
  if (options.timeout != absl::InfiniteDuration()) {
    state->context.set_deadline(absl::ToChronoTime(absl::Now() + options.timeout));
  }
  for (const auto& [key, value] : options.metadata) state->context.AddMetadata(key, value);
  const std::string path = absl::StartsWith(method, "/")
                               ? method
                               : absl::StrCat("/hawser.cloudprovider.v1.CloudProvider/", method);
  state->stream = core_->stub->PrepareCall(&state->context, path, &state->queue);
  state->stream->StartCall(state.get());
  state->Await(kWriteLimit);
  return std::make_unique<Call>(std::move(state));
}

void Connection::Sever() const { shutdown(core_->socket, SHUT_RDWR); }

}  // namespace hawser::conformance
