#include "plugins/openstack/config/subnet_pattern.h"

#include "absl/algorithm/container.h"
#include "absl/strings/str_replace.h"
#include "absl/strings/strip.h"
#include "re2/re2.h"

#include "hawser/cloud/text.h"

namespace hawser::openstack {

absl::StatusOr<SubnetPattern> SubnetPattern::Parse(absl::string_view name, absl::string_view tags) {
  SubnetPattern pattern;
  if (!name.empty()) {
    pattern.negate_name_ = absl::ConsumePrefix(&name, "!");
    const bool is_glob = !absl::ConsumePrefix(&name, "~");
    std::string expression(name);
    if (is_glob) {
      expression = absl::StrReplaceAll(RE2::QuoteMeta(expression), {{"\\*", ".*"}, {"\\?", "."}});
    }
    pattern.name_ = std::make_shared<const RE2>(expression, RE2::Quiet);
    if (!pattern.name_->ok()) return absl::InvalidArgumentError("is not a regular expression");
  }
  pattern.negate_tags_ = absl::ConsumePrefix(&tags, "!");
  pattern.all_tags_ = absl::ConsumePrefix(&tags, "&");
  pattern.tags_ = cloud::CommaList(tags);
  return pattern;
}

bool SubnetPattern::Matches(const std::string& name, const std::vector<std::string>& tags) const {
  if (name_ != nullptr && RE2::FullMatch(name, *name_) == negate_name_) return false;
  const auto has = [&](const std::string& tag) { return absl::c_linear_search(tags, tag); };
  return tags_.empty() ||
         (all_tags_ ? absl::c_all_of(tags_, has) : absl::c_any_of(tags_, has)) != negate_tags_;
}

}  // namespace hawser::openstack
