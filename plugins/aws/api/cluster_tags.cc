#include "plugins/aws/api/cluster_tags.h"

#include <set>

#include "absl/strings/str_cat.h"
#include "absl/strings/str_join.h"
#include "absl/strings/strip.h"

namespace hawser::aws {
namespace {

bool HasTag(const Tags& tags, absl::string_view key, absl::string_view value) {
  const auto found = tags.find(std::string(key));
  return found != tags.end() && found->second == value;
}

}  // namespace

Tags ReadTagSet(const Xml& resource) {
  Tags tags;
  for (const Xml& tag : resource.Items("tagSet")) tags[tag.Text("key")] = tag.Text("value");
  return tags;
}

absl::StatusOr<ClusterTags> ClusterTags::OfInstance(const Tags& tags) {
  std::set<std::string> ids;
  bool legacy = false;
  for (const auto& [key, value] : tags) {
    if (absl::string_view id = key; absl::ConsumePrefix(&id, kClusterTagPrefix) && !id.empty()) {
      ids.emplace(id);
    } else if (key == kLegacyClusterTag && !value.empty()) {
      ids.insert(value);
      legacy = true;
    }
  }
  if (ids.size() == 1) return ClusterTags{.id = *ids.begin(), .write_legacy_tag = legacy};
  const std::string cause =
      ids.empty() ? absl::StrCat("it has no tag ", kClusterTagPrefix, "ID")
                  : absl::StrCat("its tags name several clusters: ", absl::StrJoin(ids, ", "));
  return absl::FailedPreconditionError(cause + "; tag it, or set KubernetesClusterID");
}

std::string ClusterTags::key() const { return absl::StrCat(kClusterTagPrefix, id); }

bool ClusterTags::InCluster(const Tags& tags) const {
  return tags.contains(key()) || HasTag(tags, kLegacyClusterTag, id);
}

bool ClusterTags::Owned(const Tags& tags) const {
  return HasTag(tags, key(), "owned") || HasTag(tags, kLegacyClusterTag, id);
}

Tags ClusterTags::ForNewResource() const {
  Tags tags = {{key(), "owned"}};
  if (write_legacy_tag) tags.emplace(kLegacyClusterTag, id);
  return tags;
}

std::vector<Params> ClusterTags::Queries(const Params& params) const {
  return {Params(params).Filter("tag-key", key()),
          Params(params).Filter(absl::StrCat("tag:", kLegacyClusterTag), id)};
}

}  // namespace hawser::aws
