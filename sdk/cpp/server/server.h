#pragma once

#include <memory>
#include <string>

#include "absl/status/statusor.h"
#include "absl/time/time.h"

#include "hawser/server/plugin.h"

namespace hawser::sdk {

// Serves a Plugin on a Unix socket. PluginMain() uses it; so can a test.
class Server {
 public:
  // Takes the socket, calls plugin.Start(), and serves. The socket's folder is created, and its
  // mode is 0660. A socket that nobody listens on is replaced; a live one, or any other file, is an
  // error. `plugin` must outlive the server.
  static absl::StatusOr<std::unique_ptr<Server>> Start(const std::string& socket_path,
                                                       Plugin& plugin);

  // Cancels the calls that are running, waits for them, and removes the socket.
  virtual ~Server() = default;

  // Answers NOT_SERVING and refuses new calls, lets those in flight run for up to `limit`, cancels
  // the rest and closes the socket. Returns false if some plugin method ignores its cancellation:
  // the destructor would wait for it. Call it at most once.
  virtual bool Drain(absl::Duration limit) = 0;
};

}  // namespace hawser::sdk
