#include "host/options/options.h"

#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"

#include "hawser/base/flags.h"
#include "hawser/base/status.h"
#include "hawser/base/version.h"
#include "host/options/command_line.h"

namespace hawser::host {
namespace {

constexpr absl::string_view kUsage =
    R"(Hawser is a Kubernetes cloud-controller-manager whose clouds are plugins.

Usage:
  hawser --cloud-provider=NAME [--cloud-config=FILE] [flags]
  hawser --plugin=NAME=SOCKET... [flags]

)";

constexpr absl::string_view kFlagsPreface = R"(# Flags

<!-- Generated from host/options/flag_table.cc. Its unit test says how to update this page. -->

`hawser` takes the command line of the Go cloud-controller-manager, and reads it the same way:

- `--name=value` and `--name value` both work, but a boolean takes a value only after `=`.
- `_` in a name reads as `-`.
- Durations are written `90s`, `1m30s`, `500ms` or `1.5h`.
- A `LIST` is comma-separated, and grows when its flag is repeated. For other flags the last value
  wins, unless the flag is marked repeatable.

An unknown flag or a bad value stops the host with one line that names it. A plugin lists its own
flags with `hawser-NAME --help`.

)";

}  // namespace

bool ProviderOptions::starts_child() const {
  return !cloud_provider.empty() &&
         std::none_of(plugins.begin(), plugins.end(),
                      [&](const AttachedPlugin& plugin) { return plugin.name == cloud_provider; });
}

absl::StatusOr<Options> ParseOptions(const std::vector<std::string>& args) {
  CommandLine line;
  FlagSet flags;
  DefineFlags(flags, &line);
  HAWSER_RETURN_IF_ERROR(flags.Parse(args));
  if (line.help) {
    line.options.print_and_exit = absl::StrCat(kUsage, flags.Help());
  } else if (line.version == CommandLine::Version::kShort) {
    line.options.print_and_exit = absl::StrCat("hawser v", Version(), "\n");
  } else if (line.version == CommandLine::Version::kRaw) {
    line.options.print_and_exit = absl::StrCat(R"({"gitVersion":"v)", Version(), "\"}\n");
  } else {
    line.options.warnings = flags.Warnings();
    HAWSER_RETURN_IF_ERROR(CheckCommandLine(line));
  }
  return std::move(line.options);
}

std::string FlagsMarkdown() {
  CommandLine line;
  FlagSet flags;
  DefineFlags(flags, &line);
  return absl::StrCat(kFlagsPreface, flags.Markdown());
}

}  // namespace hawser::host
