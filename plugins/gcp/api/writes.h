// Writes as steps of a plan. `Operation` is Write, or a struct that adds to it.
#pragma once

#include <string>
#include <utility>

#include "absl/strings/ascii.h"
#include "absl/strings/match.h"

#include "hawser/cloud/change_plan.h"
#include "plugins/gcp/api/compute.h"

namespace hawser::gcp {

template <typename Operation>
cloud::Step<Operation>& AddWrite(cloud::Plan<Operation>& plan, const std::string& method,
                                 const Link& target, Json body = nullptr) {
  // "targetPools" holds the kind "TargetPool".
  std::string kind = target.collection;
  kind.resize(kind.size() - (kind == "addresses" ? 2 : 1));
  kind.front() = absl::ascii_toupper(kind.front());
  const std::string name =
      absl::StartsWith(target.scope, "zones/") ? target.Place() + "/" + target.name : target.name;
  Operation operation = {Write{method, target, std::move(body)}};
  if (method == "insert") return plan.Create(kind, name, std::move(operation));
  if (method == "delete") return plan.Delete(kind, name, std::move(operation));
  return plan.Update(kind, name, std::move(operation));
}

}  // namespace hawser::gcp
