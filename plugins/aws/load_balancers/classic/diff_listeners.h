#pragma once

#include <string>

#include "plugins/aws/load_balancers/api/classic_types.h"
#include "plugins/aws/load_balancers/plan/plan.h"
#include "plugins/aws/load_balancers/spec/spec.h"

namespace hawser::aws::lb::classic {

// The part of Diff() for listeners and their policies.
void DiffListeners(const Spec& spec, const Balancer& balancer, Plan& plan);

// "SSL:443 to TCP:30443".
std::string ListenerText(const Listener& listener);

}  // namespace hawser::aws::lb::classic
