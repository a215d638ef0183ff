// Services and surroundings for the tests of this folder.
#pragma once

#include <string>
#include <variant>
#include <vector>

#include "absl/status/statusor.h"

#include "plugins/aws/load_balancers/network/surroundings.h"
#include "plugins/aws/load_balancers/plan/plan.h"
#include "plugins/aws/load_balancers/spec/parse.h"

namespace hawser::aws::lb {

inline constexpr const char* kTestBalancer = "a1111111122223333444455555555555";

// Annotations without a "/" get the usual prefix. Each port is TCP, with a node port 30000 higher.
pb::Service MakeService(const StringMap& annotations = {}, const std::vector<int>& ports = {80});
pb::Service WithClass(pb::Service service, const std::string& name);
pb::Service WithLocalPolicy(pb::Service service);

Settings TestSettings();

// The test fails, and ends, if the Service is refused or is of the other kind.
template <typename Spec>
Spec SpecOf(const pb::Service& service, const Settings& settings = TestSettings()) {
  Notices notices;
  return std::get<Spec>(Parse(service, settings, "kubernetes", notices).value());
}

// Subnets a and b, and a2 in a's zone; i-1 and i-2 as backends, in the group sg-nodes.
Surroundings TestSurroundings();

// Each step as "create Listener", in order.
std::vector<std::string> Summary(const Plan& plan);
std::vector<std::string> Reasons(const Notices& notices);

}  // namespace hawser::aws::lb
