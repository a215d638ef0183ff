#pragma once

#include <string>
#include <vector>

#include "absl/status/statusor.h"

#include "hawser/base/ip.h"
#include "host/kube/model/objects.h"

namespace hawser::host {

// Leaves out what is no CIDR.
inline std::vector<Cidr> CidrsAmong(const std::vector<std::string>& texts) {
  std::vector<Cidr> cidrs;
  for (const std::string& text : texts) {
    if (const absl::StatusOr<Cidr> cidr = Cidr::Parse(text); cidr.ok()) cidrs.push_back(*cidr);
  }
  return cidrs;
}

inline std::vector<Cidr> PodCidrsOf(const kube::Node& node) { return CidrsAmong(node.pod_cidrs); }

}  // namespace hawser::host
