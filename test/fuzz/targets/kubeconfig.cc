// The part "kubeconfig", and the files that it names.

#include "hawser/http/url.h"
#include "host/kube/config/config.h"
#include "test/fuzz/targets/offline.h"
#include "test/fuzz/targets/require.h"
#include "test/fuzz/targets/targets.h"

namespace hawser::fuzz {

absl::Status FuzzKubeconfig(absl::string_view input) {
  const Parts parts = SplitParts(input);
  const Offline offline(parts);
  const absl::StatusOr<kube::Config> config = kube::LoadConfig("/nonexistent/kubeconfig");
  RequireOneLine(config.status());
  if (!config.ok()) return config.status();
  Require(http::Url::Parse(config->server).ok() && !config->server.ends_with('/'),
          "the server is a URL with no slash at its end", config->server);
  return absl::OkStatus();
}

}  // namespace hawser::fuzz
