#pragma once

#include <sys/types.h>

#include <functional>
#include <memory>
#include <string>
#include <thread>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"

namespace hawser::host {

// A program that cannot outlive this process, however this one ends.
class ChildProcess {
 public:
  struct Exit {
    bool signalled = false;
    int number = 0;  // The signal, or the exit code.
  };
  // Both run on a thread of the object's own, and not after it is destroyed.
  struct Callbacks {
    std::function<void(std::string line)> error_line;  // From its standard error, with the newline.
    std::function<void(Exit)> exited;
  };

  // Call it from the main thread: Linux kills the child when the thread that made it ends.
  static absl::StatusOr<std::unique_ptr<ChildProcess>> Start(std::vector<std::string> argv,
                                                             Callbacks callbacks);
  ChildProcess(pid_t pid, int error_pipe, Callbacks callbacks);
  ChildProcess(const ChildProcess&) = delete;
  ChildProcess& operator=(const ChildProcess&) = delete;
  // Kills it, if it still runs.
  ~ChildProcess();

  // Safe also once it has exited: its id stays ours until this object is destroyed.
  void Send(int signal) const;
  [[nodiscard]] pid_t pid() const { return pid_; }

 private:
  const pid_t pid_;
  std::thread watcher_;
};

}  // namespace hawser::host
