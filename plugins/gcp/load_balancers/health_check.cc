#include <algorithm>
#include <utility>

#include "absl/strings/str_cat.h"

#include "plugins/gcp/load_balancers/diff.h"

namespace hawser::gcp::lb {
namespace {

// A larger number is the operator's, and stays.
constexpr std::pair<const char*, int64_t> kLeast[] = {
    {"checkIntervalSec", 8}, {"timeoutSec", 1}, {"healthyThreshold", 1}, {"unhealthyThreshold", 3}};

cloud::StringMap CheckSummary(JsonView check, bool legacy) {
  if (!check.exists()) return {};
  const JsonView probe = legacy ? check : check["httpHealthCheck"];
  cloud::StringMap summary = {{"description", check["description"].Text()},
                              {"port", absl::StrCat(probe["port"].Integer().value_or(0))},
                              {"requestPath", probe["requestPath"].Text()}};
  for (const auto& [key, least] : kLeast)
    summary[key] = absl::StrCat(check[key].Integer().value_or(0));
  return summary;
}

}  // namespace

void EnsureCheck(const Goal& goal, const Observed& seen, Plan& plan) {
  const Check check = goal.names.CheckFor(*goal.spec);
  const JsonView present = seen[check.link];
  const bool legacy = goal.spec->kind == Kind::kExternal;
  Json body = present.json();
  body["description"] = check.description;
  for (const auto& [key, least] : kLeast) {
    body[key] = std::max(least, present[key].Integer().value_or(0));
  }
  const Json probe = {{"port", goal.spec->CheckPort()}, {"requestPath", "/healthz"}};
  if (legacy) {
    body.update(probe);
  } else {
    for (const char* other : {"tcp", "ssl", "https", "http2", "grpc", "grpcTls"}) {
      body.erase(absl::StrCat(other, "HealthCheck"));
    }
    body.merge_patch({{"type", "HTTP"}, {"httpHealthCheck", probe}});
  }
  const cloud::StringMap before = CheckSummary(present, legacy);
  const cloud::StringMap after = CheckSummary(JsonView(body), legacy);
  if (before == after) return;
  AddWrite(plan, present.exists() ? "update" : "insert", check.link, std::move(body))
      .Fields(before, after)
      .operation.shared = check.shared;
}

}  // namespace hawser::gcp::lb
