#include "host/providers/plugin.h"

#include "absl/strings/escaping.h"

namespace hawser::host {

std::string RequestId(const TraceContext& caller) {
  return absl::BytesToHexString(std::string(caller.span_id.begin(), caller.span_id.end()));
}

Task<absl::Status> AwaitUp(Plugin& plugin, Executor& executor) {
  constexpr absl::Duration kPatience = absl::Seconds(3);
  const absl::Duration left = plugin.down_since() + kPatience - executor.Now();
  if (!plugin.health().ok() && left > absl::ZeroDuration()) {
    const Promise<Done> up;
    // Posted, so that every other subscriber has seen the change before the caller goes on.
    const Subscription subscription = plugin.OnChange([&plugin, &executor, up] {
      if (plugin.health().ok()) executor.Post([up] { up.Set({}); });
    });
    co_await WaitAtMost(executor, up.future(), left);
  }
  co_return plugin.health();
}

}  // namespace hawser::host
