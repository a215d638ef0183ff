// The logging flags that the host and every plugin share.
#pragma once

#include <string>
#include <vector>

#include "hawser/base/flags.h"
#include "hawser/base/log.h"

namespace hawser {

struct LogOptions {
  int verbosity = 0;
  LogFormat format = LogFormat::kText;
};

// Adds -v and --logging-format to the current group.
void AddLogFlags(FlagSet& flags, LogOptions* options);

// Call it once the flags are parsed. Protobuf's own messages then go through this log too.
void ApplyLogOptions(const LogOptions& options);

// The arguments that give a child process the same options.
std::vector<std::string> LogArguments(const LogOptions& options);

}  // namespace hawser
