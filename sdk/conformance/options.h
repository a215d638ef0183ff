// The command line.
#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/time/time.h"

namespace hawser::conformance {

struct Options {
  std::string socket;
  std::string fixture;
  std::vector<std::string> command;  // Starts the plugin. Empty if it is running already.
  bool yes = false;
  std::string clean_up;  // The id of an earlier run.

  std::vector<std::string> run;
  std::vector<std::string> skip;
  bool strict = false;
  int nodes = 5000;

  absl::Duration pending_timeout = absl::Minutes(15);
  absl::Duration retry_timeout = absl::Minutes(1);
  absl::Duration max_retry_after = absl::Minutes(1);

  std::string junit;
  std::string json;
  bool list = false;
  // The help or the version: print it, and do no more.
  std::string message;
};

absl::StatusOr<Options> ParseOptions(const std::vector<std::string>& args);

}  // namespace hawser::conformance
