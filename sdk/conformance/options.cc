#include "sdk/conformance/options.h"

#include <algorithm>

#include "absl/strings/str_cat.h"
#include "sdk/conformance/syntax.h"

#include "hawser/base/flags.h"
#include "hawser/base/status.h"
#include "hawser/base/version.h"

namespace hawser::conformance {
namespace {

constexpr absl::string_view kUsage =
    R"(Checks a plugin against the rules of the Hawser protocol. It needs no cluster.

Usage: hawser-conformance --socket=PATH --fixture=FILE [flags] [-- COMMAND...]

COMMAND starts the plugin on that socket, and adds the cases that kill and restart it.
Exits with 0 if the plugin passed, 1 if it failed, 2 if it could not be tested, 130 if interrupted.

)";

void AddFlags(FlagSet& flags, Options& options) {
  flags.Group("The plugin");
  flags.Add("socket", &options.socket, "The plugin's Unix socket.").Placeholder("PATH");
  flags.Add("fixture", &options.fixture, "What its cloud holds, and what is safe to use there.")
      .Placeholder("FILE");
  flags.Add("yes", &options.yes, "Create load balancers and routes without asking first.");
  flags.Add("clean-up", &options.clean_up, "Only delete what the run with this id left behind.")
      .Placeholder("ID");
  flags.Group("Cases");
  flags.AddList("run", &options.run, "Run only these, such as lb.*, or those of a rule, as 6.3.")
      .Placeholder("GLOB,...");
  flags.AddList("skip", &options.skip, "Leave these out.").Placeholder("GLOB,...");
  flags.Add("list", &options.list, "Print the cases with their rules, and exit.");
  flags.Add("strict", &options.strict, "Fail on the rules that are only advice, too.");
  flags.Add("nodes", &options.nodes, "The size of the large cluster, from 20 to 20,000.");
  flags.Group("Patience");
  flags.Add("pending-timeout", &options.pending_timeout,
            "How long one step may stay pending or throttled.");
  flags.Add("retry-timeout", &options.retry_timeout,
            "How long one step may fail transiently, or a read lag behind a write.");
  flags.Add("max-retry-after", &options.max_retry_after,
            "The longest wait between two tries, whatever the plugin asks for.");
  flags.Group("Reports");
  flags.Add("junit", &options.junit, "Write a JUnit XML report.").Placeholder("FILE");
  flags.Add("json", &options.json, "Write a JSON report.").Placeholder("FILE");
}

absl::Status CheckOptions(const Options& options) {
  if (options.socket.empty() || options.fixture.empty()) {
    return absl::InvalidArgumentError("--socket and --fixture are required; see --help");
  }
  if (options.nodes < 20 || options.nodes > 20'000) {
    return absl::InvalidArgumentError("--nodes must be from 20 to 20000");
  }
  if (std::min({options.pending_timeout, options.retry_timeout, options.max_retry_after}) <=
      absl::ZeroDuration()) {
    return absl::InvalidArgumentError(
        "--pending-timeout, --retry-timeout and --max-retry-after must be positive");
  }
  if (!Pattern("([0-9a-f]{6})?").Matches(options.clean_up)) {
    return absl::InvalidArgumentError("--clean-up takes the six hex digits that a run printed");
  }
  return absl::OkStatus();
}

}  // namespace

absl::StatusOr<Options> ParseOptions(const std::vector<std::string>& args) {
  Options options;
  bool help = false;
  bool version = false;
  FlagSet flags;
  AddFlags(flags, options);
  flags.Add("version", &version, "Print the version and exit.");
  flags.Add("help", &help, "Print this help and exit.").Short('h');
  const auto dashes = std::find(args.begin(), args.end(), "--");
  if (dashes != args.end()) options.command.assign(dashes + 1, args.end());
  HAWSER_RETURN_IF_ERROR(flags.Parse({args.begin(), dashes}));
  if (version) options.message = absl::StrCat("hawser-conformance ", Version(), "\n");
  if (help) options.message = absl::StrCat(kUsage, flags.Help());
  if (options.message.empty() && !options.list) HAWSER_RETURN_IF_ERROR(CheckOptions(options));
  return options;
}

}  // namespace hawser::conformance
