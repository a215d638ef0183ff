#include "plugins/aws/load_balancers/v2/observed.h"

#include <string>

namespace hawser::aws::lb::v2 {

const ObservedGroup* Observed::GroupFor(const Spec& spec, const Port& port) const {
  if (const auto listener = listeners.find(port.listener.port); listener != listeners.end()) {
    for (const std::string& arn : listener->second.target_groups) {
      const ObservedGroup* group = GroupByArn(arn);
      if (group != nullptr && group->key == port.key) return group;
    }
  }
  const auto named = target_groups.find(spec.names.TargetGroup(port.listener.port, port.key));
  return named == target_groups.end() ? nullptr : &named->second;
}

const ObservedGroup* Observed::GroupByArn(const std::string& arn) const {
  for (const auto& [name, group] : target_groups) {
    if (group.arn == arn) return &group;
  }
  return nullptr;
}

}  // namespace hawser::aws::lb::v2
