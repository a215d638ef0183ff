#pragma once

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/synchronization/mutex.h"

#include "hawser/base/task.h"
#include "host/transport/child_process.h"
#include "host/transport/socket_plugin.h"

namespace hawser::host {

// Runs a plugin as a child: starts it again when it exits, and kills it when it stays down. For the
// executor's thread only, which must be the main thread.
class Supervisor {
 public:
  // Finds the program hawser-NAME, beside this one or else on PATH, and makes a private folder for
  // its socket. Nothing runs yet.
  static absl::StatusOr<std::unique_ptr<Supervisor>> Create(
      Executor& executor, const std::string& name, const std::vector<std::string>& arguments);
  Supervisor(Executor& executor, std::string folder, std::vector<std::string> argv);
  ~Supervisor();

  [[nodiscard]] const std::string& folder() const { return folder_; }
  [[nodiscard]] std::string socket() const;

  // Starts the child, and returns once `plugin`, which is attached to socket(), is up. Fails, with
  // the child's own last words, if it exits first: its flags or config are wrong. After that, its
  // standard error goes to ours.
  Task<absl::Status> Start(SocketPlugin& plugin);
  // Asks it to exit, and gives it a few seconds.
  Task<> Stop();

 private:
  absl::Status Spawn();
  void Relay(const std::string& line) ABSL_LOCKS_EXCLUDED(mutex_);
  std::vector<std::string> StopHolding() ABSL_LOCKS_EXCLUDED(mutex_);
  Task<> Supervise(SocketPlugin& plugin);

  Executor& executor_;
  const std::string folder_;
  const std::vector<std::string> argv_;

  absl::Mutex mutex_;
  bool holding_ ABSL_GUARDED_BY(mutex_) = true;
  std::vector<std::string> held_ ABSL_GUARDED_BY(mutex_);

  // Shared with posted closures, which may outlive this object.
  struct Life {
    std::optional<ChildProcess::Exit> exit;
    Signal changed;
  };
  std::shared_ptr<Life> life_;
  std::unique_ptr<ChildProcess> child_;
  bool stopping_ = false;
  TaskGroup tasks_;
};

}  // namespace hawser::host
