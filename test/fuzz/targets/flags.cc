// The command line of the host or of a plugin, one argument on each line. Each is also read as the
// kinds of value that flags and config files share.

#include "plugins/gcp/config/flags.h"

#include "absl/strings/str_split.h"
#include "absl/strings/strip.h"

#include "hawser/base/duration.h"
#include "hawser/base/ip.h"
#include "hawser/http/proxy.h"
#include "hawser/http/url.h"
#include "host/options/options.h"
#include "plugins/alibaba/api/config.h"
#include "test/fuzz/targets/require.h"
#include "test/fuzz/targets/targets.h"

namespace hawser::fuzz {
namespace {

template <typename Value>
void RequireRoundTrip(absl::string_view text) {
  const absl::StatusOr<Value> value = Value::Parse(text);
  if (!value.ok()) return;
  const absl::StatusOr<Value> again = Value::Parse(value->ToString());
  Require(again.ok() && again->ToString() == value->ToString(), "a value reads back the same",
          text);
}

template <typename Flags>
bool PluginAccepts(const std::vector<std::string>& args) {
  Flags flags;
  FlagSet set;
  flags.AddTo(set);
  const absl::Status status = set.Parse(args);
  RequireOneLine(status);
  return status.ok();
}

}  // namespace

absl::Status FuzzFlags(absl::string_view input) {
  std::vector<std::string> args = absl::StrSplit(absl::StripSuffix(input, "\n"), '\n');
  for (std::string& arg : args) {
    // An argument cannot hold a NUL, so that stands for a newline in one.
    std::replace(arg.begin(), arg.end(), '\0', '\n');
    const std::string value = arg.substr(arg.find('=') + 1);
    RequireRoundTrip<IpAddress>(value);
    RequireRoundTrip<Cidr>(value);
    RequireRoundTrip<http::Url>(value);
    RequireOneLine(ParseGoDuration(value).status());
    RequireOneLine(http::ParseProxyUrl(value).status());
    http::BypassesProxy({.scheme = "https", .host = "api.example.com"}, value);
    http::BypassesProxy({.scheme = "https", .host = "192.0.2.1"}, value);
  }
  const absl::Status status = host::ParseOptions(args).status();
  RequireOneLine(status);
  const bool for_plugin = PluginAccepts<alibaba::Flags>(args) || PluginAccepts<gcp::Flags>(args);
  return for_plugin ? absl::OkStatus() : status;
}

}  // namespace hawser::fuzz
