#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"

namespace hawser::host::ctl {

struct ProgramOutput {
  std::string out;
  std::string err;
};

// Runs a program from PATH, with no shell, and waits for it. How it exits is no error.
absl::StatusOr<ProgramOutput> RunProgram(std::vector<std::string> argv, const std::string& input,
                                         absl::Duration timeout);

// Up to the end of the file or pipe. More than `limit` bytes is an error.
absl::StatusOr<std::string> ReadAll(int fd, size_t limit);

}  // namespace hawser::host::ctl
