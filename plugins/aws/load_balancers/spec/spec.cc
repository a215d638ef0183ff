#include "plugins/aws/load_balancers/spec/spec.h"

#include <string>

namespace hawser::aws::lb {

std::string TypeName(Kind kind) {
  if (kind == Kind::kClassic) return "classic";
  return kind == Kind::kNetwork ? "network" : "application";
}

StringMap CommonSpec::GroupTags() const {
  StringMap tags = cluster_tags;
  tags.insert(additional_tags.begin(), additional_tags.end());
  return tags;
}

StringMap CommonSpec::Tags() const {
  StringMap tags = GroupTags();
  tags[kServiceNameTag] = names.service;
  return tags;
}

}  // namespace hawser::aws::lb
