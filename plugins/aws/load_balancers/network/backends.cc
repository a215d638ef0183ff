#include "plugins/aws/load_balancers/network/backends.h"

#include <algorithm>
#include <string>
#include <vector>

#include "absl/strings/str_cat.h"
#include "absl/strings/string_view.h"

#include "hawser/base/ip.h"
#include "hawser/cloud/node.h"

namespace hawser::aws::lb {
namespace {

void NoticeIfAny(Backends& backends, const char* reason, absl::string_view what,
                 const StringSet& items) {
  if (items.empty()) return;
  backends.notices.push_back({reason, absl::StrCat(what, ": ", FirstFew(items))});
}

// Those with the cluster's tag; if there are none, all. One is the group to open.
StringSet GroupsToChooseFrom(const StringSet& attached, const SecurityGroups& groups) {
  StringSet tagged = attached;
  std::erase_if(tagged, [&](const std::string& id) {
    const auto group = groups.find(id);
    return group == groups.end() || !group->second.in_cluster;
  });
  return tagged.empty() ? attached : tagged;
}

constexpr absl::string_view kAmbiguousText =
    "No rule admits the load balancer to these backends, since not exactly one of their security "
    "groups has the cluster's tag";

// Null if it cannot be told.
const StringSet* GroupsOfAddress(const IpAddress& address, const std::string& node_name,
                                 const std::map<std::string, const Interface*>& by_address,
                                 const PodPlacement& placement) {
  const std::string text = address.ToString();
  if (const auto found = by_address.find(text); found != by_address.end()) {
    return &found->second->groups;
  }
  const auto node = placement.nodes.find(node_name);
  if (node == placement.nodes.end()) return nullptr;
  for (const Interface& interface : node->second.interfaces) {
    if (interface.addresses.contains(text) ||
        std::any_of(interface.prefixes.begin(), interface.prefixes.end(),
                    [&](const Cidr& prefix) { return prefix.Contains(address); })) {
      return &interface.groups;
    }
  }
  return &node->second.groups;
}

std::vector<Cidr> RangesOf(const std::vector<Subnet>& subnets) {
  std::vector<Cidr> ranges;
  for (const Subnet& subnet : subnets) {
    if (const auto range = Cidr::Parse(subnet.cidr); range.ok()) ranges.push_back(*range);
  }
  return ranges;
}

}  // namespace

StringSet Backends::InstancesGiven(const StringSet& present) const {
  StringSet wanted = instances;
  for (const std::string& id : present) {
    if (unavailable.contains(id) || undecided.contains(id)) wanted.insert(id);
  }
  return wanted;
}

Backends SelectInstances(const std::vector<Candidate>& candidates, const StringMap& node_labels,
                         const Machines& machines, const SecurityGroups& groups) {
  Backends backends;
  StringSet unlisted;
  StringSet untagged;
  StringSet ambiguous;
  for (const auto& [node, id] : candidates) {
    if (!node->backend() || !cloud::HasLabels(*node, node_labels)) continue;
    const auto machine = machines.find(id);
    const bool listed = machine != machines.end();
    if (node->undecided() || !listed) {
      (listed && machine->second.running ? backends.undecided : backends.unavailable).insert(id);
      backends.groups_uncertain = true;
      if (!node->undecided()) unlisted.insert(id);
    } else if (!machine->second.in_cluster) {
      untagged.insert(id);
    } else {
      (machine->second.running ? backends.instances : backends.unavailable).insert(id);
      const StringSet choice = GroupsToChooseFrom(machine->second.groups, groups);
      if (choice.size() == 1) backends.groups.insert(*choice.begin());
      if (choice.size() > 1) ambiguous.insert(id);
    }
  }
  backends.groups_uncertain |= !ambiguous.empty();
  NoticeIfAny(backends, kNodesLeftOut,
              "These instances are not targets, since they lack the cluster's tag", untagged);
  NoticeIfAny(backends, kNodesLeftOut,
              "These instances are not added as targets, since EC2 does not list them", unlisted);
  NoticeIfAny(backends, kAmbiguousSecurityGroup, kAmbiguousText, ambiguous);
  return backends;
}

Backends SelectPods(const pb::Endpoints& endpoints, const std::vector<Subnet>& subnets,
                    const PodPlacement& placement, const SecurityGroups& groups) {
  const std::vector<Cidr> ranges = RangesOf(subnets);
  std::map<std::string, const Interface*> by_address;
  for (const Interface& interface : placement.interfaces) {
    for (const std::string& address : interface.addresses) by_address[address] = &interface;
  }
  Backends backends;
  StringSet outside;
  StringSet ambiguous;
  for (const pb::Endpoint& endpoint : endpoints.items()) {
    const auto address = IpAddress::Parse(endpoint.address());
    // A dual-stack Service lists each Pod in both families.
    if (address.ok() && !address->is_v4()) continue;
    if (!address.ok() || std::none_of(ranges.begin(), ranges.end(),
                                      [&](const Cidr& in) { return in.Contains(*address); })) {
      outside.insert(endpoint.address());
      continue;
    }
    PodBackend& pod = backends.pods.emplace_back(
        PodBackend{endpoint.port_name(), address->ToString(), endpoint.port(), endpoint.ready()});
    const StringSet* attached =
        GroupsOfAddress(*address, endpoint.node_name(), by_address, placement);
    const StringSet choice = attached ? GroupsToChooseFrom(*attached, groups) : StringSet();
    if (choice.size() == 1) {
      pod.group = *backends.groups.insert(*choice.begin()).first;
    } else {
      backends.groups_uncertain = true;
      if (pod.ready) ambiguous.insert(pod.address);
    }
  }
  NoticeIfAny(backends, kAmbiguousSecurityGroup, kAmbiguousText, ambiguous);
  if (!outside.empty()) {
    backends.problem = absl::InvalidArgumentError(
        absl::StrCat("IP targets need Pods with addresses of the VPC's subnets, which these are "
                     "not: ",
                     FirstFew(outside), "; use instance targets instead"));
  }
  return backends;
}

}  // namespace hawser::aws::lb
