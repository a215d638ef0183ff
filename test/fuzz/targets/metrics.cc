// A plugin's metrics, on their way into the host's.

#include "host/serving/exposition.h"
#include "test/fuzz/targets/require.h"
#include "test/fuzz/targets/targets.h"

namespace hawser::fuzz {

absl::Status FuzzMetrics(absl::string_view input) {
  using serving::Exposition;
  const absl::StatusOr<Exposition> first = Exposition::ParsePlugin("first", input);
  RequireOneLine(first.status());
  if (!first.ok()) return first.status();

  static const Exposition kHost = *Exposition::Parse(
      "# TYPE hawser_plugin_up gauge\nhawser_plugin_up{plugin=\"first\"} 1\n"
      "# TYPE wait histogram\nwait_bucket{le=\"+Inf\"} 1\nwait_sum 1\nwait_count 1\n");
  Exposition all = kHost;
  all.Merge(*first);
  all.Merge(*Exposition::ParsePlugin("second", input));
  const std::string text = all.ToText();
  const absl::StatusOr<Exposition> again = Exposition::Parse(text);
  Require(again.ok() && again->ToText() == text, "what is served reads back the same", text);
  Require(ToValidUtf8(text) == text, "what is served is UTF-8", text);
  return absl::OkStatus();
}

}  // namespace hawser::fuzz
