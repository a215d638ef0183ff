// The writes that bring a load balancer in line. Pure.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "hawser/cloud/change_plan.h"
#include "plugins/tencent/load_balancers/observe.h"
#include "plugins/tencent/load_balancers/spec.h"

namespace hawser::tencent::lb {

struct Backend {
  std::string node;
  std::string instance_id;
  // If not, it only stays where it is a target already.
  bool may_join = true;
};

// One call of the CLB API, less the ids, which a write before it may have to yield.
struct Write {
  std::string action;
  Json params = Json::object();
  std::optional<Port> listener;
  // The instances that it registers.
  std::vector<std::string> joining;
};

using Plan = cloud::Plan<Write>;

struct Desired {
  Spec spec;
  std::vector<Backend> backends;
  std::string vpc_id;
  cloud::StringMap tags;
};

Plan Diff(const Desired& desired, const std::optional<Balancer>& balancer,
          const Observed& observed);

Plan DiffRemoval(const Balancer& balancer, const Observed& observed);

}  // namespace hawser::tencent::lb
