#pragma once

#include <memory>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

namespace re2 {
class RE2;
}  // namespace re2

namespace hawser::openstack {

// Picks subnets for floating IPs. The default matches every subnet. Immutable.
class SubnetPattern {
 public:
  // `name` is a glob, or a regular expression after "~". `tags` is a list with commas, of which a
  // subnet needs any, or all after "&". A "!" before either negates it, and either may be empty.
  // Only `name` can be wrong; the error reads on from it.
  static absl::StatusOr<SubnetPattern> Parse(absl::string_view name, absl::string_view tags);

  [[nodiscard]] bool empty() const { return name_ == nullptr && tags_.empty(); }
  [[nodiscard]] bool Matches(const std::string& name, const std::vector<std::string>& tags) const;

 private:
  std::shared_ptr<const re2::RE2> name_;
  bool negate_name_ = false;
  std::vector<std::string> tags_;
  bool negate_tags_ = false;
  bool all_tags_ = false;
};

}  // namespace hawser::openstack
