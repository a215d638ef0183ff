// The part of a plan that concerns listeners, pools, members and monitors. Pure.
#pragma once

#include <string>
#include <vector>

#include "absl/status/status.h"

#include "plugins/openstack/load_balancers/plan.h"

namespace hawser::openstack::lb {

// The arguments must outlive it.
class FrontendDiff {
 public:
  FrontendDiff(const BalancerConfig& config, const Spec& spec, const State& state, bool monitored)
      : config_(config), spec_(spec), state_(state), monitored_(monitored) {}

  // The listeners with all their parts, for the request that creates the load balancer.
  [[nodiscard]] Json Whole() const;
  // Fails if a listener that is not the Service's holds one of its ports.
  [[nodiscard]] absl::Status CheckPortsAreFree() const;
  // Returns the lanes of the steps.
  std::vector<std::string> AddSteps(Plan& plan) const;

 private:
  [[nodiscard]] std::string PartName(const char* kind, size_t index) const;
  [[nodiscard]] int MonitorPort(const PortSpec& port) const;
  [[nodiscard]] Json ListenerSettings() const;
  [[nodiscard]] Json NewListener(size_t index) const;
  [[nodiscard]] Json NewPool(size_t index) const;
  [[nodiscard]] Json NewMonitor(size_t index) const;
  [[nodiscard]] Json WantedMembers(const PortSpec& port, const std::vector<Item>& actual) const;

  void DiffListener(size_t index, Frontend& actual, Plan& plan) const;
  void DiffPool(size_t index, Frontend& actual, Plan& plan) const;
  void DropUnfitMonitor(size_t index, Frontend& actual, Plan& plan) const;
  void DiffMembers(size_t index, const Frontend& actual, Plan& plan) const;
  void DiffMonitor(size_t index, const Frontend& actual, Plan& plan) const;

  const BalancerConfig& config_;
  const Spec& spec_;
  const State& state_;
  const bool monitored_;
};

void PlanFrontendRemoval(const Frontend& frontend, Plan& plan);

// An update of those of `fields` that `item` lacks. Null if there are none.
Plan::Step* PlanUpdate(const char* kind, const Resource& resource, const Item& item,
                       const Json& fields, Plan& plan);

// Describes `fields` in the step's change.
Plan::Step& ShowFields(Plan::Step& step, const Item& before, const Json& fields);

}  // namespace hawser::openstack::lb
