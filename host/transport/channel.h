// gRPC calls as coroutines, with messages as bytes. This is the host's only use of gRPC's headers.
// For the executor's thread only.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"

#include "hawser/base/executor.h"
#include "hawser/base/task.h"

namespace hawser::host {

// One call. Destroying it cancels the call. At most one write and one read may be under way.
class Stream {
 public:
  struct State;
  explicit Stream(std::shared_ptr<State> state) : state_(std::move(state)) {}
  Stream(const Stream&) = delete;
  Stream& operator=(const Stream&) = delete;
  ~Stream();

  // A failure shows in Read() and Finish().
  Task<> Write(std::string message, bool last);
  // Nothing, once the call has ended. REQUIRES: a Write() has finished.
  Task<std::optional<std::string>> Read();
  // REQUIRES: Read() has returned nothing.
  Task<absl::Status> Finish();

 private:
  std::shared_ptr<State> state_;
};

// One connection to a Unix socket. It never reconnects, so all its calls reach one process: what a
// plugin said of itself cannot be mistaken for its successor's. Destroying it ends every call.
class Channel {
 public:
  using Metadata = std::vector<std::pair<std::string, std::string>>;
  struct Core;

  // Does not block.
  static absl::StatusOr<std::unique_ptr<Channel>> Connect(const std::string& socket_path,
                                                          Executor& executor);
  explicit Channel(std::shared_ptr<Core> core) : core_(std::move(core)) {}
  Channel(const Channel&) = delete;
  Channel& operator=(const Channel&) = delete;
  ~Channel();

  // `method` is such as "/grpc.health.v1.Health/Check". The timeout may be infinite.
  std::unique_ptr<Stream> Open(const std::string& method, absl::Duration timeout,
                               const Metadata& metadata);

 private:
  std::shared_ptr<Core> core_;
};

}  // namespace hawser::host
