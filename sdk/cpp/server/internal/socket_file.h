#pragma once

#include <sys/types.h>

#include <functional>
#include <memory>
#include <string>
#include <thread>

#include "absl/status/statusor.h"

namespace hawser::sdk::internal {

// A listening Unix socket. gRPC could make one itself, but it would replace a live socket, leave
// the mode to the umask, and remove a successor's socket when it stops. Not thread-safe.
class SocketFile {
 public:
  // See Server::Start().
  static absl::StatusOr<std::unique_ptr<SocketFile>> Listen(const std::string& path);
  SocketFile(const SocketFile&) = delete;
  SocketFile& operator=(const SocketFile&) = delete;
  // Stops accepting, and removes the file if it is still this socket.
  ~SocketFile();

  // Hands each connection, non-blocking, to `accept` on a thread of its own.
  void StartAccepting(std::function<void(int fd)> accept);

 private:
  SocketFile(std::string path, int fd) : path_(std::move(path)), fd_(fd) {}

  const std::string path_;
  const int fd_;
  ino_t inode_ = 0;
  std::jthread thread_;
};

}  // namespace hawser::sdk::internal
