// The plugin under test, and the fixture's commands, as child processes.
#pragma once

#include <sys/types.h>

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"

namespace hawser::conformance {

// It has a process group of its own, so that Ctrl-C leaves it running for the clean-up.
class Process {
 public:
  // Looks for the program on PATH. Standard error is kept apart from standard output.
  static absl::StatusOr<std::unique_ptr<Process>> Start(std::vector<std::string> argv);

  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  // Kills its whole group.
  ~Process();

  void Signal(int signal) const;
  // The exit code, or 128 and the signal's number. Empty if it still runs after `limit`.
  [[nodiscard]] std::optional<int> Wait(absl::Duration limit) const;
  [[nodiscard]] std::string Output() const;
  // "; it printed:" and the last few lines, to end a message with; or nothing.
  [[nodiscard]] std::string LastWords() const;

 private:
  Process() = default;

  pid_t pid_ = -1;
  int output_ = -1;
  int errors_ = -1;
};

// Runs `command` with sh, and returns its standard output. An exit code other than 0 is an error.
absl::StatusOr<std::string> RunShell(const std::string& command, absl::Duration limit);

}  // namespace hawser::conformance
