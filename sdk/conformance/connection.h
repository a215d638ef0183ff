// Blocking gRPC calls that carry plain bytes, so that a case can send what no stub would.
// For one thread, which may have many calls open.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"
#include "sdk/conformance/exchange.h"

namespace hawser::conformance {

using Metadata = std::map<std::string, std::string>;

// Returns a connected, non-blocking descriptor. The error names the path and the likely cause.
absl::StatusOr<int> ConnectToSocket(const std::string& path);

// Destroying it cancels it.
class Call {
 public:
  struct State;
  explicit Call(std::unique_ptr<State> state);
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  ~Call();

  // `last` also closes our side. Finish() tells of a failure.
  void Write(std::string message, bool last);
  void CloseWrites();
  // Whether a response came. The call is cancelled if none does within `limit`.
  bool Read(absl::Duration limit);
  void Cancel();
  // Reads to the end, but cancels the call if that takes longer than `limit`.
  ExchangePtr Finish(absl::Duration limit = absl::InfiniteDuration());
  // The last request, and the responses so far.
  [[nodiscard]] ExchangePtr Snapshot() const;

 private:
  std::unique_ptr<State> state_;
};

// One connection, set up as the host's is. It does not connect again. It must outlive its calls.
class Connection {
 public:
  static absl::StatusOr<std::unique_ptr<Connection>> Open(const std::string& path);

  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection();

  struct Options {
    absl::Duration timeout = absl::InfiniteDuration();
    Metadata metadata;
    bool interruptible = true;  // Ctrl-C cancels it.
  };
  std::unique_ptr<Call> Start(const std::string& method, const Options& options);
  // Cuts it with no word to the plugin, as the host's death would.
  void Sever() const;

 private:
  struct Core;
  Connection();
  std::unique_ptr<Core> core_;
};

}  // namespace hawser::conformance
