// The tags that say which cluster a resource belongs to.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "absl/status/statusor.h"
#include "absl/strings/string_view.h"

#include "plugins/aws/query/params.h"
#include "plugins/aws/query/xml.h"

namespace hawser::aws {

using Tags = std::map<std::string, std::string>;

inline constexpr absl::string_view kClusterTagPrefix = "kubernetes.io/cluster/";
inline constexpr absl::string_view kLegacyClusterTag = "KubernetesCluster";

// The <tagSet> of an EC2 resource.
Tags ReadTagSet(const Xml& resource);

struct ClusterTags {
  // The cluster that an instance's tags name. None, or more than one, is an error.
  static absl::StatusOr<ClusterTags> OfInstance(const Tags& tags);

  // "kubernetes.io/cluster/ID".
  [[nodiscard]] std::string key() const;
  // It has that key with any value, or the legacy tag.
  [[nodiscard]] bool InCluster(const Tags& tags) const;
  // It has that key with the value "owned", or the legacy tag.
  [[nodiscard]] bool Owned(const Tags& tags) const;
  // What every new resource gets.
  [[nodiscard]] Tags ForNewResource() const;
  // `params` narrowed to the cluster's resources. EC2 joins filters with "and", so it takes one
  // query for each form of the tag, and a resource may be in both.
  [[nodiscard]] std::vector<Params> Queries(const Params& params) const;

  std::string id;
  bool write_legacy_tag = false;
};

}  // namespace hawser::aws
