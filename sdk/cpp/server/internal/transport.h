// gRPC, reduced to calls that carry bytes. Only transport.cc includes its headers.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <stop_token>
#include <string>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"
#include "absl/time/time.h"

namespace hawser::sdk::internal {

// One call. No method blocks. Thread-safe.
class Rpc {
 public:
  virtual ~Rpc() = default;

  // Such as "/grpc.health.v1.Health/Check".
  [[nodiscard]] virtual const std::string& method() const = 0;
  // Empty if it was not sent.
  [[nodiscard]] virtual std::string Metadata(absl::string_view key) const = 0;
  // On the clock of MonotonicNow().
  [[nodiscard]] virtual absl::Time deadline() const = 0;
  // Stopped when the client cancels or goes away, and when the deadline passes.
  virtual std::stop_source& cancellation() = 0;

  // Calls `receive` on the transport's thread with the next message, or with nothing if no more
  // will come. One read at a time.
  virtual void Read(std::function<void(std::optional<std::string>)> receive) = 0;
  // Messages are sent in order. After Finish() they are dropped.
  virtual void Write(std::string message) = 0;
  // Ends the call once its messages are sent. Only the first counts.
  virtual void Finish(const absl::Status& status) = 0;
};

// A gRPC server with one thread and no listener of its own.
class Transport {
 public:
  // `serve` gets each new call on that thread, and must not block.
  static absl::StatusOr<std::unique_ptr<Transport>> Start(
      std::function<void(std::shared_ptr<Rpc>)> serve);
  // Gives finished calls a moment to reach their clients, cancels the others, and waits until every
  // Rpc has been let go.
  virtual ~Transport() = default;

  // Serves a connected, non-blocking socket, and later closes it. Thread-safe.
  virtual void Adopt(int fd) = 0;
};

}  // namespace hawser::sdk::internal
